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
)

// Folder is where a workspace keeps its database and lock.
const Folder = ".vigil"

// DB is an open database. It is safe for concurrent use.
type DB struct {
	dialect
	writer, reader *sql.DB
	folder         string
	// epoch is the term in which this process took the lead, or 0 if it never did.
	epoch atomic.Int64
}

// dialect is all that differs between the two databases.
type dialect interface {
	name() string
	open(ctx context.Context) (writer, reader *sql.DB, err error)
	// connect readies the writer, once the format is known not to be a newer one.
	connect(ctx context.Context, writer *sql.DB) error
	// begin starts a write that is on disk once committed. end rolls it back if it is not.
	begin(ctx context.Context, writer *sql.DB) (tx *sql.Tx, end func(), err error)
	// lock takes the right to lead, or returns ErrTaken.
	lock(ctx context.Context) (*Lead, error)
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
	db := &DB{folder: filepath.Join(dir, Folder)}
	if err := makeFolder(db.folder); err != nil {
		return nil, err
	}
	db.dialect = sqlite{folder: db.folder}
	if url != "" {
		db.dialect = postgres{url: url}
	}
	var err error
	if db.writer, db.reader, err = db.open(ctx); err != nil {
		return nil, fmt.Errorf("opening the %s database: %w", db.name(), explained(err))
	}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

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
func (db *DB) Close() error { return errors.Join(db.reader.Close(), db.writer.Close()) }

// Name is "SQLite" or "PostgreSQL".
func (db *DB) Name() string { return db.name() }

// Read runs look on one consistent state of the database, and returns the first error that it met.
func (db *DB) Read(ctx context.Context, look func(*Reader)) error {
	tx, err := db.reader.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return failed(ctx, "reading", err)
	}
	defer func() { _ = tx.Rollback() }()
	r := Reader{ctx: ctx, tx: tx, like: db.like()}
	if look(&r); r.err != nil {
		return failed(ctx, "reading", r.err)
	}
	return nil
}

// Write runs change in a transaction, and commits unless it met an error.
// Writes run one at a time, so change must not wait for the network. Once
// another process has taken the lead from this one, Write returns ErrDeposed.
func (db *DB) Write(ctx context.Context, change func(*Tx)) error {
	tx, end, err := db.begin(ctx, db.writer)
	if err != nil {
		return failed(ctx, "writing to", err)
	}
	defer end()
	w := Tx{Reader{ctx: ctx, tx: tx, like: db.like()}}
	if fence := db.fence(); fence != "" {
		current, mine := scalar[int64](&w.Reader, fence), db.epoch.Load()
		if w.err == nil && mine != 0 && mine != current {
			return ErrDeposed
		}
	}
	if change(&w); w.err == nil {
		w.err = tx.Commit()
	}
	if w.err != nil {
		return failed(ctx, "writing to", w.err)
	}
	return nil
}

// failure is a transaction's error that its context's end did not cause.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func failed(ctx context.Context, doing string, err error) error {
	if err = fmt.Errorf("%s the database: %w", doing, explained(err)); ctx.Err() != nil {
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
func (db *DB) Inspect(ctx context.Context) error { return explained(db.inspect(ctx, db.reader)) }

// Backup writes a consistent copy of the database to a new file.
func (db *DB) Backup(ctx context.Context, file string) error {
	f, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists: name a new file", file)
	}
	if err != nil {
		return fmt.Errorf("%w: name a file in a folder that exists, and that you can write to", err)
	}
	if err := errors.Join(f.Close(), explained(db.backup(ctx, db.reader, file))); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return nil
}
