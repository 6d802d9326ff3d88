package workspace

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// MayTellOf returns nil if a job may read a private channel, and otherwise a fault that says what to do.
// What was said there may reach only that channel and the job's owner, also by way of other jobs, unless one has sharePrivate.
// name is the channel as the manifest writes it, and id is Slack's id of it.
func (s *Snapshot) MayTellOf(job *Job, name, id string) error {
	return s.mayPassOn(job, job, name, id)
}

// mayPassOn is MayTellOf for the jobs from first on, which has learnt what the reader read.
func (s *Snapshot) mayPassOn(reader, first *Job, name, id string) error {
	outside := func(place string) bool {
		return !samePlace(place, name) && !samePlace(place, id) && !samePlace(place, reader.Owner)
	}
	for _, teller := range s.bound(first, reader.Owner) {
		posts := teller.Spec.Delivery.Mode != manifest.DeliverNone
		if teller.Owner != reader.Owner || posts && slices.ContainsFunc(teller.places(), outside) {
			return privateChannelFault(reader, teller, name)
		}
	}
	return nil
}

// bound returns first and the jobs that come to know what it does, as far as they must keep that
// private: a job of this owner that has sharePrivate is left out, with those that learn only from it.
func (s *Snapshot) bound(first *Job, owner string) (jobs []*Job) {
	seen := map[string]bool{}
	for queue := []*Job{first}; len(queue) > 0; queue = queue[1:] {
		job := queue[0]
		if seen[job.ID] || job.Owner == owner && job.Spec.Delivery.SharePrivate {
			continue
		}
		seen[job.ID] = true
		jobs = append(jobs, job)
		queue = append(queue, s.heirsOf(job)...)
	}
	return jobs
}

// channels returns the channels that the job reads or listens to.
func (j *Job) channels() (names []string) {
	if j.Spec.OnMessage != "" {
		names = append(names, j.Spec.OnMessage)
	}
	for _, s := range j.Sources {
		if s.Channel != "" {
			names = append(names, s.Channel)
		}
	}
	return names
}

func privateChannelFault(reader, teller *Job, channel string) error {
	if teller.ID == reader.ID {
		return fault.New(
			message.New("teams.privateChannel", "channel", channel),
			message.New("teams.privateChannelCure", "channel", channel, "path", reader.Path))
	}
	return fault.New(
		message.New("teams.privateChannelPassedOn", "channel", channel, "job", teller.ID, "reader", reader.ID),
		message.New("teams.privateChannelPassedOnCure", "channel", channel, "job", teller.ID, "path", reader.Path))
}

// samePlace reports whether two places in Slack are written alike. It cannot tell that a name and an id mean one channel.
func samePlace(a, b string) bool {
	bare := func(place string) string { return strings.TrimPrefix(post.UserOf(place), "channel:") }
	return strings.EqualFold(bare(a), bare(b))
}

// heirsOf returns the enabled jobs that come to know what this one does.
func (s *Snapshot) heirsOf(job *Job) []*Job {
	heirs := slices.Clone(s.followers[job.ID])
	for _, digest := range s.digests[job.ID] {
		if digest.Spec.Enabled && !s.withheld[reading{digest.ID, job.ID}] {
			heirs = append(heirs, s.Job(digest.ID))
		}
	}
	if beat := s.beats[job.Owner]; beat != nil && job.Spec.WakeMode == manifest.WakeNextHeartbeat {
		heirs = append(heirs, beat)
	}
	if _, named := job.Spec.SessionTarget.Name(); named {
		for _, other := range s.Jobs {
			if other.Spec.Enabled && other.Owner == job.Owner && other.Spec.SessionTarget == job.Spec.SessionTarget {
				heirs = append(heirs, other)
			}
		}
	}
	return heirs
}
