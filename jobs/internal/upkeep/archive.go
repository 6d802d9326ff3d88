package upkeep

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// toldProblems are the load errors that the owner has heard of, without their lines, which shift as a file is edited.
	toldProblems = store.Fact[[]string]("toldProblems")
	// archived says that the files have been stored once, so that a difference from them is a change.
	archived = store.Fact[bool]("archived")

	diffTokens = 1000
)

// WantArchive asks for the current snapshot to be stored.
func (u *Upkeep) WantArchive() {
	u.want(ArchiveChore, u.archive)
	u.want(historyChore, u.pruneHistory)
}

// archive stores what a restart needs of the current snapshot, notes what has changed, and tells the owner of new errors.
func (u *Upkeep) archive(ctx context.Context) error {
	snapshot := u.Snapshot()
	var before map[string]string
	var known bool
	if err := u.Writer.DB.Read(ctx, func(r *store.Reader) { before, known = r.Files(), archived.Get(r) }); err != nil {
		return err
	}
	changed := changedPaths(before, snapshot.Files)
	var changes []store.Change
	if known {
		changes = u.describeChanges(ctx, snapshot, before, changed)
	}
	err := u.Writer.Persist(ctx, func(w *store.Tx) {
		archived.Set(w, true)
		for _, path := range changed {
			if file, found := snapshot.Files[path]; found {
				w.SaveFile(path, file.Text)
			} else {
				w.DeleteFile(path)
			}
		}
		for _, change := range changes {
			w.AddChange(change)
		}
		for path := range snapshot.Files {
			_, had := before[path]
			if inputs := snapshot.GoodInputs(path); inputs != nil && (!had || u.archived == nil || !maps.Equal(inputs, u.archived.GoodInputs(path))) {
				w.SaveLastGood(path, inputs)
			}
		}
		u.tellProblems(w, snapshot)
		tellWarnings(w, snapshot, u.Now())
	})
	if err == nil {
		u.archived = snapshot
	}
	return err
}

func changedPaths(before map[string]string, files workspace.Files) (changed []string) {
	for path, file := range files {
		if text, had := before[path]; !had || text != file.Text {
			changed = append(changed, path)
		}
	}
	for path := range before {
		if _, has := files[path]; !has {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	return changed
}

func (u *Upkeep) describeChanges(ctx context.Context, snapshot *workspace.Snapshot, before map[string]string, paths []string) (changes []store.Change) {
	var authors map[string]string
	if u.Authors != nil && len(paths) > 0 {
		authors = u.Authors(ctx, paths)
	}
	for _, path := range paths {
		// Secrets are redacted before the cut, which could leave half of one.
		diff := snapshot.Env.Redact(udiff.Unified("a/"+path, "b/"+path, before[path], snapshot.Files[path].Text))
		changes = append(changes, store.Change{Path: path, Author: cmp.Or(authors[path], "edited by hand"), Diff: agent.Clip(diff, diffTokens), At: u.Now()})
	}
	return changes
}

func (u *Upkeep) tellProblems(w *store.Tx, snapshot *workspace.Snapshot) {
	told := map[string]bool{}
	for _, key := range toldProblems.Get(&w.Reader) {
		told[key] = true
	}
	var current []string
	var fresh []message.Message
	for _, p := range snapshot.Problems {
		// These stay English, as the files' own words do, so one is known by its text.
		key := manifest.Problem{Path: p.Path, Message: p.Message}.Error()
		current = append(current, key)
		if !told[key] {
			fresh = append(fresh, message.Of(p))
			u.Log.Warn("a file has an error", "problem", p.Error())
		}
	}
	toldProblems.Set(w, current)
	if len(fresh) > 0 {
		problems := post.Code("", snapshot.Say(outbox.Listed(fresh)))
		outbox.Tell(w, snapshot, snapshot.Settings.FirstOwner(), message.New("notice.fileError", "problems", problems), u.Now())
	}
}

// toldWarnings are the keys of the workspace's warnings that the owner has heard.
const toldWarnings = store.Fact[[]string]("toldWarnings")

func tellWarnings(w *store.Tx, snapshot *workspace.Snapshot, now time.Time) {
	told := toldWarnings.Get(&w.Reader)
	var current []string
	for _, warning := range snapshot.Warnings(now) {
		current = append(current, warning.Key)
		if !slices.Contains(told, warning.Key) {
			outbox.Tell(w, snapshot, snapshot.Settings.FirstOwner(), warning.Message, now)
		}
	}
	if !slices.Equal(told, current) {
		toldWarnings.Set(w, current)
	}
}
