package run

import (
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
)

// failuresToTell is how many runs in a row a tool's read may fail in before the owner hears of it.
const failuresToTell = 3

// maxBadItems is how many of the items that were set aside are named.
const maxBadItems = 3

// warningsOf gathers what a run has left unread, unshown or unfound, and counts the reads that keep failing.
func warningsOf(r *Run, v *variables, result Result) (failingReads map[string]int, warnings []record.Warning) {
	for _, look := range v.seen {
		warnings = append(warnings, look.Warnings(result.handlesNews())...)
	}
	// A source that has failed has no fields at all, and a run that has failed is told of as that.
	gone := slices.DeleteFunc(v.gaps.Fields(), func(path string) bool {
		return strings.HasPrefix(path, "job.") || strings.HasPrefix(path, "item.") && comesFromEvent(r.Job.AlertEach)
	})
	if len(gone) > 0 && !v.anyFailed() && result.Outcome != record.Failed {
		warnings = append(warnings, record.Warning{
			Key: "gone " + strings.Join(gone, " "), Message: message.New("run.fieldsGone", "fields", post.InlineList(gone), "path", r.Job.Path),
		})
	}
	for _, item := range result.badItems[:min(len(result.badItems), maxBadItems)] {
		bad := message.New("run.badItem", "key", post.InlineList([]string{item.key}), "count", len(result.badItems), "error", item.end.err)
		warnings = append(warnings, record.Warning{Key: "item " + item.key, Message: bad})
	}
	if llm.Estimate(r.Job.Checklist) > workspace.ChecklistTokens {
		warnings = append(warnings, record.Warning{Key: "checklist", Message: message.New("run.longChecklist", "tokens", workspace.ChecklistTokens, "file", r.Job.Spec.Payload.File)})
	}
	if !result.Product.done {
		return r.Past.Progress.FailingReads, warnings
	}

	// The latest call for a subject says how it has gone: a page that was read on to its end is whole.
	latest := map[string]tool.Call{}
	for _, call := range result.Product.reads {
		if call.Outside {
			latest[call.ForReuse().Subject()] = call
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(latest)) {
		call := latest[subject]
		switch {
		case call.Failure != nil:
			if failingReads == nil {
				failingReads = map[string]int{}
			}
			failingReads[subject] = min(r.Past.Progress.FailingReads[subject]+1, failuresToTell)
			if failingReads[subject] == failuresToTell {
				failing := message.New("run.readFails", "subject", subject, "times", failuresToTell, "error", call.Failure)
				warnings = append(warnings, record.Warning{Key: "read " + subject, Message: failing, Occasional: true})
			}
		case call.Output.Partial && result.Reason == record.Model:
			warnings = append(warnings, record.Warning{Key: "partial " + call.Tool, Message: message.New("run.readInPart", "subject", subject), Occasional: true})
		}
	}
	return failingReads, warnings
}
