// Package jobs is Vigil's engine: the scheduler, the runs, people's turns and
// the outbox. It knows nothing of Slack.
//
// The database is the truth. Any process may Open an Engine, read, and add work;
// the one that has Started a Server carries the work out.
package jobs

import (
	"context"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vigil/vigil/jobs/browser"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/runner"
	"github.com/vigil/vigil/jobs/internal/worker"
	"github.com/vigil/vigil/jobs/limit"
	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/jobs/workspace"
)

// Config says which workspace to open, and how.
type Config struct {
	Dir string
	// Environ is the process's environment, which wins over the workspace's .env.
	Environ []string
	// Now is the clock. The default is time.Now.
	Now func() time.Time
	// Log, unless nil, gets the lines of at least LogLevel, with secrets redacted.
	Log      io.Writer
	LogLevel slog.Level
	// Channels, unless nil, lets sources read channels in a process that has no server to do so. It may return nil.
	Channels func(*workspace.Snapshot) post.Channels
	// OwnFilesOnly keeps the versions of files that the database holds from standing in for broken ones. A worker needs that.
	OwnFilesOnly bool
}

// Engine is an open workspace and its database. It is safe for concurrent use.
type Engine struct {
	config   Config
	folders  workspace.Folders
	log      *slog.Logger
	db       *store.DB
	services runner.Services
	// databaseURL is empty for SQLite.
	databaseURL string

	// protected says that the state is out of the reach of git.
	protected atomic.Bool
	reloading sync.Mutex
	snapshot  atomic.Pointer[workspace.Snapshot]
	// reloaded is sent when the snapshot is replaced.
	reloaded limit.Signal
	// server is this process's, or nil.
	server atomic.Pointer[Server]
}

// Open loads a workspace, with the last good version of each broken file, and opens its database. It runs nothing.
func Open(ctx context.Context, config Config) (*Engine, error) {
	var err error
	if config.Dir, err = filepath.Abs(config.Dir); err != nil {
		return nil, err
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	origin, err := workspace.ReadOrigin(config.Dir, config.Environ)
	if err != nil {
		return nil, err
	}
	url, err := origin.Getenv(workspace.DatabaseURLVar)
	if err != nil {
		return nil, err
	}
	folders, err := origin.Folders()
	if err != nil {
		return nil, err
	}
	e := &Engine{config: config, folders: folders, log: slog.New(slog.DiscardHandler)}
	if config.Log != nil {
		e.log = slog.New(slog.NewTextHandler(config.Log, &slog.HandlerOptions{Level: config.LogLevel, ReplaceAttr: e.redactAttr}))
	}
	if e.db, err = store.OpenIn(ctx, folders.State, url); err != nil {
		return nil, err
	}
	e.protect(ctx)
	e.databaseURL = url
	e.db.RedactWith(e.secrets)
	e.services = runner.Services{
		DB: e.db, Web: web.NewClient(), MCP: mcp.NewPool(), Meter: meter.New(e.db, e.Now, e.log), Workers: worker.NewClient(url),
		Browser: browser.NewPool(filepath.Join(folders.State, "browser")), Channels: e.channels, Now: e.Now, Log: e.log,
	}
	e.services.Meter.Watch = func(ctx context.Context, snapshot *workspace.Snapshot, model string, failure *fault.Error) {
		if s := e.server.Load(); s != nil {
			s.upkeep.WatchModel(ctx, snapshot, model, failure)
		}
	}
	if err := e.loadFirst(ctx, origin); err != nil {
		_ = e.Close()
		return nil, err
	}
	return e, nil
}

// secrets returns those of the snapshot in force.
func (e *Engine) secrets() *secret.Env {
	if snapshot := e.Snapshot(); snapshot != nil {
		return snapshot.Env
	}
	return secret.New(nil, nil, nil, nil)
}

// redactAttr is the log's one door for secrets.
func (e *Engine) redactAttr(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		return slog.String(attr.Key, e.secrets().Redact(attr.Value.String()))
	}
	return attr
}

// Close ends the MCP servers and the browser, and closes the database. A Server must be stopped first.
func (e *Engine) Close() error {
	e.services.MCP.Close()
	e.services.Browser.Close()
	e.services.Web.Close()
	e.services.Meter.Close()
	e.services.Workers.Close()
	return e.db.Close()
}

// Snapshot returns the workspace as last loaded.
func (e *Engine) Snapshot() *workspace.Snapshot { return e.snapshot.Load() }

// Folders returns where the workspace and its state are. They stay as they were at Open.
func (e *Engine) Folders() workspace.Folders { return e.folders }

// Reloaded returns a channel that is closed at the next change of snapshot. Take it before the snapshot.
func (e *Engine) Reloaded() <-chan struct{} { return e.reloaded.Next() }

// Serving reports whether this process has a Server.
func (e *Engine) Serving() bool { return e.server.Load() != nil }

// DB returns the database, for tests and tools that need more than the verbs give. After adding work to it, call Wake.
func (e *Engine) DB() *store.DB { return e.db }

// Log returns the logger.
func (e *Engine) Log() *slog.Logger { return e.log }

// Now is the wall clock's time, which goes on while the machine sleeps.
func (e *Engine) Now() time.Time { return e.config.Now().Round(0) }

// Wake has the server look for work at once, in whichever process on this machine it runs.
func (e *Engine) Wake() {
	if s := e.server.Load(); s != nil {
		s.kick()
	} else if err := e.folders.Wake(); err != nil {
		e.log.Debug("the server was not woken, and will find the work within seconds", "error", err)
	}
}

// Change writes to the database, and wakes the server to what that has added. The other verbs are built on it.
func (e *Engine) Change(ctx context.Context, change func(*store.Tx)) error {
	defer e.Wake()
	return e.db.Write(ctx, change)
}

// channels is nil if this process has no way to read channels.
func (e *Engine) channels() post.Channels {
	if s := e.server.Load(); s != nil {
		if channels, can := s.host.Messenger.(post.Channels); can {
			return channels
		}
	}
	if e.config.Channels != nil {
		return e.config.Channels(e.Snapshot())
	}
	return nil
}

// Read returns what get finds in one state of the database.
func Read[T any](ctx context.Context, e *Engine, get func(*store.Reader) T) (value T, err error) {
	err = e.db.Read(ctx, func(r *store.Reader) { value = get(r) })
	return value, err
}
