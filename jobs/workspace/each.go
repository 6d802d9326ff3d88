package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

// ManifestPath returns the path of the manifest that makes the job, or the jobs, of this id.
func ManifestPath(id string) string {
	file, _, _ := strings.Cut(id, "/")
	return ManifestsDir + "/" + file + ".toml"
}

// instance returns the name of the job's [each.<name>], or "".
func (j *Job) instance() string {
	_, name, _ := strings.Cut(j.ID, "/")
	return name
}

// OwnInputs is Inputs, less what the manifest says of its other jobs. It is only for comparing.
func (j *Job) OwnInputs() map[string]string {
	if j.digest == "" {
		return j.Inputs
	}
	inputs := map[string]string{j.Path: j.digest, SettingsPath: j.Inputs[SettingsPath]}
	if j.Spec.Payload.File != "" {
		inputs[j.PromptPath()] = j.Inputs[j.PromptPath()]
	}
	return inputs
}

// named returns the job with exactly this id, or else the jobs of the manifest with this id.
func (s *Snapshot) named(id string) []*Job {
	if job := s.Job(id); job != nil {
		return []*Job{job}
	}
	start, _ := s.find(id + "/")
	end := start
	for end < len(s.Jobs) && strings.HasPrefix(s.Jobs[end].ID, id+"/") {
		end++
	}
	return slices.Clone(s.Jobs[start:end])
}

// mergeProblems tells of each faulty line once, in the words of the first instance that fails on it.
// A problem that is not the same for all instances names that one, and counts the others.
func mergeProblems(instances []manifest.Instance) []manifest.Problem {
	type place struct {
		path string
		line int
	}
	failing := map[place][]string{}
	sharing := map[manifest.Problem]int{}
	for _, instance := range instances {
		for _, p := range slices.Compact(slices.Clone(instance.Problems)) {
			sharing[p]++
			at := place{p.Path, p.Line}
			failing[at] = slices.Compact(append(failing[at], instance.Name))
		}
	}
	var merged []manifest.Problem
	for _, instance := range instances {
		for _, p := range instance.Problems {
			names := failing[place{p.Path, p.Line}]
			switch {
			case names[0] != instance.Name:
				continue
			case sharing[p] >= len(instances):
			case len(names) > 1:
				p.Message = fmt.Sprintf("for each.%s and %d more: %s", instance.Name, len(names)-1, p.Message)
			default:
				p.Message = fmt.Sprintf("for each.%s: %s", instance.Name, p.Message)
			}
			merged = append(merged, p)
		}
	}
	return merged
}
