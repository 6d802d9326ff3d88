package page_test

import (
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/source/page"
)

func TestSignInControls(t *testing.T) {
	for source, want := range map[string]string{
		`<form><input name="q"><button>Search</button></form>`: "",

		`<form><input name="q"><button>Search</button></form>
		<form><input type="hidden" name="csrf" value="t0ken"><label for="user">Name</label><input id="user" value="ada">
		<label>密碼 <input type="password" name="p"></label><button>Sign in</button></form>`: "#user (input) Name\n" +
			`input[name="p"] (password) 密碼` + "\n" + `form:has(input[type="password"]) button (button) Sign in`,

		`<div><input placeholder="Mail"><input type="password" aria-label="Password"><input type="submit" value="Go"><button>A</button><button>B</button></div>`: `input[placeholder="Mail"] (input) Mail` + "\n" +
			`input[type="password"] (password) Password` + "\n" + `input[type="submit"] (submit) Go` + "\n" +
			"button (button) A\nbody > div:nth-of-type(1) > button:nth-of-type(2) (button) B",
	} {
		assert.Equal(t, source, page.Answer{Body: []byte(source), ContentType: "text/html"}.SignInControls(t.Context()), want)
	}
}
