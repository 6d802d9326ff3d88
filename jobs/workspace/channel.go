package workspace

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
)

// MayTellOf returns nil if a job may read a private channel, and otherwise a fault with the cure.
// What was said there may reach only that channel and the job's owner, also by way of other jobs, unless one has sharePrivate.
// name is the channel as the manifest writes it, and id is Slack's id of it.
func (s *Snapshot) MayTellOf(job *Job, name, id string) error {
	outside := func(place string) bool {
		return !samePlace(place, name) && !samePlace(place, id) && !samePlace(place, job.Owner)
	}
	seen := map[string]bool{job.ID: true}
	for knowing := []*Job{job}; len(knowing) > 0; knowing = knowing[1:] {
		teller := knowing[0]
		sameOwner := teller.Owner == job.Owner
		if sameOwner && teller.Spec.Delivery.SharePrivate {
			continue
		}
		posts := teller.Spec.Delivery.Mode != manifest.DeliverNone
		if !sameOwner || posts && slices.ContainsFunc(teller.places(), outside) {
			return privateChannelFault(job, teller, name)
		}
		for _, heir := range s.heirsOf(teller) {
			if !seen[heir.ID] {
				seen[heir.ID] = true
				knowing = append(knowing, heir)
			}
		}
	}
	return nil
}

func privateChannelFault(reader, teller *Job, channel string) error {
	if teller == reader {
		return fault.New(
			message.New("teams.privateChannel", "channel", channel),
			message.New("teams.privateChannelCure", "channel", channel, "path", reader.Path))
	}
	return fault.New(
		message.New("teams.privateChannelPassedOn", "channel", channel, "job", teller.ID),
		message.New("teams.privateChannelPassedOnCure", "channel", channel, "job", teller.ID, "path", reader.Path))
}

// samePlace reports whether two places in Slack are written alike. It cannot tell that a name and an id mean one channel.
func samePlace(a, b string) bool {
	bare := func(place string) string { return strings.TrimPrefix(strings.TrimPrefix(place, "user:"), "channel:") }
	return strings.EqualFold(bare(a), bare(b))
}

// heirsOf returns the enabled jobs that come to know what this one does.
func (s *Snapshot) heirsOf(job *Job) []*Job {
	heirs := slices.Clone(s.followers[job.ID])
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
