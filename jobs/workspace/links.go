package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

// linkOrFallBack checks the rules between jobs. A manifest whose edit breaks one keeps its last good version.
func (s *Snapshot) linkOrFallBack(past Past) {
	unlinked := slices.Clone(s.Jobs)
	before := len(s.Problems)
	s.link()
	faulty := map[string]*Job{}
	for i, job := range unlinked {
		if s.Jobs[i] != job && !job.Stale {
			faulty[job.Path] = job
		}
	}
	fellBack := false
	for path, job := range faulty {
		inputs := past.lastGood(path)
		if inputs[path] == job.Inputs[path] {
			continue
		}
		if stale := s.staleJobs(path, inputs); len(stale) > 0 {
			s.compiled[path] = stale
			fellBack = true
		}
	}
	if fellBack {
		// The problems to tell are those of the files as they are.
		found := slices.Clone(s.Problems[before:])
		s.listJobs()
		s.link()
		s.Problems = append(s.Problems[:before], found...)
	}
}

// link has a job that breaks a rule run on without that link, since the fault may lie in the other job's file.
func (s *Snapshot) link() {
	s.beats, s.followers = map[string]*Job{}, map[string][]*Job{}
	for _, job := range s.Jobs {
		if job.Spec.Payload.Kind != manifest.Heartbeat || !job.Scheduled() {
			continue
		}
		beat := s.beats[job.Owner]
		if beat == nil || beat.Spec.SessionTarget != manifest.Main && job.Spec.SessionTarget == manifest.Main {
			s.beats[job.Owner] = job
		}
	}
	s.checkWakeModes()
	s.checkAfter()
	s.checkResults()
	s.checkSharedKnowledge()
	for _, job := range s.Jobs {
		if job.Spec.After != "" && job.Spec.Enabled {
			s.followers[job.Spec.After] = append(s.followers[job.Spec.After], job)
		}
	}
	s.followChannels()
	s.checkActions()
}

// cut reports a problem with a job's key, and puts in its place a copy with that key changed.
func (s *Snapshot) cut(job *Job, key, message string, change func(*manifest.Job)) {
	problem := job.problem(key, message)
	sameLine := func(p manifest.Problem) bool { return p.Path == problem.Path && p.Line == problem.Line }
	if job.instance() == "" || !slices.ContainsFunc(s.Problems, sameLine) { // One instance speaks for the rest.
		s.Problems = append(s.Problems, problem)
	}
	place, _ := s.find(job.ID)
	without := *s.Jobs[place]
	change(&without.Spec)
	if s.beats[job.Owner] == s.Jobs[place] {
		s.beats[job.Owner] = &without
	}
	s.Jobs[place] = &without
}

func (s *Snapshot) checkWakeModes() {
	atOnce := func(j *manifest.Job) { j.WakeMode = manifest.WakeNow }
	for _, job := range s.Jobs {
		beat := s.beats[job.Owner]
		switch {
		case !job.Spec.Enabled || job.Spec.WakeMode != manifest.WakeNextHeartbeat:
		case beat == nil:
			s.cut(job, "wakeMode", `wakeMode is "next-heartbeat", but no heartbeat is enabled to take the event up: write wakeMode = "now", or enable a heartbeat with a schedule`, atOnce)
		case beat.leaks() && !job.Spec.Delivery.SharePrivate:
			s.cut(job, "wakeMode", fmt.Sprintf(`wakeMode would hand this event to %s, which posts to others: write wakeMode = "now", or add sharePrivate = true under [delivery]`, beat.ID), atOnce)
		}
	}
}

func (s *Snapshot) checkAfter() {
	drop := func(j *manifest.Job) { j.After = "" }
	seenFrom, missing := map[string]string{}, map[string]string{}
	for _, start := range s.Jobs {
		var trail []string
		job := start
		for ; job != nil && seenFrom[job.ID] == ""; job = s.Job(job.Spec.After) {
			seenFrom[job.ID] = start.ID
			trail = append(trail, job.ID)
			after := job.Spec.After
			if after != "" && s.Job(after) == nil && !s.Broken(after) {
				if missing[after] == "" { // Finding a suggestion reads every id.
					missing[after] = "after: " + s.notOneJob(after).Error()
				}
				s.cut(job, "after", missing[after], drop)
			}
		}
		if job != nil && seenFrom[job.ID] == start.ID {
			cycle := trail[slices.Index(trail, job.ID):]
			for _, id := range cycle {
				s.cut(s.Job(id), "after", cycleMessage(cycle), drop)
			}
		}
	}
}

// notOneJob says why no job has this id.
func (s *Snapshot) notOneJob(id string) error {
	if instances := s.named(id); len(instances) > 0 {
		return fmt.Errorf("%q is a manifest with [each]: name one of its jobs, like %q", id, instances[0].ID)
	}
	hint := "name a file in manifests/, without .toml"
	if siblings := s.compiled[ManifestPath(id)]; siblings != nil {
		hint = fmt.Sprintf("name one of the jobs of %s, like %q", siblings[0].Path, siblings[0].ID)
	}
	return unknown("job", id, s.ids(), hint)
}

func cycleMessage(ids []string) string {
	const maxShown = 8
	shown := strings.Join(ids[:min(len(ids), maxShown)], " → ")
	if len(ids) > maxShown {
		shown += " → …"
	}
	return fmt.Sprintf("after makes a cycle (%s → %s): remove one of these links", shown, ids[0])
}

// Heartbeat returns the job that takes up an owner's queued events, or nil.
func (s *Snapshot) Heartbeat(owner string) *Job { return s.beats[owner] }

// Followers returns the enabled jobs that run after this one.
func (s *Snapshot) Followers(id string) []*Job { return s.followers[id] }

func sortProblems(problems []manifest.Problem) []manifest.Problem {
	slices.SortStableFunc(problems, func(a, b manifest.Problem) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	return slices.Compact(problems)
}
