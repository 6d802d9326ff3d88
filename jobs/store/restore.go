package store

import (
	"context"
	"errors"
	"os"
)

// Restore puts the state folder back if it has been deleted under the process that
// leads, as `git clean -fdx` does, and reports whether it has written the database
// anew. A deleted file lives on while it is open, so nothing is lost. If another
// process has meanwhile taken the leader lock in a new folder, it returns ErrNotLeader.
func (db *DB) Restore(ctx context.Context) (restored bool, err error) {
	s, isFile := db.dialect.(*sqlite)
	if !isFile || s.inPlace() {
		return false, nil
	}
	if err := db.awaitTurn(ctx); err != nil {
		return false, err
	}
	defer db.writes.passTurn()
	db.writes.end()
	db.swapping.Lock()
	defer db.swapping.Unlock()

	if err := makeFolder(s.folder); err != nil {
		return false, err
	}
	if err := s.lockAgain(); err != nil {
		return false, err
	}
	old, spare := db.pools(), s.path()+".restored"
	_ = os.Remove(spare) // An earlier try may have left it.
	if err := db.backupFrom(ctx, old.writer, spare); err != nil {
		return false, err
	}
	// From here on there is no way back to the deleted file.
	_ = old.close()
	for _, companion := range []string{"-wal", "-shm"} {
		_ = os.Remove(s.path() + companion) // A shell command may have made an empty database meanwhile.
	}
	if err := os.Rename(spare, s.path()); err != nil {
		return false, errors.Join(ErrNotLeader, err)
	}
	fresh, err := s.open(ctx)
	if err == nil {
		db.open.Store(fresh)
		err = s.connect(ctx, fresh.writer)
	}
	if err != nil {
		return false, errors.Join(ErrNotLeader, err)
	}
	return true, nil
}
