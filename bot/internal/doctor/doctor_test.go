package doctor_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/doctor"
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/workspace"
)

func checkUp(t *testing.T, settings, job string) doctor.Findings {
	t.Helper()
	w, err := rig.NewWorld(t.TempDir(), nil)
	assert.NoError(t, err)
	t.Cleanup(w.Close)
	assert.NoError(t, w.Write(workspace.SettingsPath, w.Settings()+settings))
	assert.NoError(t, w.Write("manifests/a.toml", `payload = { kind = "message", text = "Hi" }`+"\n"+job))
	engine, err := jobs.Open(t.Context(), jobs.Config{Dir: w.Dir, Environ: w.Environ()})
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, engine.Close()) })
	config := slack.Config{BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, APIURL: engine.Snapshot().Env.Get("SLACK_API_URL")}
	return doctor.Checkup{Snapshot: engine.Snapshot(), Engine: engine, Slack: config}.Run(t.Context())
}

func TestWhatACheckupFinds(t *testing.T) {
	for name, test := range map[string]struct {
		settings, job   string
		status          doctor.Status
		subject, detail string
	}{
		"a misspelt model":       {`model = "fake/smrat"`, "", doctor.Warning, "fake/smrat", "你是指「smart」嗎"},
		"a transcription model":  {`chat.transcriptionModel = "fake/whisper"`, "", doctor.Warning, "fake/whisper", "沒有「whisper」"},
		"a channel it is not in": {"", `delivery.to = "#closed"`, doctor.Error, "#closed", "頻道"},
		"a file that is missing": {"", `sources.list = { kind = "file", path = "todo.md" }`, doctor.Error, "list", "todo.md"},
	} {
		found := checkUp(t, test.settings, test.job)
		at := slices.IndexFunc(found, func(f doctor.Finding) bool { return strings.Contains(f.Subject.String(), test.subject) })
		if at < 0 {
			t.Fatalf("%s: nothing about %s in %v", name, test.subject, found)
		}
		assert.Equal(t, name, found[at].Status, test.status)
		assert.Equal(t, name+": failed", found.Failed(), test.status == doctor.Error)
		assert.Contains(t, found[at].Detail.In(message.Language("zh-TW")), test.detail)
	}
}
