package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
)

// format is the number of the latest file in migrations/. Add a file, if only
// an empty one, whenever a new River brings a migration of its own.
const format = 3

//go:embed migrations/*.sql
var migrations embed.FS

type schemaDialect struct {
	goose goose.Dialect
	// words fills in the migrations' placeholders.
	words *strings.Replacer
	// found counts the tables named facts.
	found string
	// first, unless nil, runs before the migrations.
	first func(context.Context, *sql.DB) error
}

// migrate brings the schema up to date. Only the lock's holder changes it.
func (db *DB) migrate(ctx context.Context) error {
	const timeout, pause = 200, 50 * time.Millisecond
	for range timeout {
		found, err := db.storedFormat(ctx)
		switch {
		case err != nil:
			return err
		case found > format:
			return fmt.Errorf("the database is from a newer release (format %d; this one reads up to %d) and was left untouched: upgrade vigil", found, format)
		}
		if err := db.connect(ctx, db.pools.writer); err != nil {
			return fmt.Errorf("opening the %s database: %w", db.name(), err)
		}
		if found == format {
			return nil
		}
		lock, err := db.lock(ctx)
		if errors.Is(err, ErrTaken) {
			time.Sleep(pause)
			continue
		}
		if err != nil {
			return err
		}
		defer lock.Release()
		if err := db.applyMigrations(ctx); err != nil {
			return fmt.Errorf("migrating the database: %w", err)
		}
		return nil
	}
	return errors.New("the database needs migrating, but an older vigil is running on it: stop that one first")
}

// storedFormat is 0 until the first migration is complete.
func (db *DB) storedFormat(ctx context.Context) (found int, err error) {
	err = db.Read(ctx, func(r *Reader) {
		if scalar[int](r, db.schema().found) > 0 {
			found = Fact[int]("format").Get(r)
		}
	})
	return found, err
}

func (db *DB) applyMigrations(ctx context.Context) error {
	schema := db.schema()
	if schema.first != nil {
		if err := schema.first(ctx, db.pools.writer); err != nil {
			return err
		}
	}
	var steps []*goose.Migration
	for number := int64(1); number <= format; number++ {
		steps = append(steps, goose.NewGoMigration(number, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			script, err := migrations.ReadFile(fmt.Sprintf("migrations/%03d.sql", number))
			w := &Tx{Reader{ctx: ctx, tx: tx, db: db, err: err}}
			w.exec(schema.words.Replace(string(script)))
			if number == 3 {
				upgradeTo3(w)
			}
			Fact[int64]("format").Set(w, number)
			return w.err
		}}, nil))
	}
	provider, err := goose.NewProvider(schema.goose, db.pools.writer, nil, goose.WithGoMigrations(steps...), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
