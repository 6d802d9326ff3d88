package command

import (
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/workspace"
)

// selection is the one or more jobs that a name stands for.
type selection struct {
	jobs []*workspace.Job
	// name is the job's id or, for a family, the manifest's.
	name string
	// family says that a manifest with [each] was named, however many jobs it makes.
	family bool
}

// NamesFamily reports whether name, by which job was found, is that of its manifest with [each] and not its own.
func NamesFamily(name string, job *workspace.Job) bool {
	name = strings.TrimSuffix(strings.TrimPrefix(name, workspace.ManifestsDir+"/"), ".toml")
	return strings.Count(job.ID, "/") > strings.Count(name, "/")
}

// find returns what a name stands for. Why a file does not load is for owners alone.
func (c Caller) find(name string) (selection, error) {
	snapshot := c.Snapshot()
	jobs, err := snapshot.FindAll(name)
	if err != nil {
		jobs, _ = snapshot.FindAll(plainDashes(name))
	}
	switch {
	case len(jobs) == 0 && c.isOwner():
		return selection{}, err
	case len(jobs) == 0:
		return selection{}, message.Error("cmd.notLoaded", "name", strconv.Quote(name))
	case NamesFamily(name, jobs[0]):
		id, _ := workspace.JobID(jobs[0].Path)
		return selection{jobs: jobs, name: id, family: true}, nil
	}
	return selection{jobs: jobs, name: jobs[0].ID}, nil
}

// answer returns the answer for one job. For a family it joins those for each, and its JSON is an array of theirs.
func (s selection) answer(forJob func(*workspace.Job) (Answer, error)) (Answer, error) {
	if !s.family {
		return forJob(s.jobs[0])
	}
	var joined Answer
	var all []any
	for _, job := range s.jobs {
		answer, err := forJob(job)
		if err != nil {
			return Answer{}, err
		}
		joined.View = append(joined.View, answer.View...)
		joined.Failed = joined.Failed || answer.Failed
		all = append(all, answer.JSON)
	}
	joined.JSON = all
	return joined, nil
}
