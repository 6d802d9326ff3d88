package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	timeout = 2 * time.Minute
	// grace is how long a stopped git has to remove its lock files.
	grace = 2 * time.Second

	noHooks = "core.hooksPath=" + os.DevNull
)

// command is one run of git.
type command struct {
	dir    string
	config []string // key=value, for this run only
	args   []string
	stdin  string
}

// run returns the standard output, on failure too. Its error is a *runError.
func (c command) run(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// Signing may ask for a passphrase in a window of its own.
	args := []string{"-c", "commit.gpgSign=false", "-c", "push.gpgSign=false"}
	for _, setting := range c.config {
		args = append(args, "-c", setting)
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", append(args, c.args...)...)
	cmd.Dir = c.dir
	cmd.Env = environment(cmd.Environ())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.stdin), &stdout, &stderr
	// A new session is a process group, and has no terminal for ssh to ask on.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace

	err := cmd.Run()
	// ErrWaitDelay: git succeeded, and a child such as a shared ssh connection lives on.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return stdout.String(), nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // Fails when the group is already gone.
		}
	}
	return stdout.String(), &runError{said: redact(stderr.String()), err: err}
}

// environment returns what git and its hooks get of the inherited variables,
// with every way of asking a person switched off.
func environment(inherited []string) []string {
	return append(slices.DeleteFunc(inherited, withheld),
		"GIT_TERMINAL_PROMPT=0",
		"GIT_ASKPASS=",
		"SSH_ASKPASS=false",
		"SSH_ASKPASS_REQUIRE=never",
		"GCM_INTERACTIVE=never",
		"GIT_EDITOR=true",
		"GIT_SEQUENCE_EDITOR=true",
		"GIT_OPTIONAL_LOCKS=0", // Looking must not get in the way of the user's own git.
		"GIT_REFLOG_ACTION=vigil",
	)
}

// withheld is true of Vigil's secrets, and of the variables that would point
// git at another repository or change what a path means.
func withheld(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	switch name {
	case "VIGIL_DATABASE_URL", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS":
		return true
	}
	return strings.HasPrefix(name, "SLACK_") || strings.HasSuffix(name, "_API_KEY")
}

// withPaths ends args with paths that are no patterns. --literal-pathspecs would
// do the same, but hooks would inherit it.
func withPaths(paths []string, args ...string) []string {
	args = append(args, "--")
	for _, path := range paths {
		args = append(args, ":(literal)"+path)
	}
	return args
}

// records splits the output of a command that was given -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
