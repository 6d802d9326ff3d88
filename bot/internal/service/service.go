// Package service installs Vigil as a user's launchd agent or systemd unit.
package service

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/renameio/v2"
)

const (
	// stopSeconds is how long the bot may take to finish its work when stopped.
	stopSeconds    = 40
	commandTimeout = 2 * stopSeconds * time.Second
)

var (
	goRunFolder = regexp.MustCompile(`/go-build\d*/`)
	notInName   = regexp.MustCompile(`[^a-z0-9]+`)
	shellSafe   = regexp.MustCompile(`^[\w./:@+-]+$`)
)

// Options say what to install, and where.
type Options struct {
	// OS is "darwin" or "linux", as in runtime.GOOS.
	OS string
	// Home, Binary and Workspace are the user's home folder, the vigil program
	// and the folder that it serves.
	Home, Binary, Workspace string
	// Path is the service's PATH, the only variable that it is given.
	Path string
	// Run runs launchctl or systemctl. Nil runs the real program.
	Run func(ctx context.Context, argv ...string) error
}

// Installed is the result of Install.
type Installed struct {
	// File is the property list or unit that was written.
	File string
	// Started says that the service manager took the service and started it.
	Started bool
	// Notes are what the user should know or do next, in order.
	Notes []string
}

// Install writes and starts the workspace's service, in place of any earlier
// one. A missing or failing service manager is no error: the file stays, and
// the notes give the commands to run.
func Install(ctx context.Context, o Options) (Installed, error) {
	if err := o.resolve(); err != nil {
		return Installed{}, err
	}
	switch o.OS {
	case "darwin":
		return installAgent(ctx, o)
	case "linux":
		return installUnit(ctx, o)
	}
	return Installed{}, fmt.Errorf("a service can be installed on macOS and Linux, not on %q: have your own supervisor run `%s`", o.OS, shellLine(o.serve()))
}

// resolve fills in the defaults and refuses what no service could run.
func (o *Options) resolve() (err error) {
	if o.Run == nil {
		o.Run = run
	}
	for _, path := range []*string{&o.Home, &o.Binary, &o.Workspace} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	for _, text := range []string{o.Home, o.Binary, o.Workspace, o.Path} {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("%q holds a character that a service file cannot: rename the folder", text)
		}
	}
	if goRunFolder.MatchString(o.Binary) {
		return fmt.Errorf("%s is a temporary build from `go run`: run `go install ./bot/cmd/vigil`, then `vigil service install`", o.Binary)
	}
	return nil
}

func (o *Options) serve() []string {
	return []string{o.Binary, "-C", o.Workspace, "serve"}
}

// name is the same for one workspace, and differs for folders with the same name.
func (o *Options) name() string {
	workspace := o.Workspace
	if target, err := filepath.EvalSymlinks(workspace); err == nil {
		workspace = target
	}
	folder := notInName.ReplaceAllString(strings.ToLower(filepath.Base(workspace)), "-")
	sum := sha256.Sum256([]byte(workspace))
	return notInName.ReplaceAllString(fmt.Sprintf("vigil-%.40s-%x", folder, sum[:4]), "-")
}

// installed reports on a service whose start commands ended with err.
func installed(file string, err error, start [][]string, notes ...string) Installed {
	var first []string
	if err != nil {
		note := fmt.Sprintf("The service is not started (%v). To start it, run:", err)
		for _, argv := range start {
			note += "\n  " + shellLine(argv)
		}
		first = append(first, note)
	}
	first = append(first, "The service does not see this shell's variables: store each secret with `vigil secret set NAME`.")
	return Installed{File: file, Started: err == nil, Notes: append(first, notes...)}
}

func write(file, text string) error {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(file, []byte(text), 0o644, renameio.WithTempDir(dir))
}

func run(ctx context.Context, argv ...string) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()

	out, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput()
	if err != nil && len(out) > 0 {
		return fmt.Errorf("%s: %w: %s", argv[0], err, strings.TrimSpace(string(out)))
	}
	return err
}

// shellLine returns a command as it is typed.
func shellLine(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		if !shellSafe.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}
