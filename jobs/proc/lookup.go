package proc

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// program returns the path to execute. A relative one is resolved after the change to Dir.
func (c Command) program() (string, error) {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return "", fault.New(message.New("program.empty"), message.New("program.emptyCure"))
	}
	name := c.Argv[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, folder := range filepath.SplitList(c.searchPath()) {
		// As in package exec, a relative entry never supplies a program.
		path, err := exec.LookPath(filepath.Join(folder, name))
		if err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	cause := message.New("program.notOnPath", "program", strconv.Quote(name))
	return "", fault.Error{Err: exec.ErrNotFound}.Saying(cause, message.New("program.notOnPathCure"))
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
	_, err = exec.LookPath(path)
	if err == nil {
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
	e := fault.Error{Err: err}
	info, statErr := os.Stat(filepath.Clean(c.Dir))
	if statErr != nil || !info.IsDir() {
		return e.Saying(message.New("program.noFolder", "folder", strconv.Quote(c.Dir)), message.New("program.noFolderCure"))
	}
	cause := message.New("program.cannotStart", "program", strconv.Quote(c.Argv[0]), "error", err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return e.Saying(cause, message.New("program.checkPath"))
	case errors.Is(err, fs.ErrPermission):
		return e.Saying(cause, message.New("program.makeExecutable"))
	default:
		return e.Saying(cause, message.New("program.checkFormat"))
	}
}
