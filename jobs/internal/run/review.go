package run

import (
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/store"
)

// A heartbeat reviews its checklist once whenever that, or what it can check with, has
// changed: the model is asked to tell the owner which lines it has no way to check.

// checklistDigest stands for a heartbeat's checklist, sources, tools and skills.
func (r *Run) checklistDigest() string {
	var sources []string
	for _, s := range r.Job.Sources {
		sources = append(sources, s.Name+" "+string(s.Spec.Kind))
	}
	return reuse.Fingerprint(r.Job.Checklist, sources, r.Job.Spec.Payload.Tools, r.Job.Spec.Payload.Skills)
}

// lastReviewed returns the digest at the latest review.
func (r *Run) lastReviewed() string {
	if r.past.progress.Reviewed == store.AnyChecklist {
		return r.checklistDigest()
	}
	return r.past.progress.Reviewed
}

func (r *Run) owesReview(work assignment) bool {
	return work.own && r.Job.Checklist != "" && r.lastReviewed() != r.checklistDigest()
}

// reviewedAfter returns the digest to store. A beat that did not get through its checklist leaves the review for the next.
func (r *Run) reviewedAfter(result Result) string {
	switch {
	case r.Job.Spec.Payload.Kind != manifest.Heartbeat:
		return ""
	case result.handlesNews():
		return r.checklistDigest()
	}
	return r.lastReviewed()
}
