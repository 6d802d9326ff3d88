package edit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// replaySpan is how far back a change is replayed.
	replaySpan = 7 * 24 * time.Hour
	// replayTimeout is the most that all of a change's replays take. They aim to end replayMargin sooner.
	replayTimeout, replayMargin = 10 * time.Second, time.Second
	// maxReplayedPosts is how many of a family's would-be posts are shown, and replayedWidth how many columns of each.
	maxReplayedPosts, replayedWidth = 20, 1000
)

// replayed is one job's replay, or why there is none.
type replayed struct {
	jobs.Replay
	problem message.Message
}

// replayable returns the touched jobs that are on, and have an earlier version whose history the viewer may read.
func (t transition) replayable(viewer string) []*workspace.Job {
	return slices.DeleteFunc(t.touched(), func(job *workspace.Job) bool {
		was := t.earlier(job)
		return !job.Spec.Enabled || was == nil || !mayRead(viewer, was) || !mayRead(viewer, job)
	})
}

// mayRead reports whether an owner may see what a job reads. No viewer stands for someone who has the database.
func mayRead(viewer string, job *workspace.Job) bool {
	return viewer == "" || viewer == job.Owner || job.OpenToOwners()
}

// replay shares replayTimeout between the jobs. One that cannot be replayed stops no proposal.
func (t transition) replay(ctx context.Context, engine *jobs.Engine, viewer string) map[string]replayed {
	ctx, cancel := context.WithTimeout(ctx, replayTimeout)
	defer cancel()
	end := time.Now().Add(replayTimeout - replayMargin)
	all := t.replayable(viewer)
	replays := map[string]replayed{}
	for i, job := range all {
		share := max(time.Until(end)/time.Duration(len(all)-i), time.Millisecond)
		r := t.replayOne(ctx, engine, job, jobs.ReplayOptions{Viewer: viewer, Within: share})
		if ctx.Err() != nil {
			r = replayed{problem: message.New("proposal.replayTimedOut")}
		}
		replays[job.ID] = r
	}
	return replays
}

func (t transition) replayOne(ctx context.Context, engine *jobs.Engine, job *workspace.Job, options jobs.ReplayOptions) replayed {
	underOldName := *job // Its history is renamed only once the change is applied.
	underOldName.ID = t.earlier(job).ID
	options.Since = engine.Now().Add(-replaySpan)
	r, err := engine.Replay(ctx, t.after, &underOldName, options)
	if err != nil {
		return replayed{problem: message.Of(err)}
	}
	return replayed{Replay: r}
}

// totalReplay adds up the family's replays. Its From is where the shortest of those that were shortened begins.
func (f family) totalReplay(replays map[string]replayed) (total replayed) {
	for _, job := range f.is {
		r := replays[job.ID]
		total.Runs += r.Runs
		total.PostedBefore += r.PostedBefore
		total.PostedAfter += r.PostedAfter
		total.Undecided += r.Undecided
		total.Failed += r.Failed
		total.Damaged += r.Damaged
		total.Posts = append(total.Posts, r.Posts...)
		total.Missing = append(total.Missing, r.Missing...)
		total.Spent = total.Spent.Plus(r.Spent)
		total.Problem, total.problem = cmp.Or(total.Problem, r.Problem), cmp.Or(total.problem, r.problem)
		if r.Shortened && !r.From.Before(total.From) {
			total.Shortened, total.From = true, r.From
		}
	}
	slices.SortStableFunc(total.Posts, func(a, b jobs.ReplayedPost) int { return a.At.Compare(b.At) })
	total.Missing = slices.Compact(slices.Sorted(slices.Values(total.Missing)))
	return total
}

// replayWords gives the counts on one line, with all that limits them. It is zero if there is no history.
func (f family) replayWords(found findings) message.Message {
	r := f.totalReplay(found.replays)
	switch {
	case r.Runs == 0 && !r.problem.IsZero():
		return message.New("proposal.notReplayed", "problem", r.problem)
	case r.Runs == 0:
		return message.Message{}
	}
	span := message.New("proposal.lastWeek")
	if r.Shortened {
		span = message.New("proposal.shortened", "time", message.Moment(r.From.Truncate(time.Minute), found.now))
	}
	clauses := []message.Message{message.New("proposal.postedBefore", "span", span, "count", r.PostedBefore)}
	switch {
	case r.Undecided >= r.Runs && r.Missing != nil:
		clauses = append(clauses, message.New("proposal.inputMissing", "sources", post.InlineList(r.Missing)))
	case r.Undecided > 0 && r.PostedAfter == 0:
		clauses = append(clauses, message.New("proposal.allUndecided", "count", r.Undecided))
	case r.Undecided > 0:
		clauses = append(clauses, message.New("proposal.someUndecided", "after", r.PostedAfter, "count", r.Undecided))
	default:
		clauses = append(clauses, message.New("proposal.postedAfter", "after", r.PostedAfter))
	}
	if r.Failed > 0 {
		clauses = append(clauses, message.New("proposal.wouldFail", "count", r.Failed))
	}
	if !slices.Equal(fact(timing).of(f.was), fact(timing).of(f.is)) {
		clauses = append(clauses, message.New("proposal.atOldTimes"))
	}
	if !r.problem.IsZero() {
		clauses = append(clauses, message.New("proposal.partlyReplayed", "problem", r.problem))
	}
	return message.Clauses(clauses...)
}

// replayedPosts shows what the family would have posted, and what went wrong. That is outside text.
func (f family) replayedPosts(found findings) message.Message {
	r := f.totalReplay(found.replays)
	id, _ := workspace.JobID(f.path)
	var parts []message.Message
	if len(r.Posts) > 0 {
		parts = append(parts, message.New("proposal.wouldHavePosted", "job", post.Inline(id)))
	}
	earlier := max(len(r.Posts)-maxReplayedPosts, 0)
	if earlier > 0 {
		parts = append(parts, message.New("proposal.earlierPosts", "count", earlier))
	}
	for _, p := range r.Posts[earlier:] {
		quoted := "> " + strings.ReplaceAll(shortened(strings.TrimSpace(p.Text), replayedWidth), "\n", "\n> ")
		parts = append(parts, message.Lines(message.Moment(p.At.Truncate(time.Second), found.now), message.Quote(quoted)))
	}
	if !r.Problem.IsZero() {
		parts = append(parts, message.New("proposal.replayProblem", "job", post.Inline(id), "problem", r.Problem.Message))
	}
	if r.Damaged > 0 {
		parts = append(parts, message.New("replay.damaged", "count", r.Damaged))
	}
	return paragraphs(parts...)
}

// replayButtons returns the button that pays for undecided turns, if a model could decide any.
func replayButtons(snapshot *workspace.Snapshot, token string, replays map[string]replayed) []post.Button {
	var cost record.Usage
	for _, r := range replays {
		cost = cost.Plus(r.FewTurnsCost)
	}
	if cost.Tokens() == 0 {
		return nil
	}
	price := view.Tokens(cost.Tokens())
	if cost.CostUSD != nil && cost.UnpricedTokens == 0 {
		price = view.Dollars(*cost.CostUSD)
	}
	return []post.Button{{Action: post.Replay, Label: snapshot.Say(message.New("proposal.replay", "cost", price)), Value: token}}
}

// PayReplay has the model decide the latest undecided turns of an open proposal, and posts the result in its
// thread. Only the first call for a proposal does so: any other returns the reason why not.
func (e *Editor) PayReplay(ctx context.Context, token string) (refusal message.Message, err error) {
	p, err := e.engine.Proposals().Get(ctx, token)
	switch {
	case err != nil:
		return refusal, err
	case p.Action != store.EditFiles:
		return message.New("click.closed"), nil
	case p.Status != store.Proposed:
		return whyClosed(p.Status), nil
	}
	stored, err := decodeChanges(p)
	if err != nil {
		return refusal, err
	}
	t, _, err := e.preview(stored.changes())
	if err != nil {
		return refusal, err
	}
	if taken, err := e.engine.Proposals().TakeButton(ctx, token, post.Replay); !taken {
		return message.New("editing.replayedAlready"), err
	}
	found := findings{now: e.engine.Now(), replays: map[string]replayed{}}
	for _, job := range t.replayable(p.Asker) {
		if stored.undecided(job) {
			found.replays[job.ID] = t.replayOne(ctx, e.engine, job, jobs.ReplayOptions{Viewer: p.Asker, Within: replayTimeout, Pay: jobs.FewTurns})
		}
	}
	var parts []message.Message
	for _, f := range t.families() {
		if counts := f.replayWords(found); !counts.IsZero() {
			id, _ := workspace.JobID(f.path)
			spent := view.CostWords(f.totalReplay(found.replays).Spent)
			parts = append(parts, message.Lines(message.New("proposal.paidReplay", "job", post.Inline(id), "cost", spent), counts), f.replayedPosts(found))
		}
	}
	result := cmp.Or(paragraphs(parts...), message.New("replay.none"))
	return refusal, e.engine.Proposals().ReplyToCard(context.WithoutCancel(ctx), token, t.say(result))
}
