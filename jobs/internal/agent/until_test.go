package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

func answerTo(t *testing.T, turn agent.Turn, said llm.Message) agent.Answer {
	t.Helper()
	turn.MaxSteps = 1
	answer, err := turn.Run(t.Context(), func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{Message: said}, nil })
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestASilenceSaysHowLongItHolds(t *testing.T) {
	now := time.Date(2027, 1, 5, 17, 0, 0, 0, time.FixedZone("", 8*3600))
	const none, unreadable, posts = "none", "unreadable", "posts"
	for reply, want := range map[string]string{
		"NO_REPLY":                                  none,
		"NO_REPLY until 17:45":                      "5 17:45",
		"**heartbeat_ok** Until 5:45 PM.":           "5 17:45",
		"`NO_REPLY for 20m`":                        "5 17:20",
		"```\nNO_REPLY for 1h30m\n```":              "5 18:30",
		"\r\nNO_REPLY for an hour":                  "5 18:00",
		"The disk is full.\r\nNO_REPLY for an hour": posts,
		"NO_REPLY until 16:59":                      "5 16:59",
		"NO_REPLY until 01:00":                      "6 01:00",
		"NO_REPLY until tomorrow 08:00":             "6 08:00",
		"NO_REPLY until 2027-01-05T10:00:00Z":       "5 18:00",
		"NO_REPLY until 25:99":                      unreadable,
		"NO_REPLY until the market opens":           unreadable,
		"NO_REPLY until 17:45 UTC":                  unreadable,
		"NO_REPLY until 明天早上":                       unreadable,
		"NO_REPLY for a while":                      unreadable,
		`{"action":"NO_REPLY"}`:                     none,
		`{"action":"NO_REPLY for 20m"}`:             "5 17:20",
		"```json\n{\"a\":\"HEARTBEAT_OK\"}\n```":    none,
		`{"text":"NO_REPLY","notify":false,"reason":"Quiet.","until":"17:45"}`: "5 17:45",

		"NO_REPLY for 3 days from the vendor":        posts,
		"NO_REPLY for order 123":                     posts,
		"NO_REPLY until 17:45 disk is full":          posts,
		"NO_REPLY until 17:45, but the disk is full": posts,
		"NO_REPLY until 17:45磁碟已滿":                   posts,
		"NO_REPLY until 17:45\nThe disk is full.":    posts,
		"The vendor sent NO_REPLY for 3 days":        posts,
		`{"status":"NO_REPLY","alert":"Disk full"}`:  posts,
		`{"status":"NO_REPLY","down":true}`:          posts,
		`{"reason":"Disk full"}`:                     posts,
	} {
		answer := answerTo(t, agent.Turn{}, llm.Message{Text: reply})
		_, silent := agent.Silence(answer.Text)
		end, err := answer.Until.Time(now)
		got := end.In(now.Location()).Format("2 15:04")
		switch {
		case !silent:
			got = posts
		case errors.Is(err, agent.ErrUnreadableTime):
			got = unreadable
		case end.IsZero():
			got = none
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", reply, got, want)
		}
	}
}

func TestUntilInAReport(t *testing.T) {
	said := llm.Message{Calls: []llm.Call{{Name: "report", Arguments: json.RawMessage(`{"notify":false,"note":"a","until":"20m"}`)}}}
	for field, want := range map[string]agent.Until{"note": "20m", "until": ""} {
		turn := agent.Turn{AskUntil: true, Output: []agent.Field{{Name: field, Field: manifest.Field{Type: manifest.StringField}}}}
		if got := answerTo(t, turn, said).Until; got != want {
			t.Errorf("with the output %s, Until is %q", field, got)
		}
		schema := string(turn.Request().Tools[0].Parameters)
		if !strings.Contains(schema, `"until":`) || !strings.Contains(schema, `"required":["text","`+field+`","notify"]`) {
			t.Errorf("the schema is %s", schema)
		}
	}
}

func TestTheSystemPromptNamesTheLanguageOnlyIfOneIsSet(t *testing.T) {
	for _, name := range []workspace.Prompt{workspace.ChatPrompt, workspace.ReportPrompt, workspace.SummaryPrompt} {
		for settings, want := range map[string]string{"": "", "language = 'zh-TW'": "zh-TW, Traditional Chinese", "language = 'de'": "(de)"} {
			files := workspace.FilesOf(map[string]string{workspace.SettingsPath: settings})
			snapshot := workspace.Compile(workspace.Origin{Files: files}, workspace.Past{})
			added := strings.TrimPrefix(agent.System(snapshot, name, true).Text, snapshot.Prompt(name))
			if !strings.Contains(added, want) || want == "" && added != "" {
				t.Errorf("%q adds %q", settings, added)
			}
		}
	}
}
