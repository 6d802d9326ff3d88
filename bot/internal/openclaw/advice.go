package openclaw

import (
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

// savesByReuse reports whether the job calls a model often, and may well find nothing to say or write.
func (d *draft) savesByReuse(job *workspace.Job) bool {
	alwaysActs := isReminder(d.text) || d.needs.writes && !conditionSigns().MatchString(d.text)
	return d.isHeartbeat() || job.Ungated() && job.Spec.WakeMode == manifest.WakeNow && !alwaysActs
}

// advice points out a cheaper form of the job, or returns "". It goes by the text's words, so it only suggests.
func (d *draft) advice(job *workspace.Job) string {
	switch {
	case !d.kind.UsesModel(), d.isHeartbeat(), job.Schedule != nil && job.Schedule.IsOnce() && !job.Spec.Enabled:
	case isErrand(d.text) && d.needs.shell && d.needs.skills == nil:
		return `It may need no model, since it seems only to run a command. Try payload.kind = "command", with run in place of the text and tools.`
	case isReminder(d.text):
		return `It may need no model, since it seems only to say a fixed text. Try payload.kind = "message", with text and no tools.`
	case job.NeedlesslyMain():
		return `It could be isolated, since its text does not seem to need the conversation. Leave it if it must know what was said; otherwise try payload.kind = "agentTurn", with message in place of text.`
	case job.Ungated():
		return "It calls the model often. A source and a when would skip the calls that find nothing new."
	}
	return ""
}
