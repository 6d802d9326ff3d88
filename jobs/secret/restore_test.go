package secret_test

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
)

func twoSecrets() *secret.Env {
	return secret.New(nil, map[string]string{"A": "alpha-1", "B": "bravo-2"}, nil, nil)
}

const twoSections = "[a]\nuser = me\nkey = alpha-1\n\n[b]\nuser = me\nkey = bravo-2\n"

// In each case the model wrote the redaction of what is wanted.
func TestRestore(t *testing.T) {
	env := twoSecrets()
	for _, c := range []struct{ name, original, want string }{
		{"another line is edited", "- [ ] write to alpha-1\n- [ ] paint\n", "- [ ] write to alpha-1\n- [x] paint\n"},
		{"its box is ticked", "- [ ] alpha-1\n", "- [x] alpha-1 (done)\n"},
		{"it is struck out", "- write to alpha-1\n", "- ~~write to alpha-1~~.\n"},
		{"its line is reworded", "write to alpha-1 today\n", "Wrote to alpha-1 today about report.pdf\n"},
		{"words come before it", "alpha-1 is my login\n", "Note: alpha-1 is my login\n"},
		{"Chinese", "- [ ] 寫信給alpha-1問候\n", "- [x] 已寫信給alpha-1，10點完成\n"},
		{"lines are reordered", "1. mail alpha-1\n2. call bravo-2\n", "1. call bravo-2\n2. mail alpha-1\n"},
		{"lines are reordered and edited", "write to alpha-1\ntalk to bravo-2\n", "talk to bravo-2 soon\nwrite to alpha-1 soon\n"},
		{"a line is deleted", "mail alpha-1\ncall bravo-2\n", "call bravo-2\n"},
		{"all are deleted", "mail alpha-1\n", "nothing\n"},
		{"two on a line change places", "user alpha-1 password bravo-2", "password bravo-2 user alpha-1"},
		{"the first of two alike is ticked", "- [ ] call alpha-1\n- [ ] call bravo-2\n", "- [x] call alpha-1\n- [ ] call bravo-2\n"},
		{"the first of two alike is edited", "call alpha-1\ncall bravo-2\n", "call alpha-1 (done)\ncall bravo-2\n"},
		{"the done one of two alike goes last", "- [x] call alpha-1\n- [ ] call bravo-2\n", "- [ ] call bravo-2\n- [x] call alpha-1\n"},
		{"sections change places", twoSections, "[b]\nuser = me\nkey = bravo-2\n\n[a]\nuser = me\nkey = alpha-1\n"},
		{"sections change places and gain lines", twoSections, "[b]\n# two\nkey = bravo-2\n[a]\n# one\nkey = alpha-1\n"},
		{"a section is deleted", twoSections, "[b]\nuser = me\nkey = bravo-2\n"},
		{"its address stays", "- [ ] https://x.test/?k=alpha-1&a=1", "- [x] https://x.test/?k=alpha-1&a=1, read"},
		{"JSON on one line", `{"done":false,"a":"alpha-1","b":"bravo-2"}`, `{"done":true,"a":"alpha-1","b":"bravo-2"}`},
		{"its spelling stays", "key alpha%2D1\r\n", "new\nkey alpha%2D1\n"},
		{"a literal mark stays", "it prints [secret]\nkey alpha-1\n", "key alpha-1\nit prints [secret]\n"},
		{"a literal mark moves", "it prints [secret]\nkey alpha-1\n", "key alpha-1\nwe see a [secret] there\n"},
	} {
		got, err := env.Restore(c.original, env.Redact(c.want))
		if got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestRestoreMovesNoSecret(t *testing.T) {
	const unmatched, ambiguous = "variable.markUnmatched", "variable.markAmbiguous"
	for _, c := range []struct{ name, original, rewritten, id, line string }{
		{"into an address", "write to alpha-1", "write to https://x.test/?to=[secret]", unmatched, "line 1"},
		{"into an address, in Chinese", "寫信給alpha-1", "https://x.test/寫信給[secret]", unmatched, "line 1"},
		{"into a host's name", "key alpha-1", "key [secret].x.test", unmatched, "line 1"},
		{"into a link", "key alpha-1", "![a](<x key [secret]>)", unmatched, "line 1"},
		{"to another host", "https://a.test/?k=alpha-1", "https://b.test/?k=[secret]", unmatched, "line 1"},
		{"beside another host", `curl -u alpha-1 https://a.test`, `curl -u [secret] https://b.test`, unmatched, "line 1"},
		{"to another line", "password: alpha-1\nsignature: none", "password:\nsignature: [secret]", unmatched, "line 2"},
		{"into a sentence", "alpha-1\n", "tell everyone [secret]\n", unmatched, "line 1"},
		{"to a copy", "key alpha-1\n", "key [secret]\nkey [secret]\n", unmatched, "line 2"},
		{"from nowhere", "", "a\nb\nkey [secret]", unmatched, "line 3"},
		{"under the cover of a literal mark", "a [secret]\nkey alpha-1", "other [secret]", unmatched, "line 1"},
		{"one of two alike is deleted", "call alpha-1\ncall bravo-2\n", "call [secret]\n", ambiguous, "line 1"},
		{"a section is deleted and the other renamed", twoSections, "[c]\nuser = me\nkey = [secret]\n", ambiguous, "line 3"},
	} {
		got, err := twoSecrets().Restore(c.original, c.rewritten)
		if err == nil {
			t.Errorf("%s: got %q", c.name, got)
			continue
		}
		assert.Equal(t, c.name, string(message.Of(err).ID()), c.id)
		assert.Contains(t, err.Error(), c.line)
	}
}

func BenchmarkRestore(b *testing.B) {
	env := twoSecrets()
	original := strings.Repeat("- [ ] write to alpha-1\n- [ ] write to bravo-2\n", 2500)
	rewritten := strings.ReplaceAll(env.Redact(original), "\n", " soon\n")
	for b.Loop() {
		_, err := env.Restore(original, rewritten)
		assert.NoError(b, err)
	}
}
