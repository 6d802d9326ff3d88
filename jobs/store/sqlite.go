package store

import (
	"cmp"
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
)

type sqlite struct {
	folder string
	// file is the database's file as it was opened. By it, a deleted or replaced one is known.
	file os.FileInfo
}

func (*sqlite) name() string { return "SQLite" }
func (*sqlite) like() string { return "LIKE" }

// fence is empty: SQLite has one writer at a time, and a file lock cannot be lost.
func (*sqlite) fence() string { return "" }

func (s *sqlite) path() string { return filepath.Join(s.folder, "vigil.db") }

func (s *sqlite) open(ctx context.Context) (*pools, error) {
	// SQLite gives its other files the mode of this one. An existing file is not
	// opened here: closing it would drop the process's locks on it.
	if f, err := os.OpenFile(s.path(), os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = f.Close()
	}
	address := (&url.URL{Scheme: "file", Path: s.path()}).String() + "?mode=rw&_pragma=busy_timeout(10000)"
	writer, err := openPrepared(address + "&_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=checkpoint_fullfsync(on)&_pragma=temp_store(memory)")
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	reader, err := openPrepared(address)
	if err != nil {
		return nil, err
	}
	reader.SetMaxOpenConns(4)
	reader.SetMaxIdleConns(4)
	reader.SetConnMaxIdleTime(time.Minute)
	opened := &pools{writer, reader}
	// Only a reader connects here, which changes nothing in a file that will be refused.
	if _, err := reader.ExecContext(ctx, `SELECT COUNT(*) FROM sqlite_master`); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", s.path(), err), opened.close())
	}
	s.file, err = os.Stat(s.path())
	return opened, err
}

// inPlace reports whether the file that is open is still the one at its path.
func (s *sqlite) inPlace() bool {
	found, err := os.Stat(s.path())
	if err != nil {
		return !errors.Is(err, os.ErrNotExist)
	}
	return os.SameFile(found, s.file)
}

// connect makes the writing connection under a lock, since two processes that both
// switch a new database to WAL fail without waiting for each other.
func (s *sqlite) connect(ctx context.Context, writer *sql.DB) error {
	opening := flock.New(filepath.Join(s.folder, "opening"))
	if err := opening.Lock(); err != nil {
		return err
	}
	defer func() { _ = opening.Close() }()
	return writer.PingContext(ctx)
}

func (s *sqlite) lock(context.Context) (*LeaderLock, error) {
	lock := flock.New(filepath.Join(s.folder, "lock"))
	locked, err := lock.TryLock()
	if err != nil || !locked {
		return nil, cmp.Or(err, ErrTaken)
	}
	return &LeaderLock{release: func() { _ = lock.Close() }}, nil
}

func (*sqlite) schema() schemaDialect {
	return schemaDialect{
		goose: goose.DialectSQLite3,
		words: strings.NewReplacer("{id}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{bytes}", "BLOB", "{keyed}", "WITHOUT ROWID"),
		found: `SELECT COUNT(*) FROM sqlite_master WHERE name = 'facts'`,
	}
}

func (*sqlite) backup(ctx context.Context, db *sql.DB, file string) error {
	_, err := db.ExecContext(ctx, `VACUUM INTO $1`, file)
	return err
}
