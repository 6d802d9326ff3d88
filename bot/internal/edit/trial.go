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

// maxSightings is how many first looks share a line of a card.
const maxSightings = 3

// sourceID names one source of one job.
type sourceID struct {
	Job    string `json:"job"`
	Source string `json:"source"`
}

// sighting is what one source of a job gave.
type sighting struct {
	jobs.LookSummary
	job *workspace.Job
}

func (s sighting) id() sourceID { return sourceID{s.job.ID, s.Name} }

func (s sighting) words() message.Message {
	switch {
	case !s.OK:
		return message.New("proposal.sawFailure", "job", post.Inline(s.job.ID), "source", post.Inline(s.Name), "error", s.Err)
	case s.Glimpse == "":
		return message.New("proposal.sawNothing", "job", post.Inline(s.job.ID), "source", post.Inline(s.Name))
	default:
		return message.New("proposal.saw", "job", post.Inline(s.job.ID), "source", post.Inline(s.Name), "text", post.Inline(s.Glimpse))
	}
}

func sourcesOf(seen []sighting) (ids []sourceID) {
	for _, s := range seen {
		ids = append(ids, s.id())
	}
	return ids
}

// sightingWords puts the first few on one line, failures first, and returns the others apart.
func sightingWords(seen []sighting) (first message.Message, others []message.Message) {
	var failed, worked []message.Message
	for _, s := range seen {
		if s.OK {
			worked = append(worked, s.words())
		} else {
			failed = append(failed, s.words())
		}
	}
	all := slices.Concat(failed, worked)
	cut := min(len(all), maxSightings)
	return message.Clauses(all[:cut]...), all[cut:]
}

func failures(seen []sighting) []sighting {
	return slices.DeleteFunc(slices.Clone(seen), func(s sighting) bool { return s.OK })
}

// forModel lists sightings in English. It is outside text.
func forModel(seen []sighting) string {
	lines := make([]string, len(seen))
	for i, s := range seen {
		lines[i] = strings.TrimSpace(fmt.Sprintf("%s, source %s: %s %s", s.job.ID, s.Name, s.Summary, s.Sample))
	}
	return strings.Join(lines, "\n")
}

// readEach reads for each job, and returns the sightings in the jobs' order.
func readEach(all []*workspace.Job, read func(*workspace.Job) ([]jobs.LookSummary, error)) ([]sighting, error) {
	byJob := make([][]sighting, len(all))
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for i, job := range all {
		reads.Go(func() error {
			summaries, err := read(job)
			for _, s := range summaries {
				byJob[i] = append(byJob[i], sighting{s, job})
			}
			return err
		})
	}
	err := reads.Wait()
	return slices.Concat(byJob...), err
}

// try reads the new sources that the turn's fetch tool could read. A worker's are left out, since this machine sees another network.
func (t transition) try(ctx context.Context, turn jobs.OwnerTurn) ([]sighting, error) {
	return readEach(t.touched(), func(job *workspace.Job) ([]jobs.LookSummary, error) {
		names := t.newSources(job)
		if names == nil || job.Spec.RunsOn != "" {
			return nil, nil
		}
		return turn.Try(ctx, t.after, job, names)
	})
}

// quoteFor gives sightings to the model as outside text. With none, the turn has read nothing, and stays as it was.
func quoteFor(turn jobs.OwnerTurn, seen []sighting) string {
	if len(seen) == 0 {
		return ""
	}
	var written strings.Builder
	for _, s := range seen {
		fmt.Fprintln(&written, s.job.ID, s.Name, s.job.Spec.Sources[s.Name])
	}
	return turn.Quote(forModel(seen), written.String())
}
