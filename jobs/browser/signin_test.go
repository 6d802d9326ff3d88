package browser

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

const (
	password = `sésame <&"> 1`
	form     = `<form method=post action=/login target=_top><input id=user name=u value=old><input id=password name=p type=password><button>Go</button></form>`
)

func steps(password string) []Step {
	return []Step{{Fill: "#user", With: "ada"}, {Fill: "#password", With: password}, {Click: "button"}}
}

// portal serves /parcels to those who have signed in, and outside to others. It records each attempt.
func portal(t *testing.T, outside http.HandlerFunc) (*httptest.Server, *record) {
	attempts := new(record)
	return serve(t, routes{
		"/":     show("Home"),
		"/form": show(form),
		"/name": show(`<form action=/form><input id=name><button>Next</button></form>`),
		"POST /login": func(w http.ResponseWriter, r *http.Request) {
			attempts.add(r.FormValue("u") + ":" + r.FormValue("p"))
			switch r.FormValue("p") {
			case "outage":
				http.Error(w, "Down", http.StatusBadGateway)
				return
			case password:
				http.SetCookie(w, &http.Cookie{Name: "sid", Value: "1", Domain: "post.test"})
			}
			http.Redirect(w, r, "/", http.StatusSeeOther)
		},
		"/parcels": func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("sid"); err != nil {
				outside(w, r)
				return
			}
			show(`<p id=list>One parcel`)(w, r)
		},
	}), attempts
}

// toForm redirects to the form under another name of the same server.
func toForm(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		redirect("//"+name+":"+parseAddress("//"+r.Host).Port()+"/form")(w, r)
	}
}

func TestSignIn(t *testing.T) {
	t.Parallel()
	tests := map[string]struct {
		outside http.HandlerFunc
		steps   []Step
		waitFor string
	}{
		"on another host of the site": {outside: toForm("login.post.test"), steps: steps(password)},
		"in a frame, with Enter":      {outside: show(`<iframe src=/form></iframe>`), steps: steps(password)[:2]},
		"the name comes first":        {outside: redirect("/name"), steps: append([]Step{{Fill: "#name", With: "ada"}, {Click: "button"}}, steps(password)...)},
		"behind a link":               {outside: show(`<a href=/form>Sign in</a>`), steps: append([]Step{{Click: "a"}}, steps(password)...), waitFor: "#list"},
		"under a 401": {steps: steps(password), outside: func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.WriteHeader(http.StatusUnauthorized)
			show(form)(w, r)
		}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, attempts := portal(t, test.outside)
			page := mustLook(t, Request{URL: named(server, "www.post.test") + "/parcels", SignIn: test.steps, WaitFor: test.waitFor})
			assert.Contains(t, page.HTML, "One parcel")
			assert.Equal(t, "tried, failed", []bool{page.SignInTried, page.SignInFailed}, []bool{true, false})
			assert.Equal(t, "attempts", attempts.all(), []string{"ada:" + password})
		})
	}
}

func TestASessionIsKept(t *testing.T) {
	t.Parallel()
	server, attempts := portal(t, show(form))
	request := Request{URL: named(server, "www.post.test") + "/parcels", SignIn: steps(password)}
	request.Cookies = mustLook(t, request).Cookies
	page := mustLook(t, request)
	assert.Contains(t, page.HTML, "One parcel")
	assert.Equal(t, "tried", page.SignInTried, false)
	assert.Equal(t, "attempts", len(attempts.all()), 1)
}

func TestSignInFailures(t *testing.T) {
	t.Parallel()
	tests := map[string]struct {
		outside       http.HandlerFunc
		steps         []Step
		says          string
		tried, failed bool
		attempts      int
	}{
		"a wrong password":     {show(form), steps("wrong"), "still asks for a sign-in", true, true, 1},
		"the server is down":   {show(form), steps("outage"), "answered 502", true, false, 1},
		"another site's form":  {toForm("other.test"), steps(password), "nothing was typed there", false, false, 0},
		"the form has changed": {show(form), []Step{{Fill: "#email", With: "ada"}}, `step 1 found no "#email"`, false, false, 0},
		"the page moves to another site between steps": {
			show(`<input id=user autocomplete=username oninput="location = '//other.test:' + location.port + '/form'">`),
			steps(password), "nothing was typed there", true, false, 0,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, attempts := portal(t, test.outside)
			page, err := lookIn(t, shared, ample, Request{URL: named(server, "www.post.test") + "/parcels", SignIn: test.steps})
			assertFails(t, err, test.says)
			assert.Equal(t, "tried, failed", []bool{page.SignInTried, page.SignInFailed}, []bool{test.tried, test.failed})
			assert.Equal(t, "attempts", len(attempts.all()), test.attempts)
		})
	}
}

func TestASignInOnTheSpotLeavesNoPasswordInThePage(t *testing.T) {
	t.Parallel()
	server := serve(t, routes{"/": show(`<div id=box><input id=user><input id=password type=password oninput="this.setAttribute('value', this.value)">
		<button onclick="box.hidden = true; echo.id = 'list'; list.title = list.textContent = 'Hello ' + password.value">Go</button></div><p id=echo></p>`)})
	page := mustLook(t, Request{URL: server.URL, SignIn: steps(password), WaitFor: "#list"})
	assert.Contains(t, page.HTML, `title="Hello [secret]">Hello [secret]<`)
	assert.Lacks(t, page.HTML, "sésame")
}

func TestAWindowThatAKeyPressOpensIsClosed(t *testing.T) {
	t.Parallel()
	server := serve(t, routes{
		"/": show(`<input id=password type=password><script>password.onkeydown = () => {
			const opened = open("/window");
			setInterval(() => { if (opened.closed) document.body.innerHTML = "<p id=list>" }, 50);
		}</script>`),
	})
	mustLook(t, Request{URL: server.URL, SignIn: []Step{{Fill: "#password", With: password}}, WaitFor: "#list"})
}
