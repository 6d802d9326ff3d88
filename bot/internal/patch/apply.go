package patch

import (
	"errors"
	"io/fs"
	"os"

	"github.com/vigil/vigil/jobs/message"
)

// ConflictError says that a file is no longer what a change started from.
type ConflictError struct {
	Path string
}

func (e *ConflictError) Error() string { return e.Message().String() }

// Message returns what Error says.
func (e *ConflictError) Message() message.Message {
	return message.New("editing.conflict", "path", e.Path)
}

// Apply writes all of the changes or none. A file that is already as After is
// left alone, so Apply can be repeated; one that is neither Before nor After
// gives a *ConflictError. While files are being replaced, the file journal
// exists, and if the process dies then, Recover or the next Apply finishes.
//
// Calls to Apply and Recover for one workspace must not overlap.
func Apply(dir, journal string, changes []Change) error {
	return withWriter(dir, journal, func(w writer) error { return w.apply(changes) })
}

// Recover finishes the Apply that a crash interrupted, if any, and removes its
// temporary files. A file that was edited since the crash keeps that edit.
func Recover(dir, journal string) error {
	return withWriter(dir, journal, writer.recover)
}

// Made reports whether every file is as After already. It returns the *ConflictError that Apply would.
func Made(dir string, changes []Change) (made bool, err error) {
	err = withWriter(dir, "", func(w writer) error {
		entries, err := w.pending(changes)
		made = err == nil && len(entries) == 0
		return err
	})
	return made, err
}

// entry is a change as the journal holds it. Mode is zero for a new file.
type entry struct {
	Change
	Mode fs.FileMode `json:"mode"`
}

// disk is every step that writes. Each is durable once it returns, and the
// process may die between any two.
type disk interface {
	stage(entry) error
	install(entry) error
	discardStaged() error
	writeJournal([]entry) error
	removeJournal() error
}

// writer orders the steps so that no crash leaves half a change.
type writer struct {
	root    *os.Root
	journal string
	disk    disk
}

func withWriter(dir, journal string, do func(writer) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return do(writer{root: root, journal: journal, disk: rootDisk{root: root, journal: journal}})
}

func (w writer) apply(changes []Change) error {
	if err := w.recover(); err != nil {
		return err
	}
	entries, err := w.pending(changes)
	if err != nil || len(entries) == 0 {
		return err
	}
	for _, e := range entries {
		if err := w.disk.stage(e); err != nil {
			return errors.Join(err, w.disk.discardStaged())
		}
	}
	if err := w.commit(entries); err != nil {
		if stuck := w.rollBack(entries); stuck != nil {
			return message.Error("editing.stuck", "problem", err, "stuck", stuck)
		}
		return err
	}
	return nil
}

// pending returns the changes that have yet to be made.
func (w writer) pending(changes []Change) ([]entry, error) {
	var entries []entry
	for _, c := range changes {
		if err := errors.Join(CheckPath(c.Path), checkText(c.Path, c.Before), checkText(c.Path, c.After)); err != nil {
			return nil, err
		}
		text, mode, err := load(w.root, c.Path)
		switch {
		case errors.Is(err, errIrregular):
			return nil, &ConflictError{Path: c.Path}
		case err != nil:
			return nil, err
		case same(text, c.After):
		case same(text, c.Before):
			entries = append(entries, entry{Change: c, Mode: mode})
		default:
			return nil, &ConflictError{Path: c.Path}
		}
	}
	return entries, nil
}

func (w writer) commit(entries []entry) error {
	if err := w.disk.writeJournal(entries); err != nil {
		return err
	}
	for _, e := range entries {
		// Staging waited for the disk, and an editor may have saved meanwhile.
		if _, err := w.pending([]Change{e.Change}); err != nil {
			return err
		}
		if err := w.disk.install(e); err != nil {
			return err
		}
	}
	return w.disk.removeJournal()
}

// rollBack turns the journal round first, so that a crash on the way back is
// finished like any other.
func (w writer) rollBack(entries []entry) error {
	reversed := make([]entry, len(entries))
	for i, e := range entries {
		reversed[i] = entry{Change: e.reverse(), Mode: e.Mode}
	}
	if err := w.disk.writeJournal(reversed); err != nil {
		return err
	}
	return w.recover()
}

func (w writer) recover() error {
	entries, err := readJournal(w.journal)
	if err != nil {
		return err
	}
	if err := w.disk.discardStaged(); err != nil {
		return err
	}
	for _, e := range entries {
		if err := w.finish(e); err != nil {
			return err
		}
	}
	return w.disk.removeJournal()
}

// finish makes one change, unless it is made or the file was edited since.
func (w writer) finish(e entry) error {
	todo, err := w.pending([]Change{e.Change})
	if _, edited := errors.AsType[*ConflictError](err); edited {
		return nil
	}
	if err != nil || len(todo) == 0 {
		return err
	}
	if err := w.disk.stage(e); err != nil {
		return err
	}
	return w.disk.install(e)
}
