package source

import (
	"context"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/browser"
	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/search"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/charset"
	"github.com/vigil/vigil/jobs/web"
)

// World is what sources can reach during one run.
type World struct {
	Dir string
	// Now is in the job's zone.
	Now time.Time
	// Language is the one in which a reader says what it has left out of a text.
	Language message.Language
	Env      *secret.Env
	// Web's guard, if it has one, holds for Browser too. Without a Browser, a page that needs one fails.
	Web     *web.Client
	Browser *browser.Pool
	MCP     *mcp.Pool
	Server  func(name string) (mcp.Server, error)
	DB      *store.DB
	Owner   string
	// LastPost is where `since = "lastPost"` begins.
	LastPost time.Time
	// Search and Channels may each be nil, and then the sources that need them fail.
	Search   func(ctx context.Context, query string) ([]search.Hit, error)
	Channels post.Channels
	Links    Links
}

// Links is what the rules between jobs let one job read.
type Links interface {
	// Jobs returns the jobs that these ids stand for, less those whose results are withheld.
	Jobs(ids []string) []Peer
	// MayTellOf returns an error if the job may not read this channel, given that it is private.
	MayTellOf(name, id string) error
	// MustBePublic returns the channels that the results may quote, and that the job would make known
	// to outsiders. Each has the error to fail with if it is private.
	MustBePublic() map[string]error
}

// Peer is a job whose results are read.
type Peer struct {
	ID string
	// Queues says that a heartbeat takes its events up, and posts for it.
	Queues bool
	// Withholds, unless nil, reports whether a result was made under a privacy that the reader does not have.
	Withholds func(record.Run) bool
}

// request is one look by one source.
type request struct {
	World
	source *Source
	// state has at least what State.ForReading keeps.
	state State
}

// Path resolves a path from a manifest: from the home folder after "~/", else from the workspace.
func Path(dir, path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readPath reads a file that the manifest names.
func (w World) readPath(name string) ([]byte, error) {
	path := Path(w.Dir, name)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, message.Error("reading.noFile", "path", name)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, message.Error("reading.notPlainFile", "path", name)
	case info.Size() > web.MaxBytes:
		return nil, message.Error("reading.fileTooLarge", "path", name)
	}
	return os.ReadFile(path)
}

// readText returns a file that the manifest names as UTF-8, given the key charset.
func (w World) readText(path, label string) (string, error) {
	data, err := w.readPath(path)
	if err != nil {
		return "", err
	}
	return charset.Decode(data, label)
}

// roots returns the machine's certificates with those of caFile, or nil if there is no such key.
func (w World) roots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil //nolint:nilnil // A nil pool means the machine's.
	}
	certificates, err := w.readPath(caFile)
	if err != nil {
		return nil, message.Error("reading.inKey", "key", "caFile", "error", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, message.Error("reading.noCertificate", "path", caFile)
	}
	return roots, nil
}
