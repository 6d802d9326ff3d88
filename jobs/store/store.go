// Package store keeps everything that outlives the process, in SQLite or
// PostgreSQL, behind the same SQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
)

// Folder is where a workspace keeps its database and lock.
const Folder = ".vigil"

// DB is an open database. It is safe for concurrent use.
type DB struct {
	dialect
	pools  *pools
	writes writeLine
	// epoch is the term in which this process took the leader lock, or 0 if it never did.
	epoch    atomic.Int64
	redactor func() *secret.Env
}

// pools are the connections: one that writes, and a few that read.
type pools struct{ writer, reader *sql.DB }

func (p *pools) close() error { return errors.Join(p.reader.Close(), p.writer.Close()) }

// dialect is all that differs between the two databases.
type dialect interface {
	name() string
	open(ctx context.Context) (*pools, error)
	// connect readies the writer, once the format is known not to be a newer one.
	connect(ctx context.Context, writer *sql.DB) error
	// lock takes the right to lead, or returns ErrTaken.
	lock(ctx context.Context) (*LeaderLock, error)
	// fence is run first in every write. It waits for other writers, and selects the current epoch.
	fence() string
	like() string
	schema() schemaDialect
	inspect(ctx context.Context, db *sql.DB) error
	backup(ctx context.Context, db *sql.DB, file string) error
}

// Open opens the PostgreSQL database at url or, with none, the SQLite database
// of the workspace in dir. It makes and migrates the schema as needed, and
// refuses one from a newer release.
func Open(ctx context.Context, dir, url string) (*DB, error) {
	return OpenIn(ctx, filepath.Join(dir, Folder), url)
}

// OpenIn is Open for a state folder that may lie outside the workspace.
func OpenIn(ctx context.Context, folder, url string) (*DB, error) {
	folder, err := filepath.Abs(folder)
	if err == nil {
		err = makeFolder(folder)
	}
	if err != nil {
		return nil, err
	}
	db := &DB{dialect: &sqlite{folder: folder}}
	none := secret.New(nil, nil, nil, nil)
	db.RedactWith(func() *secret.Env { return none })
	db.writes.turn = make(chan struct{}, 1)
	if url != "" {
		db.dialect = postgres{url: url}
	}
	opened, err := db.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("opening the %s database: %w", db.name(), explained(err))
	}
	db.pools = opened
	db.writes.gone = db.Gone
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// RedactWith keeps the secrets of the Env that current gives out of all that is stored of runs, posts,
// conversations and changes. Call it before the first write.
func (db *DB) RedactWith(current func() *secret.Env) { db.redactor = current }

// makeFolder makes the folder private, and has git ignore it whatever the workspace's own rules.
func makeFolder(folder string) error {
	if _, err := os.Stat(folder); err == nil {
		return os.Chmod(folder, 0o700)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o600)
}

// Close closes the database.
func (db *DB) Close() error { return db.pools.close() }

// Name is "SQLite" or "PostgreSQL".
func (db *DB) Name() string { return db.name() }

// Read runs look on one consistent state of the database, and returns the first error that it met.
func (db *DB) Read(ctx context.Context, look func(*Reader)) error {
	tx, err := db.pools.reader.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return failed(ctx, reading, err)
	}
	defer func() { _ = tx.Rollback() }()
	r := db.reading(ctx, tx)
	look(&r)
	if r.err != nil {
		return failed(ctx, reading, r.err)
	}
	return nil
}

func (db *DB) reading(ctx context.Context, tx *sql.Tx) Reader {
	return Reader{ctx: ctx, tx: tx, db: db}
}

// failure is a transaction's error that its context's end did not cause.
type failure struct{ error }

func (f failure) Unwrap() error            { return f.error }
func (f failure) Message() message.Message { return message.Of(f.error) }

func reading(err error) error { return message.Error("store.reading", "error", err) }
func writing(err error) error { return message.Error("store.writing", "error", err) }

func failed(ctx context.Context, doing func(error) error, err error) error {
	err = doing(explained(err))
	if ctx.Err() != nil {
		return err
	}
	return failure{err}
}

// Failed reports whether the database is the cause of err, so that the same work may succeed later.
func Failed(err error) bool {
	_, found := errors.AsType[failure](err)
	return found
}

// Inspect reads the whole database, and returns an error if it is damaged.
func (db *DB) Inspect(ctx context.Context) error {
	return explained(db.inspect(ctx, db.pools.reader))
}

// Backup writes a consistent copy of the database to a new file.
func (db *DB) Backup(ctx context.Context, file string) error {
	f, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists: name a new file", file)
	}
	if err != nil {
		return fmt.Errorf("%w: name a file in a folder that exists, and that you can write to", err)
	}
	if err := errors.Join(f.Close(), explained(db.backup(ctx, db.pools.reader, file))); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return nil
}

// Gone reports whether SQLite's file has been deleted or replaced since it was opened. Every write then returns ErrNotLeader.
func (db *DB) Gone() bool {
	s, isFile := db.dialect.(*sqlite)
	return isFile && !s.inPlace()
}
