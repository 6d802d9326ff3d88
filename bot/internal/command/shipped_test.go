package command

import (
	"testing"

	"github.com/vigil/vigil/jobs/workspace"
)

func TestEachShippedJobIsDescribedAsItsFileSays(t *testing.T) {
	origin, err := workspace.ReadOrigin("../../..", nil)
	if err != nil {
		t.Fatal(err)
	}
	jobs := workspace.Compile(origin, workspace.Past{}).Jobs
	if len(jobs) != len(shippedDescriptions()) {
		t.Errorf("%d jobs are shipped, and %d described", len(jobs), len(shippedDescriptions()))
	}
	for _, job := range jobs {
		description := descriptionOf(job)
		if description.String() != job.Spec.Description || description.ID() == "" {
			t.Errorf("%s is described as %q, and its file says %q", job.ID, description, job.Spec.Description)
		}
	}
}
