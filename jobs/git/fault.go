package git

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

var (
	// address matches whole words, since git cuts a password at an @ or / in it.
	address   = regexp.MustCompile(`\S*(://|@)\S*`)
	shellSafe = regexp.MustCompile(`^[\w./:@+-]+$`)
)

// runError is a failed run of git, with its redacted standard error.
type runError struct {
	said string
	err  error
}

func (e *runError) Error() string {
	if e.said == "" {
		return e.err.Error()
	}
	return e.said
}

func (e *runError) Unwrap() error { return e.err }

// redact returns git's words as one short line, without the addresses of
// remotes, which may hold credentials.
func redact(stderr string) string {
	words := strings.Fields(address.ReplaceAllString(stderr, "<address>"))
	return fmt.Sprintf("%.400s", strings.Join(words, " "))
}

// exited reports whether git ran to its end, and with that status.
func exited(err error, status int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == status
}

func stopped(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}

// refusal returns a permanent fault whose cure is carried out in the workspace.
func (r *Repo) refusal(cause, hint message.Message) *fault.Error {
	return fault.New(cause, message.New("git.inFolder", "folder", quote(r.dir), "cure", hint))
}

// failure is a refusal that a run of git led to. Git's words vary, so they
// follow the hint and stay out of the cause.
func (r *Repo) failure(err error, cause, hint message.Message) *fault.Error {
	f := r.refusal(cause, message.New("git.said", "cure", hint, "output", err))
	if stopped(err) {
		f = r.refusal(message.New("git.slow"), message.New("git.slowCure"))
		f.Retryable = true
	}
	f.Err = err
	return f
}

// indexFailure is a failure of a command that needs the index's lock.
func (r *Repo) indexFailure(err error, cause, hint message.Message) *fault.Error {
	if stopped(err) || !r.has("index.lock") {
		return r.failure(err, cause, hint)
	}
	f := r.refusal(message.New("git.locked"), message.New("git.lockedCure", "lock", quote(filepath.Join(r.gitDir, "index.lock"))))
	f.Retryable = true
	f.Err = err
	return f
}

func (r *Repo) unreadable(err error) *fault.Error {
	return r.failure(err, message.New("git.unreadable"), message.New("git.seeWhy", "verb", "status"))
}

// unreachable is Retryable whatever the reason: git's exit status is the same for
// a network that is down and for credentials that are refused.
func (r *Repo) unreachable(err error, verb string) *fault.Error {
	f := r.failure(err, message.New("git.unreachable", "verb", verb), message.New("git.unreachableCure", "verb", verb))
	f.Retryable = true
	return f
}

// quote returns words as they are typed in a shell.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if !shellSafe.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}
