package edit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/jobtest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

const (
	// longestDiff is as much as a person can be asked to read before a click.
	longestDiff = 64 << 10
	// summaryWidth is how many columns a summary may take.
	summaryWidth = 200
)

// request is a change that the model asks for.
type request struct {
	summary string
	changes []patch.Change
	// anyway proposes it even if a source or a model fails.
	anyway bool
	// undoes is the proposal that it reverts, or 0.
	undoes int64
}

// storedChange is a change as its proposal holds it.
type storedChange struct {
	patch.Change
	// Tried are the sources that were read for the proposal, of the jobs in this file.
	Tried []sourceID `json:"tried,omitempty"`
	// Undecided are the jobs in this file whose replay a model could take further, at the cost that the button names.
	Undecided []string `json:"undecided,omitempty"`
}

type storedChanges []storedChange

func encodeChanges(t transition, found findings) (json.RawMessage, error) {
	stored := make(storedChanges, len(t.changes))
	for i, change := range t.changes {
		stored[i].Change = change
	}
	// A job that is touched through another file is noted with the first.
	entryOf := func(job *workspace.Job) *storedChange {
		return &stored[max(slices.Index(patch.Paths(t.changes), job.Path), 0)]
	}
	for _, s := range found.seen {
		entryOf(s.job).Tried = append(entryOf(s.job).Tried, s.id())
	}
	for _, job := range t.touched() {
		if found.replays[job.ID].FewTurnsCost.Tokens() > 0 {
			entryOf(job).Undecided = append(entryOf(job).Undecided, job.ID)
		}
	}
	return json.Marshal(stored)
}

func decodeChanges(p store.Approval) (stored storedChanges, err error) {
	err = json.Unmarshal(p.Changes, &stored)
	return stored, err
}

func (all storedChanges) changes() (changes []patch.Change) {
	for _, each := range all {
		changes = append(changes, each.Change)
	}
	return changes
}

func (all storedChanges) tried() (tried []sourceID) {
	for _, each := range all {
		tried = append(tried, each.Tried...)
	}
	return tried
}

func (all storedChanges) undecided(job *workspace.Job) bool {
	return slices.ContainsFunc(all, func(each storedChange) bool { return slices.Contains(each.Undecided, job.ID) })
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
	if err := checkNoSecret(r.changes, t.before, t.after); err != nil {
		return prompts.Phrase("holdsSecret", err), nil
	}
	if err := errors.Join(problemsError(problems), unfit(r.changes)); err != nil {
		return prompts.Phrase("notProposed", err), nil
	}
	seen, err := t.try(ctx, turn)
	if err != nil {
		return "", err
	}
	if failed := failures(seen); len(failed) > 0 && !r.anyway {
		return prompts.Phrase("sourceFailed", quoteFor(turn, failed)), nil
	}
	models := t.tryModels(ctx, e.engine)
	if err := modelFailures(models); err != nil && !r.anyway {
		return prompts.Phrase("modelFailed", err), nil
	}
	found, err := t.consult(ctx, e.engine, turn.Owner)
	if err != nil {
		return "", err
	}
	found.seen, found.models, found.unset, found.handEdits = seen, models, t.missingSecrets(), e.handEdits(ctx, r.changes)
	older, err := e.openFor(ctx, r.changes)
	if err != nil {
		return "", err
	}
	if err := e.show(ctx, turn, r, t, found, older); err != nil {
		return "", err
	}
	return t.answer(turn, found, older), nil
}

// openFor returns the open proposals that change any of the same files.
func (e *Editor) openFor(ctx context.Context, changes []patch.Change) ([]store.Approval, error) {
	open, err := e.engine.Proposals().List(ctx, store.Proposed)
	paths := patch.Paths(changes)
	return slices.DeleteFunc(open, func(p store.Approval) bool {
		stored, _ := decodeChanges(p) // One that cannot be read cannot be applied either.
		return !slices.ContainsFunc(stored, func(c storedChange) bool { return slices.Contains(paths, c.Path) })
	}), err
}

// show stores the proposal in place of the older ones, and posts its card and its thread.
func (e *Editor) show(ctx context.Context, turn jobs.OwnerTurn, r request, t transition, found findings, older []store.Approval) error {
	stored, err := encodeChanges(t, found)
	if err != nil {
		return err
	}
	if err := turn.BeforeEffect(ctx); err != nil {
		return err
	}
	summary := cmp.Or(message.Quote(plain.Line(r.summary)), message.New("proposal.untitled", "paths", strings.Join(patch.Paths(r.changes), ", ")))
	p := store.Approval{
		Token: store.NewToken(), Asker: turn.Owner, Summary: shortened(t.say(summary), summaryWidth),
		Changes: stored, Status: store.Proposed, Undoes: r.undoes,
	}
	card := t.card(p, found)
	card.Channel, card.Thread = turn.Channel, turn.Thread
	card.Withdraws, card.Withdrawal = older, t.say(message.New("editing.withdrawn"))
	_, err = e.engine.Proposals().Add(ctx, p, card)
	return err
}

// card lays a proposal out. The diff is the last message of its thread.
func (t transition) card(p store.Approval, found findings) jobs.Card {
	room := cardLines - 1
	if len(t.unread(p.Asker, sourcesOf(found.seen))) > 0 {
		room-- // What they give is added after approval.
	}
	shown, rest := t.describe(found).split(room)
	thread := []message.Message{rest}
	for _, f := range t.families() {
		thread = append(thread, f.replayedPosts(found))
	}
	thread = append(thread, message.New("proposal.diff", "diff", post.Code("diff", patch.Diff(t.changes))))
	card := jobs.Card{
		Text: t.say(message.Lines(message.New("proposal.title", "summary", literal(p.Summary)), shown)),
		Buttons: slices.Concat([]post.Button{
			{Action: post.Approve, Label: t.say(message.New("proposal.approve")), Value: p.Token},
			{Action: post.Reject, Label: t.say(message.New("proposal.reject")), Value: p.Token},
		}, replayButtons(t.before, p.Token, found.replays), SecretButtons(t.before, found.unset)),
	}
	for _, reply := range distinct(thread) {
		card.Replies = append(card.Replies, t.say(reply))
	}
	return card
}

// answer tells the model what the owner sees. What was read is set apart from that, as outside text.
func (t transition) answer(turn jobs.OwnerTurn, found findings, withdrawn []store.Approval) string {
	seen := found.seen
	found.seen = nil
	answer := prompts.Phrase("proposed", t.after.Env.Redact(t.describe(found).whole().String()))
	for _, p := range withdrawn {
		answer += "\n" + prompts.Phrase("withdrew", p.Summary)
	}
	if t.writesOutToken() {
		answer += "\n" + prompts.Phrase("useSecret")
	}
	return strings.TrimSpace(answer + "\n" + quoteFor(turn, seen))
}

func unfit(changes []patch.Change) error {
	if len(patch.Diff(changes)) > longestDiff {
		return fmt.Errorf("the diff is over %d KiB, too long to review: propose it in parts", longestDiff>>10)
	}
	for _, c := range changes {
		switch {
		case c.After == nil:
		case slices.ContainsFunc(strings.Split(c.Path, "/"), workspace.Litter):
			return fmt.Errorf("%s would be ignored, since editors leave files named like that: choose a plain name", c.Path)
		case holdsCases(c.Path):
			if problems := jobtest.Check(c.Path, *c.After); problems != nil {
				return problemsError(problems)
			}
		}
	}
	return nil
}
