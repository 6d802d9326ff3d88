package workspace

import (
	"slices"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source"
)

// OnWorker reports whether one of the job's sources is read by a worker.
func (j *Job) OnWorker(s *source.Source) bool { return j.Spec.RunsOn != "" && s.Portable() }

// NeedsWorker reports whether a run of the job has anything for a worker to do.
func (j *Job) NeedsWorker() bool {
	return j.Spec.RunsOn != "" && j.Spec.Payload.Kind == manifest.Command || slices.ContainsFunc(j.Sources, j.OnWorker)
}

// LeaderSecrets returns Secrets, less those that only the job's workers need.
func (j *Job) LeaderSecrets() []string {
	onLeader := *j
	onLeader.Sources = slices.DeleteFunc(slices.Clone(j.Sources), j.OnWorker)
	if j.Spec.RunsOn != "" {
		onLeader.Spec.Payload.Env = nil
	}
	return onLeader.Secrets()
}
