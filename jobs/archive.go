package jobs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/internal/work/outbox"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// toldProblems are the load errors that the owner has heard of, without their lines, which shift as a file is edited.
	toldProblems = store.Fact[[]string]("toldProblems")
	// archived says that the files have been stored once, so that a difference from them is a change.
	archived = store.Fact[bool]("archived")

	diffTokens   = 1000
	listedAtMost = 10
)

// archive stores what a restart needs of the current snapshot, notes what has changed, and tells the owner of new errors.
func (s *Server) archive(ctx context.Context) error {
	snapshot := s.Snapshot()
	var before map[string]string
	var known bool
	if err := s.db.Read(ctx, func(r *store.Reader) { before, known = r.Files(), archived.Get(r) }); err != nil {
		return err
	}
	changed := changedPaths(before, snapshot.Files)
	var changes []store.Change
	if known {
		changes = s.describeChanges(ctx, snapshot, before, changed)
	}
	err := s.persist(ctx, func(w *store.Tx) {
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
			if inputs := snapshot.GoodInputs(path); inputs != nil && (!had || s.archived == nil || !maps.Equal(inputs, s.archived.GoodInputs(path))) {
				w.SaveLastGood(path, inputs)
			}
		}
		s.tellProblems(w, snapshot)
	})
	if err == nil {
		s.archived = snapshot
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

func (s *Server) describeChanges(ctx context.Context, snapshot *workspace.Snapshot, before map[string]string, paths []string) (changes []store.Change) {
	var authors map[string]string
	if s.host.Authors != nil && len(paths) > 0 {
		authors = s.host.Authors(ctx, paths)
	}
	for _, path := range paths {
		diff := snapshot.Env.Hide(udiff.Unified("a/"+path, "b/"+path, before[path], snapshot.Files[path].Text))
		changes = append(changes, store.Change{Path: path, Author: cmp.Or(authors[path], "edited by hand"), Diff: agent.Clip(diff, diffTokens), At: s.Now()})
	}
	return changes
}

func (s *Server) tellProblems(w *store.Tx, snapshot *workspace.Snapshot) {
	told := map[string]bool{}
	for _, key := range toldProblems.Get(&w.Reader) {
		told[key] = true
	}
	var current, lines []string
	for _, p := range snapshot.Problems {
		key := manifest.Problem{Path: p.Path, Message: p.Message}.Error()
		if current = append(current, key); !told[key] {
			lines = append(lines, p.Error())
			s.log.Warn("a file has an error", "problem", p.Error())
		}
	}
	toldProblems.Set(w, current)
	if len(lines) > 0 {
		text := "A file has an error. Until you mend it, what still works of its last good version stays in force.\n" + post.Code("", listOf(lines))
		outbox.Notify(w, snapshot.Settings.FirstOwner(), text, s.Now())
	}
}

// listOf joins lines for a notice, and counts those that would make it too long.
func listOf(lines []string) string {
	if more := len(lines) - listedAtMost; more > 0 {
		lines = append(lines[:listedAtMost:listedAtMost], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}
