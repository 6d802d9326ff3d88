package edit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/jobtest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

const (
	// longestDiff is as much as a person can be asked to read before a click.
	longestDiff = 64 << 10
	// summaryWidth is how many columns a summary may take.
	summaryWidth = 200
	// hidden is what the model has seen in a secret's place.
	hidden = "[secret]"
)

// request is a change that the model asks for.
type request struct {
	summary string
	changes []patch.Change
	// anyway proposes it even if a source fails.
	anyway bool
	// undoes is the proposal that it reverts, or 0.
	undoes int64
}

// storedChange is a change as its proposal holds it.
type storedChange struct {
	patch.Change
	// Tried are the sources that were read for the proposal, of the jobs in this file.
	Tried []sourceID `json:"tried,omitempty"`
}

func encodeChanges(changes []patch.Change, seen []sighting) (json.RawMessage, error) {
	stored := make([]storedChange, len(changes))
	for i, change := range changes {
		stored[i].Change = change
		for _, s := range seen {
			if s.job.Path == change.Path {
				stored[i].Tried = append(stored[i].Tried, s.id())
			}
		}
	}
	return json.Marshal(stored)
}

func decodeChanges(p store.Approval) (changes []patch.Change, tried []sourceID, err error) {
	var stored []storedChange
	err = json.Unmarshal(p.Changes, &stored)
	for _, each := range stored {
		changes = append(changes, each.Change)
		tried = append(tried, each.Tried...)
	}
	return changes, tried, err
}

// propose checks and tries the changes, and shows them to the owner. It returns what the model is told.
func (e *Editor) propose(ctx context.Context, turn jobs.OwnerTurn, r request) (string, error) {
	if err := Writable(e.dir); err != nil {
		return prompts.Phrase("readOnly", err), nil
	}
	t, problems, err := e.preview(r.changes)
	if err != nil {
		return "", err
	}
	diff := patch.Diff(r.changes)
	if err := errors.Join(problemsError(problems), unfit(r.changes, diff)); err != nil {
		return prompts.Phrase("notProposed", err), nil
	}
	seen, err := t.try(ctx, turn)
	if err != nil {
		return "", err
	}
	if failed := failures(seen); len(failed) > 0 && !r.anyway {
		return prompts.Phrase("sourceFailed", quoteFor(turn, failed)), nil
	}
	if err := e.show(ctx, turn, r, t, seen); err != nil {
		return "", err
	}
	return e.answer(ctx, turn, t, seen)
}

// show stores the proposal, and posts it with its diff in the thread.
func (e *Editor) show(ctx context.Context, turn jobs.OwnerTurn, r request, t transition, seen []sighting) error {
	account, err := e.describe(ctx, t, seen)
	if err != nil {
		return err
	}
	stored, err := encodeChanges(r.changes, seen)
	if err != nil {
		return err
	}
	if err := turn.BeforeEffect(ctx); err != nil {
		return err
	}
	// The proposal is in the language in force, but hides the secrets that only the change names.
	say := func(m message.Message) string { return t.after.Env.Redact(t.before.Say(m)) }
	summary := cmp.Or(message.Quote(oneLine(r.summary)), message.New("proposal.untitled", "paths", strings.Join(patch.Paths(r.changes), ", ")))
	p := store.Approval{
		Token: store.NewToken(), Asker: turn.Owner, Summary: runewidth.Truncate(say(summary), summaryWidth, "…"),
		Changes: stored, Status: store.Proposed, Undoes: r.undoes,
	}
	buttons := []post.Button{
		{Action: post.Approve, Label: say(message.New("proposal.approve")), Value: p.Token},
		{Action: post.Reject, Label: say(message.New("proposal.reject")), Value: p.Token},
	}
	_, err = e.engine.Propose(ctx, p,
		post.Part{
			Channel: turn.Channel, Thread: turn.Thread, Buttons: append(buttons, SecretButtons(t.before, t.missingSecrets())...),
			Text: say(paragraphs(message.New("proposal.title", "summary", literal(p.Summary)), account)),
		},
		post.Part{Text: say(message.New("proposal.diff", "diff", post.Code("diff", patch.Diff(r.changes))))},
	)
	return err
}

// answer tells the model what the owner sees. What was read is set apart from that, as outside text.
func (e *Editor) answer(ctx context.Context, turn jobs.OwnerTurn, t transition, seen []sighting) (string, error) {
	account, err := e.describe(ctx, t, nil)
	if err != nil {
		return "", err
	}
	answer := prompts.Phrase("proposed", t.after.Env.Redact(account.String()))
	if t.writesOutToken() {
		answer += "\n" + prompts.Phrase("useSecret")
	}
	return strings.TrimSpace(answer + "\n" + quoteFor(turn, seen)), nil
}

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
