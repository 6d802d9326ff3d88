package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
)

// program returns the path to execute. A relative one is resolved after the change to Dir.
func (c Command) program() (string, error) {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return "", &fault.Error{Cause: "the command is empty", Cure: "name a program to run"}
	}
	name := c.Argv[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, folder := range filepath.SplitList(c.searchPath()) {
		// As in package exec, a relative entry never supplies a program.
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	return "", &fault.Error{
		Cause: fmt.Sprintf("program %q is not on the PATH", name),
		Cure:  "install it or give its full path; a service takes up a new PATH from `vigil service install`",
		Err:   exec.ErrNotFound,
	}
}

// Check says why the command could not start, as far as that shows without starting it.
func (c Command) Check() error {
	path, err := c.program()
	if err != nil {
		return err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	if _, err = exec.LookPath(path); err == nil {
		_, err = os.Stat(filepath.Clean(c.Dir))
	}
	if err != nil {
		return c.cannotStart(err)
	}
	return nil
}

func (c Command) searchPath() string {
	for _, variable := range slices.Backward(c.Env) {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			return path
		}
	}
	return os.Getenv("PATH")
}

func (c Command) cannotStart(err error) error {
	e := &fault.Error{Cause: fmt.Sprintf("program %q cannot start (%v)", c.Argv[0], err), Err: err}
	switch info, statErr := os.Stat(filepath.Clean(c.Dir)); {
	case statErr != nil || !info.IsDir():
		e.Cause, e.Cure = fmt.Sprintf("there is no folder %q to run in", c.Dir), "create it, or correct cwd"
	case errors.Is(err, fs.ErrNotExist):
		e.Cure = "check its path, and the interpreter on its #! line"
	case errors.Is(err, fs.ErrPermission):
		e.Cure = "make it executable with chmod +x"
	default:
		e.Cure = "check that it is built for this machine, or starts with a #! line"
	}
	return e
}
