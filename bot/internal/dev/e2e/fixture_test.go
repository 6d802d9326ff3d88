package e2e

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/workspace"
)

var fixture = flag.String("fixture", "", "the file to which TestMakeFixture, or TestUpgradeWithWorkWaiting, dumps its database")

// TestMakeFixture has the bot leave a row in every table, for jobs/store/testdata. It needs the sqlite3 program:
//
//	go test ./bot/internal/dev/e2e -run TestMakeFixture -fixture "$PWD/jobs/store/testdata/format-3.sql"
func TestMakeFixture(t *testing.T) {
	if *fixture == "" {
		t.Skip("needs -fixture")
	}
	clock := rig.NewClock(time.Date(2027, 1, 5, 23, 30, 0, 0, time.UTC))
	world, err := rig.NewWorld(t.TempDir(), clock.Now)
	tr := &trial{T: t, World: world}
	tr.must(err)
	defer world.Close()
	const hourly = "schedule.every = \"1h\"\n"
	for path, text := range map[string]string{
		workspace.SettingsPath: world.Settings() + "chat.contextTokens = 500\nmemory.embeddingModel = \"fake/embed\"\n",
		"notes/todo.md":        "- [ ] Pay the invoice\n",
		"manifests/todo.toml": hourly + `sources.list = { kind = "file", path = "notes/todo.md" }
payload = { kind = "agentTurn", message = "What is open?" }
delivery.dedupeKey = "result.text"`,
		"manifests/calm.toml": hourly + `reuse = "4h"
payload = { kind = "agentTurn", message = "Anything new?" }`,
		"manifests/disk.toml": hourly + `when = "true"
track.used = "91.5"
payload = { kind = "message", text = "The disk is full." }
delivery.to = "#general"
alert = { key = '"sda"', repeat = "30m" }`,
		"status.txt": "down",
		"manifests/site.toml": hourly + `when = 'status.text == "down"'
sources.status = { kind = "file", path = "status.txt" }
payload = { kind = "message", text = "The site is down." }
alert.group = "5m"`,
		"manifests/night.toml": hourly + `payload = { kind = "message", text = "Held until morning." }
delivery.quietHours = { start = "23:00", end = "08:00" }`,
	} {
		tr.must(world.Write(path, text))
	}
	world.Model.Script(func(call llmtest.Call) llmtest.Reply {
		switch last := call.Last(); {
		case strings.Contains(call.Messages[0].Text, "running summary"):
			return llmtest.Say("The owner waits for a contract.")
		case strings.HasSuffix(last, "What is open?"):
			return llmtest.Say("The invoice is open.")
		case strings.Contains(last, "Anything new?"):
			return llmtest.Say("NO_REPLY")
		case strings.HasSuffix(last, "Watch for the 合約."):
			return llmtest.Use("remember", map[string]string{"kind": "watch", "text": "The 合約 arrives."})
		case strings.HasSuffix(last, "Add a job."):
			return llmtest.Use("editConfig", `{"summary": "Say hello", "files": [{"path": "manifests/hello.toml", "content": "payload = { kind = 'message', text = 'Hello.' }"}]}`)
		}
		return llmtest.Say("Done.")
	})
	bot, err := world.Serve(t.Context(), t.Output())
	tr.must(err)
	tr.must(bot.Settle(t.Context()))
	for _, text := range []string{"Watch for the 合約.", strings.Repeat("Chatter. ", 120), strings.Repeat("More. ", 180), "Add a job."} {
		_, err := world.Slack.Say(t.Context(), slacktest.Message{Text: text})
		tr.must(err)
		tr.must(bot.Settle(t.Context()))
	}
	_, err = world.Slack.Say(t.Context(), slacktest.Message{Text: "Keep this.", File: "list.txt", FileType: "text/plain", FileData: "Oolong"})
	tr.must(err)
	tr.must(world.Write("status.txt", "up"))
	tr.must(bot.Settle(t.Context()))
	for _, line := range []string{"run site", "mute site 2h"} {
		_, err := world.Slack.Command(t.Context(), slacktest.Owner, line)
		tr.must(err)
		tr.must(bot.Settle(t.Context()))
	}
	tr.must(world.Write("prompts/USER.md", "Answer in English.\n"))
	tr.must(bot.Reload(t.Context()))
	tr.must(bot.Settle(t.Context()))
	tr.must(bot.Stop())
	tr.dump(tr.sqliteFile())
}

// dump writes an SQLite database to the file in -fixture, as SQL.
func (t *trial) dump(database string) {
	dump, err := exec.Command("sqlite3", database, ".dump").Output()
	t.must(err)
	t.must(os.WriteFile(*fixture, dump, 0o600))
}
