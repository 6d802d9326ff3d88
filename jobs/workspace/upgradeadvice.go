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
			advice = slices.Concat(advice, capAdvice(job), expressionAdvice(job))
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

// capAdvice tells of a cap that was raised when there was one by default, and is now all that makes news wait.
func capAdvice(job *Job) (advice []manifest.Problem) {
	raised := func(key string, value, earlier int) {
		if value > earlier && job.hasUnexplained(key) {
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

// hasUnexplained reports whether the manifest sets a key on a line with no comment.
func (j *Job) hasUnexplained(key string) bool {
	return regexp.MustCompile(`(?m)^[^#\n]*\b` + key + `\s*=[^#\n]*$`).MatchString(j.Inputs[j.Path])
}

// These match a comparison of order with a price or a version in quotes, whose other side is not the result of a function.
var (
	orderedPrice   = regexp.MustCompile(`[\w\]] *[<>]=? *["'](?:[A-Z]*[$€£¥] ?\d[\d,.]*|\d{1,3}(?:,\d{3})+)["']`)
	orderedVersion = regexp.MustCompile(`[\w\]] *[<>]=? *["'](?:v\d+\.\d+|\d+\.\d+\.\d+)[\w.-]*["']`)
)

// expressionAdvice tells of the conditions and alerts that meant something else in an earlier release.
func expressionAdvice(job *Job) (advice []manifest.Problem) {
	add := func(text string) { advice = append(advice, manifest.Problem{Path: job.Path, Message: text}) }
	spec := job.Spec
	conditions := spec.When + "\n" + spec.PostWhen + "\n" + spec.Delivery.UrgentWhen
	if orderedPrice.MatchString(conditions) {
		add(`prices have no order as text: compare them as numbers, like number(s.json.price) < 999`)
	}
	if orderedVersion.MatchString(conditions) {
		add(`versions have no order as text: compare them like version(s.json.tag) > "v1.9.0"`)
	}
	if spec.Alert == nil {
		return advice
	}
	if key := job.AlertKey; key != nil && job.AlertEach == nil && !key.Uses("event") && !key.Uses("job.lastEvent") && job.hasUnexplained("key") {
		add("a false when ends all of the job's alerts, whatever their keys: list the things to watch in alert.each, or keep key with a comment on its line")
	}
	if (spec.Alert.Repeat > 0 || spec.Alert.Escalate != nil) && spec.Delivery.QuietHours != nil && job.hasUnexplained("urgentWhen") {
		add("an urgent alert's reminders and escalation come through quiet hours: narrow urgentWhen, or keep it with a comment on its line")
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

// unusedVariables returns those of .env that are not Vigil's own, and that neither the settings nor a job that is on names.
func (a advisor) unusedVariables() []string {
	keys, _ := a.secrets()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.dotenv)), func(name string) bool {
		usesIt := func(job *Job) bool { return job.Spec.Enabled && strings.Contains(job.Inputs[job.Path], name) }
		return strings.HasPrefix(name, "SLACK_") || strings.HasPrefix(name, "VIGIL_") || name == "OPENAI_API_KEY" ||
			slices.Contains(keys, name) || strings.Contains(a.Files[SettingsPath].Text, name) || slices.ContainsFunc(a.Jobs, usesIt)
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
