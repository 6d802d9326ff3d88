package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// jobResult is what another job posted, or would have posted if it had a place to.
type jobResult struct {
	id   string
	Job  string    `expr:"job" json:"job"`
	Text string    `expr:"text" json:"text"`
	Time time.Time `expr:"time" json:"time,omitzero"`
}

type resultsConfig struct {
	Jobs []string `toml:"jobs" rule:"required" example:"a list" doc:"The ids of the jobs whose posts are read."`
	lookBack
}

func resultsKind() kind {
	return kind{name: "results", config: resultsConfig{}, item: reflect.TypeFor[jobResult](), guarded: true}
}

func (c resultsConfig) access() Access {
	return Access{Reads: message.New("power.results", "jobs", post.InlineList(c.Jobs)), Jobs: c.Jobs}
}

func (c resultsConfig) check(complain complaint) {
	if len(c.Jobs) == 0 {
		complain("jobs", `jobs is empty: name the jobs to read, like jobs = ["news", "prices"]`)
	}
	c.lookBack.check(complain)
}

func (c resultsConfig) read(ctx context.Context, r request) (Look, error) {
	if err := r.checkQuotedChannels(ctx); err != nil {
		return Look{}, err
	}
	from := c.startOfDigest(r)
	peers := r.Links.Jobs(c.Jobs)
	var runs []store.Run
	var unread time.Time
	err := r.DB.Read(ctx, func(db *store.Reader) {
		unread = firstUnfinished(db, peers, r.Now) // This comes first, since a run may finish between the two.
		runs = resultsOf(db, peers, from)
	})
	if err != nil {
		return Look{}, err
	}
	fitting := r.fitting(runs)
	if fitting < len(runs) {
		unread = earlier(unread, runs[fitting].StartedAt)
	}
	results := make([]jobResult, fitting)
	for i, run := range runs[:fitting] {
		results[i] = jobResult{id: resultID(run), Job: run.Job, Text: run.Text, Time: inZone(run.StartedAt, r.Now)}
	}
	look, err := itemsOf(results, func(result jobResult) string { return result.id })
	look.Memo.Unread = unread.UTC().Truncate(time.Millisecond) // The store's times are no finer.
	return look, err
}

// checkQuotedChannels fails if the results may quote a private channel that this job must not tell of.
func (r request) checkQuotedChannels(ctx context.Context) error {
	refusals := r.Links.MustBePublic()
	for _, channel := range slices.Sorted(maps.Keys(refusals)) {
		history, err := r.history(ctx, channel, r.Now)
		if err != nil {
			return err
		}
		if !history.Public {
			return refusals[channel]
		}
	}
	return nil
}

// firstUnfinished returns when the earliest run began that may yet have a result, or now.
func firstUnfinished(db *store.Reader, peers []Peer, now time.Time) time.Time {
	unfinished := slices.DeleteFunc(db.QueuedEvents(), func(event store.Run) bool {
		return !slices.ContainsFunc(peers, func(peer Peer) bool { return peer.ID == event.Job })
	})
	for _, peer := range peers {
		unfinished = append(unfinished, db.WaitingRuns(peer.ID)...)
	}
	first := now
	for _, run := range unfinished {
		if !run.StartedAt.IsZero() {
			first = earlier(first, run.StartedAt)
		}
	}
	return first
}

// resultsOf returns the jobs' results, oldest first. A heartbeat's post is also on the
// record of each event that it took up, and only the latest of those records is kept.
func resultsOf(db *store.Reader, peers []Peer, from time.Time) []store.Run {
	var runs []store.Run
	queues := map[string]bool{}
	for _, peer := range peers {
		queues[peer.ID] = peer.Queues
		for _, run := range db.Results(peer.ID, from, math.MaxInt32) {
			if peer.Withholds == nil || !peer.Withholds(run.Run) {
				runs = append(runs, run)
			}
		}
	}
	slices.SortFunc(runs, func(a, b store.Run) int { return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID)) })
	type posting struct {
		post int64
		text string
	}
	latest := map[posting]int64{}
	for _, run := range runs {
		latest[posting{run.Post, run.Text}] = run.ID
	}
	return slices.DeleteFunc(runs, func(run store.Run) bool { return queues[run.Job] && latest[posting{run.Post, run.Text}] != run.ID })
}

// fitting returns how many of the runs to give, so that the new ones among them all have room to wait.
func (r request) fitting(runs []store.Run) int {
	known := r.state.known()
	room := maxWaiting - len(r.state.Waiting)
	for i, run := range runs {
		if run.StartedAt.Before(r.state.Memo.Unread) || known[digest(resultID(run))] {
			continue
		}
		if room <= 0 && r.state.Listed {
			return i
		}
		room--
	}
	return len(runs)
}

// resultID survives a rename of the job.
func resultID(run store.Run) string { return fmt.Sprintf("%d %d", run.ID, run.StartedAt.UnixMilli()) }
