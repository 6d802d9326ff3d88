package workspace

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/vigil/vigil/jobs/internal/language/source"
	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/manifest"
)

// ChecklistTokens is how much of its checklist a beat is shown.
const ChecklistTokens = 4000

// often is how many slots a day make a job frequent enough to want a `when`.
const often = 12

// aboutTheTalk matches the words, in English and Chinese, with which a text refers to the conversation.
var aboutTheTalk = regexp.MustCompile(`(?i)\b(conversations?|chats?|we|our|discuss\w*|talk\w*|said|told|mention\w*|earlier|recap)\b|對話|对话|聊|討論|讨论|我們|我们|說過|说过|提過|提过|總結|总结`)

// Advice returns what loads and runs, but is likely to cost more than it need, or not to work.
func (s *Snapshot) Advice() (advice []manifest.Problem) {
	unset := map[string]bool{}
	need := func(path, name, what string) {
		if name != "" && s.Env.Get(name) == "" && !unset[name] {
			unset[name] = true
			advice = append(advice, manifest.Problem{Path: path, Message: fmt.Sprintf("%s is not set, so %s will fail: run `vigil secret set %s`", name, what, name)})
		}
	}
	need(SettingsPath, s.Settings.ChatModels[0].Provider.APIKeyEnv, "chat and jobs that use that provider")
	for _, job := range s.Jobs {
		if !job.Spec.Enabled {
			continue
		}
		for _, name := range job.Needs(s.Settings) {
			need(job.Path, name, "this job")
		}
		for _, message := range s.adviceFor(job) {
			advice = append(advice, manifest.Problem{Path: job.Path, Message: message})
		}
	}
	return advice
}

func (s *Snapshot) adviceFor(job *Job) (advice []string) {
	spec := job.Spec
	beat := spec.Payload.Kind == manifest.Heartbeat
	if job.NeedlesslyMain() {
		advice = append(advice, `it runs in the main session but seems to need no conversation, which it pays for at each run: `+
			`use kind = "agentTurn", which is isolated, with memory = true if it should know your watches`)
	}
	if job.Ungated() {
		advice = append(advice, fmt.Sprintf("it calls a model up to %d times a day and has no when: add a source and a when, so that a check that finds nothing is free", job.Schedule.MostPerDay()))
	}
	if alias := s.Settings.Cheaper(job); beat && job.Scheduled() && alias != "" {
		advice = append(advice, fmt.Sprintf("the heartbeat runs on the expensive model %s: add model = %q", job.Models[0].ID, alias))
	} else if beat && job.Scheduled() && spec.Model == "" && len(s.Settings.Models) < 2 {
		advice = append(advice, "the heartbeat runs on the same model as chat, which may be expensive: give it a cheaper model")
	}
	if llm.Estimate(job.Checklist) > ChecklistTokens {
		advice = append(advice, fmt.Sprintf("a beat is shown only the first %d tokens of its checklist: shorten %s, or move a part to a job of its own", ChecklistTokens, job.promptPath()))
	}
	if spec.Webhook != nil && s.Settings.HTTP.Listen == "" {
		advice = append(advice, "its webhook cannot be reached: set listen under [http] in "+SettingsPath)
	}
	if spec.Schedule == nil && spec.Webhook == nil && spec.After == "" {
		advice = append(advice, "nothing starts it but `run`: add a [schedule] if it should run by itself")
	}
	if d := spec.Delivery; spec.WakeMode == manifest.WakeNextHeartbeat && (spec.Model+spec.PostWhen+d.To+d.DedupeKey != "" ||
		len(spec.Output)+len(spec.Payload.Tools) > 0 || d.Mode != manifest.Announce || d.Cooldown > 0 || d.QuietHours != nil) {
		advice = append(advice, `the heartbeat takes its event up, so its own model, tools, postWhen and delivery are not used: write wakeMode = "now" to use them`)
	}
	return advice
}

// NeedlesslyMain guesses, from its words and sources, that a system event has no use for the conversation.
func (j *Job) NeedlesslyMain() bool {
	return j.Spec.Payload.Kind == manifest.SystemEvent && j.Spec.WakeMode == manifest.WakeNow &&
		!slices.ContainsFunc(j.Sources, (*source.Source).Private) && !aboutTheTalk.MatchString(j.Text.Literal())
}

// Ungated reports whether the job calls a model often, whether or not there is news.
func (j *Job) Ungated() bool {
	idle := j.Spec.Payload.Kind == manifest.Heartbeat && j.Checklist == ""
	return j.Spec.Payload.Kind.UsesModel() && j.When == nil && !idle && j.Schedule != nil && j.Schedule.MostPerDay() >= often
}

// Cheaper returns the alias of the cheapest model, or "" unless that is cheaper than the job's.
// Where prices do not tell, an alias named cheap is taken at its word.
func (s *Settings) Cheaper(job *Job) string {
	if len(job.Models) == 0 {
		return ""
	}
	best, lowest := "", job.Models[0].Price
	for _, alias := range slices.Sorted(maps.Keys(s.Models)) {
		if m := s.Models[alias]; m.Price != nil && m.Price.Output > 0 && lowest != nil && m.Price.Input < lowest.Input {
			best, lowest = alias, m.Price
		}
	}
	if cheap, defined := s.Models["cheap"]; best == "" && defined && cheap.ID != job.Models[0].ID && (cheap.Price == nil || lowest == nil) {
		return "cheap"
	}
	return best
}
