package edit

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/jobtest"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

const (
	tokenPrefix = "edit-"
	testsDir    = "manifests/tests/"
	// longestDiff is as much as a person can be asked to read before a click.
	longestDiff = 64 << 10
	// hidden is what the model has seen in a secret's place.
	hidden = "[secret]"
)

// transition is the workspace as it is on disk, and as it would be.
type transition struct {
	before, after *workspace.Snapshot
	changes       []patch.Change
}

// preview compiles the workspace as it would be, and returns the errors that are in the changed files or that the changes bring to others.
func (e *Editor) preview(changes []patch.Change) (transition, []manifest.Problem, error) {
	current := e.engine.Snapshot()
	origin, err := workspace.ReadOrigin(e.dir, current.Environ)
	t := transition{before: workspace.Compile(origin, workspace.Past{Snapshot: current}), changes: changes}
	origin.Files = maps.Clone(origin.Files)
	for _, change := range changes {
		if change.After == nil {
			delete(origin.Files, change.Path)
		} else if !strings.HasPrefix(change.Path, testsDir) {
			origin.Files[change.Path] = workspace.File{Text: *change.After}
		}
	}
	t.after = workspace.Compile(origin, workspace.Past{Snapshot: t.before})
	return t, slices.DeleteFunc(slices.Clone(t.after.Problems), func(p manifest.Problem) bool {
		return slices.Contains(t.before.Problems, p) && !slices.Contains(patch.Paths(changes), p.Path)
	}), err
}

func problemsError(problems []manifest.Problem) error {
	const most = 10
	var errs []error
	for _, p := range problems[:min(len(problems), most)] {
		errs = append(errs, p)
	}
	return errors.Join(errs...)
}

// propose checks the changes, and shows them to the owner. It returns what the model is told.
func (e *Editor) propose(ctx context.Context, turn jobs.OwnerTurn, summary string, changes []patch.Change, undoes int64) (string, error) {
	t, problems, err := e.preview(changes)
	if err != nil {
		return "", err
	}
	diff := patch.Diff(changes)
	if err := errors.Join(problemsError(problems), unfit(changes, diff)); err != nil {
		return prompts.Phrase("notProposed", err), nil
	}
	account, err := e.describe(ctx, t)
	if err != nil {
		return "", err
	}
	if err := turn.BeforeEffect(ctx); err != nil {
		return "", err
	}
	stored, err := json.Marshal(changes)
	if err != nil {
		return "", err
	}
	hide := t.after.Env.Hide
	summary = runewidth.Truncate(hide(cmp.Or(oneLine(summary), "Change "+strings.Join(patch.Paths(changes), ", "))), 200, "…")
	token := newToken()
	proposal := store.Proposal{Token: token, Asker: turn.Owner, Summary: summary, Changes: stored, Status: store.Proposed, Undoes: undoes}
	_, err = e.engine.Propose(ctx, proposal, post.Message{
		Channel: turn.Channel, Thread: turn.Thread,
		Text: hide(fmt.Sprintf("**Proposal:** %s\n\n%s\n\n%s", literal(summary), account, post.Code("diff", diff))),
		Buttons: []post.Button{
			{Action: post.Approve, Label: "Approve", Value: token}, {Action: post.Reject, Label: "Reject", Value: token},
		},
	})
	return prompts.Phrase("proposed", account), err
}

func newToken() string { return tokenPrefix + strings.ToLower(rand.Text()[:10]) }

func unfit(changes []patch.Change, diff string) error {
	if len(diff) > longestDiff {
		return fmt.Errorf("the diff is over %d KiB, too long to review: propose it in parts", longestDiff>>10)
	}
	for _, c := range changes {
		switch {
		case c.After == nil:
		case strings.Contains(*c.After, hidden) && (c.Before == nil || !strings.Contains(*c.Before, hidden)):
			return fmt.Errorf("%s: %s only stands for a hidden value: write ${NAME}, or use old and new to leave that line alone", c.Path, hidden)
		case slices.ContainsFunc(strings.Split(c.Path, "/"), workspace.Litter):
			return fmt.Errorf("%s would be ignored, since editors leave files named like that: choose a plain name", c.Path)
		case strings.HasPrefix(c.Path, testsDir):
			if problems := jobtest.Check(c.Path, *c.After); problems != nil {
				return problemsError(problems)
			}
		}
	}
	return nil
}

// literal keeps a model's words from opening Markdown that would hide or restyle what follows them.
func literal(text string) string {
	return strings.NewReplacer("`", "'", "*", "∗", "~~", "～", "](", "] (").Replace(text)
}
