package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

type sqlite struct{ folder string }

func (sqlite) name() string { return "SQLite" }
func (sqlite) like() string { return "LIKE" }

// fence is empty: SQLite has one writer at a time, and a file lock cannot be lost.
func (sqlite) fence() string { return "" }

func (s sqlite) open(ctx context.Context) (writer, reader *sql.DB, err error) {
	path, err := filepath.Abs(filepath.Join(s.folder, "vigil.db"))
	if err != nil {
		return nil, nil, err
	}
	// SQLite gives its other files the mode of this one. An existing file is not
	// opened here: closing it would drop the process's locks on it.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = f.Close()
	}
	address := (&url.URL{Scheme: "file", Path: path}).String() + "?_pragma=busy_timeout(10000)"
	if writer, err = openPrepared(address + "&_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(full)"); err != nil {
		return nil, nil, err
	}
	writer.SetMaxOpenConns(1)
	if reader, err = openPrepared(address); err != nil {
		return nil, nil, err
	}
	reader.SetMaxOpenConns(4)
	reader.SetMaxIdleConns(4)
	reader.SetConnMaxIdleTime(time.Minute)
	// Only a reader connects here, which changes nothing in a file that will be refused.
	if _, err := reader.ExecContext(ctx, `SELECT COUNT(*) FROM sqlite_master`); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", path, err), writer.Close(), reader.Close())
	}
	return writer, reader, nil
}

// connect makes the writing connection under a lock, since two processes that both
// switch a new database to WAL fail without waiting for each other.
func (s sqlite) connect(ctx context.Context, writer *sql.DB) error {
	opening := flock.New(filepath.Join(s.folder, "opening"))
	if err := opening.Lock(); err != nil {
		return err
	}
	defer func() { _ = opening.Close() }()
	return writer.PingContext(ctx)
}

// begin has this transaction wait for the disk, and River's, which share the connection, not.
// A power cut may then take the queue's last steps, which are made again from their rows at every start.
func (sqlite) begin(ctx context.Context, writer *sql.DB) (tx *sql.Tx, end func(), err error) {
	conn, err := writer.Conn(ctx)
	if err != nil {
		return nil, nil, err
	}
	if _, err = conn.ExecContext(ctx, `PRAGMA synchronous = FULL`); err == nil {
		tx, err = conn.BeginTx(ctx, nil)
	}
	if err != nil {
		_ = conn.Close()
		return nil, nil, err
	}
	return tx, func() {
		_ = tx.Rollback()
		_, _ = conn.ExecContext(ctx, `PRAGMA synchronous = NORMAL`) // failing that, River waits too
		_ = conn.Close()
	}, nil
}

func (s sqlite) lock(context.Context) (*Lead, error) {
	lock := flock.New(filepath.Join(s.folder, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrTaken
	}
	return &Lead{release: func() { _ = lock.Close() }}, nil
}

func (sqlite) schema() schemaDialect {
	return schemaDialect{
		goose: goose.DialectSQLite3,
		words: strings.NewReplacer("{id}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{bytes}", "BLOB", "{keyed}", "WITHOUT ROWID"),
		found: `SELECT COUNT(*) FROM sqlite_master WHERE name = 'facts'`,
		river: func(db *sql.DB) riverdriver.Driver[*sql.Tx] { return riversqlite.New(db) },
	}
}

func (sqlite) backup(ctx context.Context, db *sql.DB, file string) error {
	_, err := db.ExecContext(ctx, `VACUUM INTO $1`, file)
	return err
}
