package edit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/workspace"
)

// readsAtOnce is how many jobs' sources are read at the same time.
const readsAtOnce = 8

// maxTrialLooks is how many first looks share a line of a card.
const maxTrialLooks = 3

// sourceID names one source of one job.
type sourceID struct {
	Job    string `json:"job"`
	Source string `json:"source"`
}

// trialLook is what one source of a job gave.
type trialLook struct {
	jobs.LookSummary
	job *workspace.Job
}

func (s trialLook) id() sourceID { return sourceID{s.job.ID, s.Name} }

func (s trialLook) words() message.Message {
	switch {
	case !s.OK:
		return message.New("proposal.sawFailure", "job", post.Inline(s.job.ID), "source", post.Inline(s.Name), "error", s.Err)
	case s.Glimpse == "":
		return message.New("proposal.sawNothing", "job", post.Inline(s.job.ID), "source", post.Inline(s.Name))
	default:
		return message.New("proposal.saw", "job", post.Inline(s.job.ID), "source", post.Inline(s.Name), "text", post.Inline(s.Glimpse))
	}
}

func sourcesOf(seen []trialLook) (ids []sourceID) {
	for _, s := range seen {
		ids = append(ids, s.id())
	}
	return ids
}

// trialWords puts the first few on one line, failures first, and returns the others apart.
func trialWords(seen []trialLook) (first message.Message, others []message.Message) {
	var failed, worked []message.Message
	for _, s := range seen {
		if s.OK {
			worked = append(worked, s.words())
		} else {
			failed = append(failed, s.words())
		}
	}
	all := slices.Concat(failed, worked)
	cut := min(len(all), maxTrialLooks)
	return message.Clauses(all[:cut]...), all[cut:]
}

func failures(seen []trialLook) []trialLook {
	return slices.DeleteFunc(slices.Clone(seen), func(s trialLook) bool { return s.OK })
}

// forModel lists the looks in English. It is outside text.
func forModel(seen []trialLook) string {
	lines := make([]string, len(seen))
	for i, s := range seen {
		lines[i] = strings.TrimSpace(fmt.Sprintf("%s, source %s: %s %s", s.job.ID, s.Name, s.Summary, s.Sample))
	}
	return strings.Join(lines, "\n")
}

// readEach reads for each job, and returns the looks in the jobs' order.
func readEach(all []*workspace.Job, read func(*workspace.Job) ([]jobs.LookSummary, error)) ([]trialLook, error) {
	byJob := make([][]trialLook, len(all))
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for i, job := range all {
		reads.Go(func() error {
			summaries, err := read(job)
			for _, s := range summaries {
				byJob[i] = append(byJob[i], trialLook{s, job})
			}
			return err
		})
	}
	err := reads.Wait()
	return slices.Concat(byJob...), err
}

// try reads the new sources that the turn's fetch tool could read. A worker's are left out, since this machine sees another network.
func (t transition) try(ctx context.Context, turn jobs.OwnerTurn) ([]trialLook, error) {
	return readEach(t.touched(), func(job *workspace.Job) ([]jobs.LookSummary, error) {
		names := t.newSources(job)
		if names == nil || job.Spec.RunsOn != "" {
			return nil, nil
		}
		return turn.Try(ctx, t.after, job, names)
	})
}

// quoteFor gives the looks to the model as outside text. With none, the turn has read nothing, and stays as it was.
func quoteFor(turn jobs.OwnerTurn, seen []trialLook) string {
	if len(seen) == 0 {
		return ""
	}
	var written strings.Builder
	for _, s := range seen {
		fmt.Fprintln(&written, s.job.ID, s.Name, s.job.Spec.Sources[s.Name])
	}
	return turn.Quote(forModel(seen), written.String())
}
