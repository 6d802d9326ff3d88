package git

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func TestHooksSeeNoSecrets(t *testing.T) {
	f := repository(t)
	f.sh("touch new")
	f.hook("pre-commit", "env | grep -e hush -e PATHSPECS -e ^KEPT > ../seen")
	for _, name := range []string{"SLACK_BOT_TOKEN", "OPENAI_API_KEY", "VIGIL_DATABASE_URL"} {
		t.Setenv(name, "hush")
	}
	t.Setenv("KEPT", "1")
	t.Setenv("GIT_DIR", t.TempDir())
	assert.NoError(t, f.open().Commit(t.Context(), "Change", []string{"new"}))
	equal(t, f.sh("cat ../seen"), "KEPT=1")
}

func TestNobodyIsAskedAndNoCredentialShows(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()

	ours, _ := clones(t)
	ours.hook("askpass", "touch asked")
	ours.sh("touch x; save ours; git config core.askPass .git/hooks/askpass")
	r := ours.open()
	for _, url := range []string{host + "/r", "hush@" + host + "/r", "user:hush@" + host + "/r", host + "/r?token=hush"} {
		ours.sh("git remote set-url origin " + quote("http://"+url))
		fetch := wantFault(t, r.Fetch(t.Context()), "git cannot fetch", true)
		push := wantFault(t, r.Push(t.Context()), "git cannot push", true)
		if said := fetch.Error() + fetch.Err.Error() + push.Error() + push.Err.Error(); strings.Contains(said, "hush") {
			t.Errorf("a credential shows: %s", said)
		}
	}
	equal(t, ours.sh("git status -s"), "")
}

func TestRedact(t *testing.T) {
	equal(t, redact("fatal: unable to access 'https://u:a/b@host/r':\n Could not resolve host: b@host\n"),
		"fatal: unable to access <address> Could not resolve host: <address>")
}

func TestCancelKillsEveryChildAndLeavesNoLock(t *testing.T) {
	f := repository(t)
	f.sh("touch new; mkfifo ../alive")
	f.hook("pre-commit", "trap '' TERM; exec tail -f /dev/null > ../alive 2>&1")
	r := f.open()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error)
	go func() { done <- r.Commit(ctx, "Change", []string{"new"}) }()

	// The pipe opens once the hook runs, and ends once it is dead.
	alive, err := os.Open(filepath.Join(f.dir, "../alive"))
	assert.NoError(t, err)
	cancel()
	got := wantFault(t, <-done, "git did not finish in time", true)
	equal(t, stopped(got), true)
	_, err = io.ReadAll(alive)
	assert.NoError(t, err)
	assert.NoError(t, alive.Close())
	equal(t, f.sh("find .git -name '*.lock'"), "")
}
