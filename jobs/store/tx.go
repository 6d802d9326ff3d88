package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"
)

// Reader reads within one transaction. After the first error its methods do
// nothing and return zero values, and the transaction returns that error.
type Reader struct {
	ctx context.Context
	tx  *sql.Tx
	err error
	db  *DB
}

// Tx is a Reader that also writes.
type Tx struct{ Reader }

// exec runs a statement and returns how many rows it changed.
func (w *Tx) exec(query string, args ...any) int64 {
	if w.err != nil {
		return 0
	}
	result, err := w.tx.ExecContext(w.ctx, query, portable(args)...)
	if err != nil {
		w.err = err
		return 0
	}
	changed, err := result.RowsAffected()
	w.err = err
	return changed
}

// each scans every row into the same places, and calls visit after each.
func (r *Reader) each(query string, args, into []any, visit func()) {
	if r.err != nil {
		return
	}
	rows, err := r.tx.QueryContext(r.ctx, query, portable(args)...)
	if err != nil {
		r.err = err
		return
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			r.err = err
			return
		}
		visit()
	}
	r.err = rows.Err()
}

// list returns the rows of a query; columns gives the places in a row to scan into.
func list[T any](r *Reader, columns func(*T) []any, query string, args ...any) []T {
	var all []T
	var row, zero T
	r.each(query, args, columns(&row), func() {
		all = append(all, row)
		row = zero
	})
	return all
}

func first[T any](all []T) (T, bool) {
	if len(all) == 0 {
		var zero T
		return zero, false
	}
	return all[0], true
}

// column returns the values of a query that selects one column.
func column[T any](r *Reader, query string, args ...any) []T {
	return list(r, func(v *T) []any { return []any{v} }, query, args...)
}

// scalar returns the first value that a query selects, or zero.
func scalar[T any](r *Reader, query string, args ...any) T {
	value, _ := first(column[T](r, query, args...))
	return value
}

// portable turns times into milliseconds, and text into what PostgreSQL accepts.
func portable(args []any) []any {
	for i, arg := range args {
		switch v := arg.(type) {
		case time.Time:
			args[i] = toMillis(v)
		case string:
			args[i] = validText(v)
		case Session:
			args[i] = validText(string(v))
		}
	}
	return args
}

func validText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// millis scans a column of milliseconds into a time.
type millis struct{ into *time.Time }

func (m millis) Scan(value any) error {
	*m.into = time.Time{}
	if ms, _ := value.(int64); ms != 0 {
		*m.into = time.UnixMilli(ms).UTC()
	}
	return nil
}

// fromJSON scans a column of JSON text into a value.
type fromJSON struct{ into any }

func (j fromJSON) Scan(value any) error {
	text, _ := value.(string)
	return json.Unmarshal([]byte(text), j.into)
}

func (r *Reader) toJSON(value any) string {
	text, err := json.Marshal(value)
	if r.err == nil {
		r.err = err
	}
	return string(text)
}

// redacted is the store's one door for secrets. Every text that people, models or sources may have written passes it.
func (w *Tx) redacted(text string) string { return w.db.redactor().Redact(text) }

// redactedJSON is redacted for a value that is stored as JSON.
func (w *Tx) redactedJSON(value any) string {
	return string(w.db.redactor().RedactJSON([]byte(w.toJSON(value))))
}
