package workspace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
)

// This file says what makes a job private, and keeps what such a job knows from reaching others.
// The rule for private Slack channels is in channel.go.

// privateInput says what the job reads that only its owner may see, or "".
func (j *Job) privateInput() string {
	switch {
	case j.Spec.SessionTarget == manifest.Main, j.readsConversation():
		return "conversation"
	case j.Spec.Memory, j.Uses("watches"):
		return "memory"
	}
	for _, tool := range j.Spec.Payload.Tools.Describe() {
		if tool.Private != "" {
			return tool.Private
		}
	}
	return ""
}

func (j *Job) readsConversation() bool {
	return slices.ContainsFunc(j.Sources, func(s *source.Source) bool { return s.Private })
}

// mayKnowPrivate reports whether the job may know what only its owner may see.
func (j *Job) mayKnowPrivate() bool {
	_, named := j.Spec.SessionTarget.Name()
	inherits := named || j.Spec.After != "" || len(j.resultSources()) > 0
	overhears := len(j.channels()) > 0 && !j.Spec.Delivery.SharePrivate // The channel may be a private one.
	return j.privateInput() != "" || overhears || inherits && !j.leaks()
}

// OpenToOwners reports whether other owners may see the job's runs: it knows nothing private, and does not post to its owner's DM.
func (j *Job) OpenToOwners() bool { return !j.mayKnowPrivate() && post.UserOf(j.Target()) != j.Owner }

// leaks reports whether what the job knows could reach others than its owner, without their consent.
func (j *Job) leaks() bool {
	return !j.Spec.Delivery.SharePrivate && j.Spec.Delivery.Mode != manifest.DeliverNone && !j.PostsToOwnerAlone()
}

// places returns everywhere that the job's posts may go.
func (j *Job) places() []string {
	places := []string{j.Target()}
	if j.Spec.Delivery.Reply {
		places = append(places, j.Spec.OnMessage)
	}
	if a := j.Spec.Alert; a != nil && a.Escalate != nil && a.Escalate.To != "" {
		places = append(places, a.Escalate.To)
	}
	return places
}

// PostsToOwnerAlone reports whether the job posts, and nowhere but in its owner's DM.
func (j *Job) PostsToOwnerAlone() bool {
	elsewhere := func(place string) bool { return post.UserOf(place) != j.Owner }
	return j.Spec.Delivery.Mode != manifest.DeliverNone && !slices.ContainsFunc(j.places(), elsewhere)
}

func (c *compiler) privacy() {
	if what := c.privateInput(); what != "" && c.leaks() {
		c.addf("delivery.to", "this job reads its owner's %s, so it posts only to them: remove delivery.to, or add sharePrivate = true under [delivery]", what)
	}
}

// checkSharedKnowledge follows what is private along `after`, into digests and through named sessions.
func (b builder) checkSharedKnowledge() {
	type session struct {
		owner string
		name  manifest.Session
	}
	var knowing []string
	heirs, sharers := map[string][]string{}, map[session][]string{}
	for _, job := range b.Jobs {
		if job.privateInput() != "" && !job.Spec.Delivery.SharePrivate {
			knowing = append(knowing, job.ID)
		}
		if job.Spec.After != "" {
			heirs[job.Spec.After] = append(heirs[job.Spec.After], job.ID)
		}
		if _, named := job.Spec.SessionTarget.Name(); named {
			key := session{job.Owner, job.Spec.SessionTarget}
			sharers[key] = append(sharers[key], job.ID)
		}
	}
	for b.knowledge = map[string]record.Privacy{}; len(knowing) > 0; knowing = knowing[1:] {
		from := b.Job(knowing[0])
		if b.knowledge[from.ID] != record.Public {
			continue
		}
		b.knowledge[from.ID] = record.Personal
		// pass reports whether the job of this id may learn what from knows, and cuts its link if not.
		pass := func(key, id string, change func(*manifest.Job)) bool {
			to := b.Job(id)
			switch {
			case to.Spec.Delivery.SharePrivate && to.Owner == from.Owner:
			case to.leaks() || to.Owner != from.Owner:
				b.cut(to, key, fmt.Sprintf("%s would pass what %s knows of its owner on to others: post to that owner, or add sharePrivate = true under [delivery] in %s", key, from.ID, from.Path), change)
				return false
			default:
				knowing = append(knowing, id)
			}
			return true
		}
		beat := b.beats[from.Owner]
		if beat != nil && from.Spec.WakeMode == manifest.WakeNextHeartbeat && !beat.Spec.Delivery.SharePrivate {
			knowing = append(knowing, beat.ID)
		}
		key := session{from.Owner, from.Spec.SessionTarget}
		for _, id := range heirs[from.ID] {
			pass("after", id, func(j *manifest.Job) { j.After = "" })
		}
		for _, id := range sharers[key] {
			pass("sessionTarget", id, func(j *manifest.Job) { j.SessionTarget = manifest.Isolated })
		}
		for _, digest := range b.digests[from.ID] {
			b.withheld[reading{digest.ID, from.ID}] = !pass(keyThatNames(digest, from), digest.ID, leaveAsIs)
		}
		delete(sharers, key)
	}
}

// followChannels notes the jobs that may quote a private channel.
func (b builder) followChannels() {
	for _, reader := range b.Jobs {
		if len(reader.channels()) == 0 {
			continue
		}
		for _, job := range b.bound(reader, reader.Owner) {
			b.knowledge[job.ID] = cmp.Or(b.knowledge[job.ID], record.Overheard)
		}
	}
}

// PrivacyOf returns the privacy of a run that the job starts now.
func (s *Snapshot) PrivacyOf(job *Job) record.Privacy {
	switch {
	case job.Spec.Payload.Kind.UsesModel() && s.User() != "" && s.ReachesOwnersAlone(job):
		return record.Personal
	case s.knowledge[job.ID] != record.Public:
		return s.knowledge[job.ID]
	case job.mayKnowPrivate() || samePlace(job.Target(), job.Owner):
		return record.Unshared
	}
	return record.Public
}

// KnowsPrivate reports whether the job knows what only its owner may see, by itself or from other jobs.
func (s *Snapshot) KnowsPrivate(job *Job) bool { return s.knowledge[job.ID] == record.Personal }

// ReachesOwnersAlone reports whether nothing that the job says can go anywhere but to an owner's DM, also by way of other jobs.
func (s *Snapshot) ReachesOwnersAlone(job *Job) bool {
	elsewhere := func(place string) bool { return !s.Settings.IsOwner(post.UserOf(place)) }
	seen := map[string]bool{}
	for queue := []*Job{job}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if seen[next.ID] {
			continue
		}
		seen[next.ID] = true
		if next.Spec.Delivery.Mode != manifest.DeliverNone && slices.ContainsFunc(next.places(), elsewhere) {
			return false
		}
		queue = slices.Concat(queue, s.heirsOf(next), s.pressedFrom[next.ID])
	}
	return true
}

// mayDigest reports whether a digest may read an earlier result of a job, whose manifest may have changed since.
func (s *Snapshot) mayDigest(digest, job *Job, result record.Run) bool {
	switch result.Privacy {
	case record.Public, record.Unshared:
		return true
	case s.PrivacyOf(job), s.knowledge[job.ID]:
		if result.Owner == job.Owner { // The rules between today's jobs have allowed it.
			return true
		}
	}
	return digest.Owner == result.Owner && (digest.Spec.Delivery.SharePrivate || s.ReachesOwnersAlone(digest))
}
