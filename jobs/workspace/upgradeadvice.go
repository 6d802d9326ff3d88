package workspace

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

// This file points out what was written for an earlier release, and now does something that its author did not want.
// Each piece of advice says how a file that means it makes it stop.

const (
	// earlierLimit and earlierMaxTokens were a source's defaults. A manifest that wrote more did so to miss less.
	earlierLimit, earlierMaxTokens = 20, 2000
	// earlierBeatContext is what the shipped heartbeat saw of the conversation.
	earlierBeatContext = 320
)

func (a advisor) upgradeAdvice() (advice []manifest.Problem) {
	for _, job := range a.Jobs {
		if job.Spec.Enabled {
			advice = append(advice, rationAdvice(job)...)
		}
	}
	seen := map[manifest.Problem]bool{} // A manifest's instances get the same advice.
	advice = slices.DeleteFunc(advice, func(p manifest.Problem) bool {
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
	return slices.Concat(advice, a.serverAdvice(), a.toneAdvice())
}

// rationAdvice tells of a cap that was raised when there was one by default, and is now all that makes news wait.
func rationAdvice(job *Job) (advice []manifest.Problem) {
	raised := func(key string, value, earlier int) {
		unexplained := regexp.MustCompile(`(?m)^[^#\n]*\b` + key + `\s*=[^#\n]*$`)
		if value > earlier && unexplained.MatchString(job.Inputs[job.Path]) {
			advice = append(advice, manifest.Problem{Path: job.Path, Message: fmt.Sprintf(
				"%s = %d makes news wait, and without it a run shows all that is new: remove it, or keep it with a comment on its line", key, value)})
		}
	}
	for _, s := range job.Sources {
		if written := job.Spec.Sources[s.Name]; !s.Private { // A conversation is condensed, and never waits.
			raised("limit", written.Limit, earlierLimit)
			raised("maxTokens", written.MaxTokens, earlierMaxTokens)
		}
	}
	if job.Spec.Payload.Kind == manifest.Heartbeat && job.Spec.ContextTokens == earlierBeatContext {
		advice = append(advice, manifest.Problem{Path: job.Path, Message: fmt.Sprintf(
			"with contextTokens = %d, as it was once shipped, a beat forgets what was said a few messages ago: remove it", earlierBeatContext)})
	}
	return advice
}

// serverAdvice tells of an MCP server that names no variable, while .env has some that nothing else uses.
func (a advisor) serverAdvice() (advice []manifest.Problem) {
	for _, name := range slices.Sorted(maps.Keys(a.Settings.MCP)) {
		if server := a.Settings.MCP[name]; len(server.Command) == 0 || server.Env != nil {
			continue
		}
		if unused := a.unusedVariables(); len(unused) > 0 {
			advice = append(advice, manifest.Problem{Path: SettingsPath, Message: fmt.Sprintf(
				`the MCP server %s gets only the variables that its table names, and so not %s from .env: add those that it needs, as env = { %[3]s = "${%[3]s}" }, or env = {} if it needs none`,
				name, strings.Join(unused, ", "), unused[0])})
		}
	}
	return advice
}

// unusedVariables returns those of .env that are not Vigil's own, and that neither the settings nor a job names.
func (a advisor) unusedVariables() []string {
	named := append(a.Secrets(), "OPENAI_API_KEY")
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.dotenv)), func(name string) bool {
		inCommand := func(job *Job) bool { return strings.Contains(job.Inputs[job.Path], name) }
		return strings.HasPrefix(name, "SLACK_") || strings.HasPrefix(name, "VIGIL_") || slices.Contains(named, name) || slices.ContainsFunc(a.Jobs, inCommand)
	})
}

// toneAdvice tells of a USER.md that some job's model no longer sees, in a workspace that has no STYLE.md.
func (a advisor) toneAdvice() []manifest.Problem {
	if _, hasStyle := a.Files[StylePath]; hasStyle || a.User() == "" {
		return nil
	}
	for _, job := range a.Jobs {
		if job.Spec.Enabled && job.Spec.Payload.Kind.UsesModel() && !a.ReachesOwnersAlone(job) {
			return []manifest.Problem{{Path: UserPath, Message: fmt.Sprintf(
				"it is private, so %s, whose posts others read, does not see it: move its language and tone to %s, or create that file empty", job.ID, StylePath)}}
		}
	}
	return nil
}
