package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	modernc "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const damageHint = "stop the bot and move " + Folder + "/vigil.db* aside; then copy a backup to " + Folder + "/vigil.db, or start again with no history (with VIGIL_STATE_DIR, in that folder)"

// explained adds the hint to an error that says that SQLite's file is damaged.
func explained(err error) error {
	const primaryCode = 0xff
	if e, ok := errors.AsType[*modernc.Error](err); ok && (e.Code()&primaryCode == sqlite3.SQLITE_CORRUPT || e.Code() == sqlite3.SQLITE_NOTADB) {
		return fmt.Errorf("%w: %s", err, damageHint)
	}
	return err
}

func (*sqlite) inspect(ctx context.Context, db *sql.DB) error {
	var verdict string
	if err := db.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil || verdict == "ok" {
		return err
	}
	return errors.New("the database is damaged: " + damageHint)
}
