package manifest

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const turn = `payload = { kind = "agentTurn", message = "Go." }` + "\n"

const fullJob = `description = "Stories worth my attention"
sessionTarget = "session:markets"
thinking = "low"
timeout = "90s"
when = "len(news.new) > 0"

[schedule]
every = "1h30m"
tz = "Asia/Taipei"

[activeHours]
start = "8:00"
end = "24:00"
days = ["mon", "SUNDAY"]

[budget]
dailyUSD = 2

[sources.news]
kind = "feed"
url = "https://example.com/a.xml"
headers = { Accept = "text/xml" }

[sources."行事曆"]
kind = "calendar"
within = "today"
since = "2h"
arguments = { n = 1, deep = { on = true } }

[payload]
kind = "agentTurn"
message = """
One.
Two."""
tools = ["fetch", "mcp:github/search"]

[output]
score = { type = "number" }

[delivery]
to = "#markets"
mention = ["@here", "S012AB3CD"]
`

func mustJob(t *testing.T, text string) *Job {
	t.Helper()
	job, _, problems := DecodeJob("job.toml", text, testKinds)
	if problems != nil {
		t.Fatalf("%s\nhas problems: %v", text, problems)
	}
	return job
}

func diff(want, got any) string {
	return cmp.Diff(want, got, cmp.Transformer("name", Zone.String))
}

func TestDecodeJob(t *testing.T) {
	want := &Job{
		Description: "Stories worth my attention", Enabled: true, SessionTarget: "session:markets", WakeMode: WakeNow,
		Thinking: ThinkingLow, Timeout: Duration(90 * time.Second), When: "len(news.new) > 0", MaxSteps: 8, MaxOutputTokens: 4000,
		Schedule:    &Schedule{Every: new(Duration(90 * time.Minute)), TZ: Zone{time.FixedZone("Asia/Taipei", 0)}},
		ActiveHours: &Hours{Start: TimeOfDay(8 * time.Hour), End: TimeOfDay(day), Days: []Weekday{Weekday(time.Monday), Weekday(time.Sunday)}},
		Budget:      Budget{DailyUSD: new(2.0)},
		Sources: map[string]Source{
			"news": {Kind: "feed", Config: testKeys{URL: "https://example.com/a.xml", Headers: map[string]string{"Accept": "text/xml"}}},
			"行事曆": {
				Kind: "calendar", Config: testKeys{
					Within: Span{Named: Today}, Since: Span{Length: 2 * time.Hour},
					Arguments: map[string]any{"n": int64(1), "deep": map[string]any{"on": true}},
				},
			},
		},
		Payload:  Payload{Kind: AgentTurn, Message: "One.\nTwo.", Tools: []string{"fetch", "mcp:github/search"}},
		Output:   map[string]Field{"score": {Type: NumberField}},
		Delivery: Delivery{Mode: Announce, To: "#markets", Mention: []string{"@here", "S012AB3CD"}},
	}
	for name, text := range map[string]string{"clean": fullJob, "Windows": "\ufeff" + strings.ReplaceAll(fullJob, "\n", "\r\n")} {
		if d := diff(want, mustJob(t, text)); d != "" {
			t.Errorf("%s file (-want +got):\n%s", name, d)
		}
	}
}

func TestDefaultsFollowTheKind(t *testing.T) {
	type defaults struct {
		Session Session
		Wake    WakeMode
		Context int
		Memory  bool
		File    string
	}
	const later, beat = "wakeMode = 'next-heartbeat'\n", "payload.kind = 'heartbeat'\n"
	for text, want := range map[string]defaults{
		later + turn: {Isolated, WakeNow, 0, false, ""},
		later + "payload = { kind = 'systemEvent', text = 'x' }":                 {Main, WakeNextHeartbeat, 0, false, ""},
		beat + "schedule.every = '0m'":                                           {Main, WakeNow, 1200, true, "HEARTBEAT.md"},
		beat + "memory = false\ncontextTokens = 50\nsessionTarget = 'isolated'":  {Isolated, WakeNow, 50, false, "HEARTBEAT.md"},
		"payload = { kind = 'agentTurn', file = './prompts/team/a.md' }":         {Isolated, WakeNow, 0, false, "team/a.md"},
		"sessionTarget = 'isolated'\npayload = { kind = 'message', text = 'x' }": {"", WakeNow, 0, false, ""},
		"memory = false\npayload = { kind = 'command', run = 'ls', tools = [] }": {"", WakeNow, 0, false, ""},
	} {
		j := mustJob(t, text)
		if got := (defaults{j.SessionTarget, j.WakeMode, j.ContextTokens, j.Memory, j.Payload.File}); got != want {
			t.Errorf("%s\ngot %+v, want %+v", text, got, want)
		}
		if j.Timeout.Std() != 5*time.Minute {
			t.Errorf("timeout = %s, want 5m", j.Timeout)
		}
	}
}

func TestDestinations(t *testing.T) {
	for mode, places := range map[string][]string{
		"announce": {"#市場", "C012AB3CD", "G012AB3CD", "D012AB3CD", "W012AB3CD", "channel:C012AB3CD", "user:U012AB3CD"},
		"webhook":  {"https://example.com/x?k=${KEY}", "http://${HOST}:${PORT}/x", "${HOOK_URL}", "${BASE}/x"},
	} {
		for _, to := range places {
			if got := mustJob(t, turn+"delivery = { mode = '"+mode+"', to = '"+to+"' }").Delivery.To; got != to {
				t.Errorf("to = %q, want %q", got, to)
			}
		}
	}
}

func BenchmarkDecodeJob(b *testing.B) {
	for name, text := range map[string]string{"small": "schedule.every = '30m'\n" + turn, "full": fullJob} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, _, problems := DecodeJob("job.toml", text, testKinds); problems != nil {
					b.Fatal(problems)
				}
			}
		})
	}
}

// testKeys stands in for the keys of package source's kinds.
type testKeys struct {
	URL         string            `toml:"url" doc:"The address."`
	Path        string            `toml:"path" rule:"path" doc:"The file."`
	Headers     map[string]string `toml:"headers" doc:"The headers."`
	Within      Span              `toml:"within" doc:"How far to look ahead."`
	Since       Span              `toml:"since" doc:"How far to look back."`
	Run         Argv              `toml:"run" doc:"The command."`
	Arguments   map[string]any    `toml:"arguments" doc:"The arguments."`
	PasswordEnv string            `toml:"passwordEnv" rule:"variable" doc:"The password's variable."`
}

var testKinds = SourceKinds{"feed": reflect.TypeFor[testKeys](), "calendar": reflect.TypeFor[testKeys]()}
