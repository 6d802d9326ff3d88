package secret_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vigil/vigil/jobs/internal/plumbing/secret"
)

func newEnv() *secret.Env {
	return secret.New(
		[]string{"BOTH=from-process", "EMPTY=", "NAMED=named-value", "BOT=bot=token", "PLAIN=ordinary-value"},
		map[string]string{
			"BOTH": "from-file", "EMPTY": "filled-in", "SHORT": "on", "LONGER": "from-file-and-more",
			"ODD": `a b&c/"d"`, "DB": "postgres://me:hunter22@db/x", "LOOP": "${SHORT}",
		},
		[]string{"NAMED", "UNSET"}, []string{"BOT"})
}

func TestHide(t *testing.T) {
	env := newEnv()
	for _, text := range []string{
		"from-file", "from-process", "from-file-and-more", "named-value", "bot=token", "hunter22", "postgres://me:hunter22@db/x",
		`a b&c/"d"`, `a+b%26c%2F%22d%22`, `a%20b&c%2F%22d%22`, `a b\u0026c/\"d\"`, `a b&c/\"d\"`, `a b&c\/\"d\"`,
	} {
		if got := env.Hide("<" + text + ">"); got != "<"+secret.Hidden+">" {
			t.Errorf("%s became %s", text, got)
		}
	}
	if text := "carry on with an ordinary-value"; env.Hide(text) != text {
		t.Errorf("ordinary text became %q", env.Hide(text))
	}
}

func TestExpand(t *testing.T) {
	got, err := newEnv().ExpandAll(map[string]string{"a": "${BOTH}/${EMPTY}", "b": "${LOOP}", "c": "$BOTH ${1X} ${"})
	want := map[string]string{"a": "from-process/filled-in", "b": "${SHORT}", "c": "$BOTH ${1X} ${"}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	_, err = newEnv().ExpandAll(map[string]string{"a": "${BOTH}${UNSET}"})
	if want := "UNSET is not set: run `vigil secret set UNSET`"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestCommandsInheritAllButTheWithheld(t *testing.T) {
	env := secret.New([]string{"PATH=/bin", "BOT=token", "MODE=a"}, map[string]string{"KEY": "key", "MINE": "mine"}, nil, []string{"BOT", "KEY"})
	if diff := cmp.Diff([]string{"MINE=mine", "MODE=b", "PATH=/bin"}, env.ForCommand(map[string]string{"MODE": "b"})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if env.Get("BOT") != "token" || env.Get("MODE") != "a" {
		t.Error("ForCommand changed the environment")
	}
}
