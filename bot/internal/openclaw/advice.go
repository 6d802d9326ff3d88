package openclaw

import (
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

// maxSimpleBytes is the most that a text can say and still be one plain errand.
const maxSimpleBytes = 400

var (
	conversationSigns = regexp.MustCompile(`(?i)\b(conversations?|chats?|discuss\w*|talked|we (said|did|agreed)|our (day|talk)|transcript)\b|對話|对话|聊|討論|讨论|会話`)
	reminderSigns     = regexp.MustCompile(`(?i)\b(remind(er)?|time to|don't forget)\b|^\W*(say|send|reply|tell me)\b[^\n]*["“:]|提醒|リマインド|⏰`)
	judgementSigns    = regexp.MustCompile(`(?i)\b(summar\w+|analy[sz]\w+|review|check|search|find|decide|draft|generate|translate|if|whether)\b|總結|总结|分析|檢查|检查|搜|整理|如果`)
)

// advice points out a cheaper form of the job. It goes by the text's words, so it only suggests.
func (d *draft) advice(job *workspace.Job) (advice []Advice) {
	add := func(text string) { advice = append(advice, Advice{Job: d.id, Text: text}) }
	simple := len(d.text) <= maxSimpleBytes && !judgementSigns.MatchString(d.text)
	switch {
	case !d.kind.UsesModel(), job.Schedule != nil && job.Schedule.IsOnce() && !job.Spec.Enabled:
	case d.isHeartbeat():
		if _, defined := d.before.Settings.Models["cheap"]; defined && job.Spec.Model == "" {
			add(`The heartbeat runs on the default model. Try model = "cheap".`)
		}
	case simple && commandSigns.MatchString(d.text):
		add(`It may need no model, since it seems only to run a command. Try payload.kind = "command", with run in place of the text and tools.`)
	case simple && reminderSigns.MatchString(strings.TrimSpace(d.text)):
		add(`It may need no model, since it seems only to say a fixed text. Try payload.kind = "message", with text and no tools.`)
	default:
		if d.session == manifest.Main && !conversationSigns.MatchString(d.text) {
			add(`It could be isolated, since its text does not seem to need the conversation. Try payload.kind = "agentTurn", with message in place of text.`)
		}
		if job.Schedule != nil && job.Schedule.MostPerDay() >= 24 {
			add("It calls the model at least hourly. A source and a when would skip the calls that find nothing new.")
		}
	}
	return advice
}
