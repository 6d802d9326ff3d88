package patch

import (
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

// scenario edits, deletes and creates a file, in that order.
func scenario() (before, after files, changes []Change) {
	return files{job: "old\r\n", "manifests/gone.toml": "gone"},
		files{job: "new\r\n", "prompts/sub/新.md": "made"},
		[]Change{
			{Path: job, Before: new("old\r\n"), After: new("new\r\n")},
			{Path: "manifests/gone.toml", Before: new("gone")},
			{Path: "prompts/sub/新.md", After: new("made")},
		}
}

var errDisk = errors.New("the disk failed")

// faultyDisk numbers the steps from 1, and fails those for which fails is true.
type faultyDisk struct {
	inner disk
	steps int
	fails func(step int) bool
}

func (d *faultyDisk) step(do func() error) error {
	if d.steps++; d.fails(d.steps) {
		return errDisk
	}
	return do()
}

func (d *faultyDisk) stage(e entry) error {
	return d.step(func() error { return d.inner.stage(e) })
}

func (d *faultyDisk) install(e entry) error {
	return d.step(func() error { return d.inner.install(e) })
}

func (d *faultyDisk) writeJournal(entries []entry) error {
	return d.step(func() error { return d.inner.writeJournal(entries) })
}

func (d *faultyDisk) discardStaged() error { return d.step(d.inner.discardStaged) }
func (d *faultyDisk) removeJournal() error { return d.step(d.inner.removeJournal) }

// The steps that the scenario takes when nothing fails.
const (
	journalStep = 6
	lastStep    = 10
)

const journalName = ".vigil/applying.json"

func journalIn(dir string) string { return filepath.Join(dir, journalName) }

func applyFaulty(dir string, changes []Change, fails func(step int) bool) error {
	return withWriter(dir, journalIn(dir), func(w writer) error {
		w.disk = &faultyDisk{inner: w.disk, fails: fails}
		return w.apply(changes)
	})
}

// diesAt lets nothing reach the disk from that step on.
func diesAt(death int) func(int) bool {
	return func(step int) bool { return step >= death }
}

func mode(t *testing.T, dir, name string) os.FileMode {
	t.Helper()
	info, err := os.Stat(filepath.Join(dir, name))
	assert.NoError(t, err)
	return info.Mode()
}

func TestApplyRepeatAndUndo(t *testing.T) {
	before, after, changes := scenario()
	dir := newWorkspace(t, before)
	assert.NoError(t, os.Chmod(filepath.Join(dir, job), 0o662))
	for range 2 {
		assert.NoError(t, Apply(dir, journalIn(dir), changes))
		equal(t, snapshot(t, dir), after)
	}
	equal(t, mode(t, dir, job), 0o662)
	assert.NoError(t, Apply(dir, journalIn(dir), Reverse(changes)))
	equal(t, snapshot(t, dir), before)
}

func TestApplyKeepsHandEdits(t *testing.T) {
	before, _, changes := scenario()
	for _, name := range Paths(changes) {
		for _, editAt := range []int{1, journalStep} {
			dir := newWorkspace(t, before)
			err := applyFaulty(dir, changes, func(step int) bool {
				if step == editAt {
					put(t, dir, files{name: "by hand"})
				}
				return false
			})
			conflict, _ := errors.AsType[*ConflictError](err)
			equal(t, conflict, &ConflictError{Path: name})
			want := maps.Clone(before)
			want[name] = "by hand"
			equal(t, snapshot(t, dir), want)
		}
	}
}

func TestApplyChecksPaths(t *testing.T) {
	dir := newWorkspace(t, nil)
	refused(t, Apply(dir, journalIn(dir), []Change{{Path: job, After: new("")}, {Path: ".env", After: new("")}}), "with a dot")
	equal(t, snapshot(t, dir), files{})
}

func TestFailureAtEachStep(t *testing.T) {
	before, _, changes := scenario()
	for failure := 1; failure <= lastStep; failure++ {
		dir := newWorkspace(t, before)
		assert.NoError(t, os.Chmod(filepath.Join(dir, "manifests/gone.toml"), 0o600))
		err := applyFaulty(dir, changes, func(step int) bool { return step == failure })
		equal(t, errors.Is(err, errDisk), true)
		equal(t, snapshot(t, dir), before)
		equal(t, mode(t, dir, "manifests/gone.toml"), 0o600)
	}
}

func TestDeathAtEachStep(t *testing.T) {
	before, after, changes := scenario()
	for death := 1; death <= lastStep+1; death++ {
		dir := newWorkspace(t, before)
		equal(t, applyFaulty(dir, changes, diesAt(death)) == nil, death > lastStep)

		want := before
		if death > journalStep {
			want = after
		}
		seen := snapshot(t, dir)
		if _, unsettled := seen[journalName]; !unsettled {
			maps.DeleteFunc(seen, func(name, _ string) bool { return strings.HasPrefix(path.Base(name), ".") })
			equal(t, seen, want)
		}
		assert.NoError(t, Recover(dir, journalIn(dir)))
		equal(t, snapshot(t, dir), want)
	}
}

func TestDeathOnTheWayBack(t *testing.T) {
	before, after, changes := scenario()
	for death := lastStep + 1; death <= 2*lastStep; death++ {
		dir := newWorkspace(t, before)
		err := applyFaulty(dir, changes, func(step int) bool { return step == lastStep || step >= death })
		equal(t, errors.Is(err, errDisk), true)
		assert.NoError(t, Recover(dir, journalIn(dir)))
		if death == lastStep+1 { // The journal was not turned round.
			equal(t, snapshot(t, dir), after)
		} else {
			equal(t, snapshot(t, dir), before)
		}
	}
}

func TestRecoverKeepsHandEdits(t *testing.T) {
	before, after, changes := scenario()
	for _, name := range Paths(changes) {
		dir := newWorkspace(t, before)
		refused(t, applyFaulty(dir, changes, diesAt(journalStep+2)), "could not be taken back")
		put(t, dir, files{name: "by hand"})
		assert.NoError(t, Recover(dir, journalIn(dir)))
		want := maps.Clone(after)
		want[name] = "by hand"
		equal(t, snapshot(t, dir), want)
	}
}

func TestRecoverNamesADamagedJournal(t *testing.T) {
	dir := newWorkspace(t, files{journalName: "[{"})
	refused(t, Recover(dir, journalIn(dir)), ".vigil/applying.json is damaged")
}
