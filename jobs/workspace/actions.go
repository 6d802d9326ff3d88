package workspace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
)

func actionKey(name string) string { return "actions." + name + ".job" }

// checkActions takes off each button whose job is missing, or would tell others what it may tell only its owner.
func (b builder) checkActions() {
	b.pressedFrom = map[string][]*Job{}
	for _, job := range b.Jobs {
		for _, name := range slices.Sorted(maps.Keys(job.Spec.Actions)) {
			key, id := actionKey(name), job.Spec.Actions[name].Job
			remove := func(j *manifest.Job) {
				j.Actions = maps.Clone(j.Actions)
				delete(j.Actions, name)
			}
			switch target := b.Job(id); {
			case target == nil && b.Broken(id):
			case target == nil:
				b.cut(job, key, key+": "+b.notOneJob(id).Error(), remove)
			case b.knowledge[id] != record.Public && (!job.PostsToOwnerAlone() || job.Owner != target.Owner):
				b.cut(job, key, fmt.Sprintf("%s: %s knows private things, and its result would be a reply under a post that others read: name another job, or add sharePrivate = true under [delivery] in %s", key, id, target.Path), remove)
			default:
				b.pressedFrom[id] = append(b.pressedFrom[id], job)
			}
		}
	}
}
