package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

// linkOrFallBack checks the rules between jobs. A manifest whose edit breaks one keeps its last good version.
func (b builder) linkOrFallBack() {
	unlinked := slices.Clone(b.Jobs)
	before := len(b.Problems)
	b.link()
	faulty := map[string]*Job{}
	for i, job := range unlinked {
		if b.Jobs[i] != job && !job.Stale {
			faulty[job.Path] = job
		}
	}
	fellBack := false
	for path, job := range faulty {
		inputs := b.past.lastGood(path)
		if inputs[path] == job.Inputs[path] {
			continue
		}
		if stale := b.staleJobs(path, inputs); len(stale) > 0 {
			b.compiled[path] = stale
			fellBack = true
		}
	}
	if fellBack {
		// The problems to tell are those of the files as they are.
		found := slices.Clone(b.Problems[before:])
		b.listJobs()
		b.link()
		b.Problems = append(b.Problems[:before], found...)
	}
}

// link has a job that breaks a rule run on without that link, since the fault may lie in the other job's file.
func (b builder) link() {
	b.beats, b.followers = map[string]*Job{}, map[string][]*Job{}
	for _, job := range b.Jobs {
		if job.Spec.Payload.Kind != manifest.Heartbeat || !job.Scheduled() {
			continue
		}
		beat := b.beats[job.Owner]
		if beat == nil || beat.Spec.SessionTarget != manifest.Main && job.Spec.SessionTarget == manifest.Main {
			b.beats[job.Owner] = job
		}
	}
	b.checkWakeModes()
	b.checkAfter()
	b.checkResults()
	b.checkSharedKnowledge()
	for _, job := range b.Jobs {
		if job.Spec.After != "" && job.Spec.Enabled {
			b.followers[job.Spec.After] = append(b.followers[job.Spec.After], job)
		}
	}
	b.followChannels()
	b.checkActions()
}

// cut reports a problem with a job's key, and puts in its place a copy with that key changed.
func (b builder) cut(job *Job, key, message string, change func(*manifest.Job)) {
	problem := job.problem(key, message)
	sameLine := func(p manifest.Problem) bool { return p.Path == problem.Path && p.Line == problem.Line }
	if job.instance() == "" || !slices.ContainsFunc(b.Problems, sameLine) { // One instance speaks for the rest.
		b.Problems = append(b.Problems, problem)
	}
	place, _ := b.find(job.ID)
	without := *b.Jobs[place]
	change(&without.Spec)
	if b.beats[job.Owner] == b.Jobs[place] {
		b.beats[job.Owner] = &without
	}
	b.Jobs[place] = &without
}

func (b builder) checkWakeModes() {
	atOnce := func(j *manifest.Job) { j.WakeMode = manifest.WakeNow }
	for _, job := range b.Jobs {
		beat := b.beats[job.Owner]
		switch {
		case !job.Spec.Enabled || job.Spec.WakeMode != manifest.WakeNextHeartbeat:
		case beat == nil:
			b.cut(job, "wakeMode", `wakeMode is "next-heartbeat", but no heartbeat is enabled to take the event up: write wakeMode = "now", or enable a heartbeat with a schedule`, atOnce)
		case beat.leaks() && !job.Spec.Delivery.SharePrivate:
			b.cut(job, "wakeMode", fmt.Sprintf(`wakeMode would hand this event to %s, which posts to others: write wakeMode = "now", or add sharePrivate = true under [delivery]`, beat.ID), atOnce)
		}
	}
}

func (b builder) checkAfter() {
	drop := func(j *manifest.Job) { j.After = "" }
	seenFrom, missing := map[string]string{}, map[string]string{}
	for _, start := range b.Jobs {
		var trail []string
		job := start
		for ; job != nil && seenFrom[job.ID] == ""; job = b.Job(job.Spec.After) {
			seenFrom[job.ID] = start.ID
			trail = append(trail, job.ID)
			after := job.Spec.After
			if after != "" && b.Job(after) == nil && !b.Broken(after) {
				if missing[after] == "" { // Finding a suggestion reads every id.
					missing[after] = "after: " + b.notOneJob(after).Error()
				}
				b.cut(job, "after", missing[after], drop)
			}
		}
		if job != nil && seenFrom[job.ID] == start.ID {
			cycle := trail[slices.Index(trail, job.ID):]
			for _, id := range cycle {
				b.cut(b.Job(id), "after", cycleMessage(cycle), drop)
			}
		}
	}
}

// notOneJob says why no job has this id.
func (b builder) notOneJob(id string) error {
	if instances := b.named(id); len(instances) > 0 {
		return fmt.Errorf("%q is a manifest with [each]: name one of its jobs, like %q", id, instances[0].ID)
	}
	hint := "name a file in manifests/, without .toml"
	if siblings := b.compiled[ManifestPath(id)]; siblings != nil {
		hint = fmt.Sprintf("name one of the jobs of %s, like %q", siblings[0].Path, siblings[0].ID)
	}
	return unknown("job", id, b.ids(), hint)
}

func cycleMessage(ids []string) string {
	const maxShown = 8
	shown := strings.Join(ids[:min(len(ids), maxShown)], " → ")
	if len(ids) > maxShown {
		shown += " → …"
	}
	return fmt.Sprintf("after makes a cycle (%s → %s): remove one of these links", shown, ids[0])
}
