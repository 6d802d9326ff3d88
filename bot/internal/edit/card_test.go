package edit

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	asker    = "U0OWNER000"
	settings = `timezone = "UTC"
owners = ["U0OWNER000"]
providers.own = { baseURL = "https://llm.example/v1" }
models.smart = { id = "own/big" }
`
	say     = "payload = { kind = \"message\", text = \"Hello\" }\n"
	daily   = "schedule.cron = \"0 8 * * *\"\n"
	restart = "payload = { kind = \"command\", run = \"systemctl restart api\" }\n"
	news    = `description = "Market news"
when = "len(feed.new) > 0"
schedule.cron = "0 8 * * 1-5"
sources.feed = { kind = "feed", url = "https://news.example/rss" }
payload = { kind = "agentTurn", message = "Tell me what matters." }
`
	fare = `when = "q.json.price < 100"
schedule.every = "4h"
sources.q = { kind = "http", url = "https://fares.example/q" }
payload = { kind = "message", text = "Only {{ q.json.price }} now" }
`
)

// now is a Tuesday.
func now() time.Time { return time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC) }

// files are texts by a manifest's id, or by a path. "settings" is added to the usual ones, and its first line may replace one of them.
type files map[string]string

func compile(t *testing.T, language string, texts files) *workspace.Snapshot {
	t.Helper()
	var base string
	for line := range strings.Lines(settings) {
		if key, _, _ := strings.Cut(line, "="); !strings.HasPrefix(texts["settings"], key) {
			base += line
		}
	}
	all := map[string]string{}
	for name, text := range texts {
		if !strings.Contains(name, "/") {
			name = workspace.ManifestPath(name)
		}
		all[name] = text
	}
	all[workspace.SettingsPath] = fmt.Sprintf("language = %q\n%s%s", language, base, texts["settings"])
	snapshot := workspace.Compile(workspace.Origin{Dir: t.TempDir(), Files: workspace.FilesOf(all), Dotenv: workspace.File{Text: "TOKEN=hunter2-hunter2\n"}}, workspace.Past{})
	assert.NoError(t, problemsError(snapshot.Problems))
	return snapshot
}

func change(t *testing.T, language string, before, after files) transition {
	t.Helper()
	was, is := compile(t, language, before), compile(t, language, after)
	return newTransition(was, is, differences(was.Files, is.Files))
}

func edited(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func usage(tokens int, usd float64) record.Usage {
	return record.Usage{InputTokens: tokens, CostUSD: &usd}
}

type cardCase struct {
	name          string
	before, after files
	found         findings
	// glimpse is what a first look at each new source has found.
	glimpse string
}

func cardCases() []cardCase {
	many, fewer, replays := files{}, files{}, map[string]replayed{}
	for i := range 9 {
		id := fmt.Sprint("fare", i)
		many[id], fewer[id] = fare, edited(fare, "< 100", "< 90")
		replays[id] = replayed{Replay: jobs.Replay{Runs: 9, PostedBefore: i}}
	}
	fewer["fare8"] = daily + restart
	lower := files{"fare": edited(fare, "< 100", "< 90")}
	replay := func(id string, r jobs.Replay) findings {
		return findings{replays: map[string]replayed{id: {Replay: r}}}
	}
	posts := []jobs.ReplayedPost{{At: now().Add(-30 * time.Hour), Text: "Only 80 now"}, {At: now().Add(-time.Hour), Text: "Only 70 now\nBook it"}}
	return []cardCase{
		{name: "a new job", after: files{"news": news}, glimpse: "Rates hold | Chips rally", found: findings{
			forecasts: map[string]jobs.Forecast{"news": {EachRun: usage(2600, 0.004), MaxPerDay: usage(50_000, 0.08)}},
		}},
		{name: "a replay", before: files{"fare": fare}, after: lower, found: replay("fare", jobs.Replay{Runs: 42, PostedBefore: 41, PostedAfter: 2, Posts: posts})},
		{name: "a shortened replay", before: files{"fare": fare}, after: lower, found: replay("fare", jobs.Replay{Runs: 9, PostedBefore: 1, Shortened: true, From: posts[0].At})},
		{
			name: "undecided turns", before: files{"news": news}, after: files{"news": edited(news, "what matters", "of shipping")},
			found: replay("news", jobs.Replay{Runs: 5, PostedBefore: 5, Undecided: 5, FewTurnsCost: usage(9000, 0.02)}),
		},
		{
			name: "another address", before: files{"news": news}, after: files{"news": edited(news, "/rss", "/atom")},
			found: replay("news", jobs.Replay{Runs: 5, PostedBefore: 5, Undecided: 5, Missing: []string{"feed"}}),
		},
		{
			name: "other times, and no condition", before: files{"fare": fare}, after: files{"fare": edited(fare, "4h", "1d", "when =", "# when =")},
			found: replay("fare", jobs.Replay{Runs: 42, PostedBefore: 41, PostedAfter: 42}),
		},
		{name: "items told apart in another way", before: files{"news": news}, after: files{"news": edited(news, `/rss"`, `/rss", id = "item.title"`)}},
		{name: "a rename with an edit", before: files{"news": news}, after: files{"markets": edited(news, "0 8", "30 8")}},
		{name: "a split", before: files{"news": news}, after: files{"news": edited(news, "0 8", "${each.at}") + "[each.am]\nat = \"30 8\"\n[each.pm]\nat = \"0 14\"\n"}},
		{name: "a member goes", before: files{"hi": daily + say + "[each.a]\n[each.b]\n"}, after: files{"hi": daily + say + "[each.a]\n"}},
		{name: "a deletion", before: files{"news": news}},
		{
			name: "trading days and a lunar date", after: files{
				"settings": "days.trading = { closed = [2027-02-05, 2027-01-06], open = [2027-01-09] }\n",
				"open":     "schedule = { cron = [\"30 8 * * *\", \"0 14 * * *\"], on = \"trading\" }\n" + say,
				"moon":     "schedule = { cron = \"0 9 15 8 *\", calendar = \"chinese\" }\n" + restart,
			},
		},
		{
			name: "alerts with buttons", before: files{"restart": restart, "note": say}, after: files{"restart": restart, "note": say, "pods": `when = "!item.ready"
schedule.every = "1m"
sources.api = { kind = "http", url = "https://api.example/pods" }
payload = { kind = "message", text = "{{ item.name }} is down" }
alert = { each = "api.json.pods", key = "item.name", group = "5m" }
delivery = { to = "#ops", failuresTo = "#infra" }
actions.restart = { label = "Restart", job = "restart", by = "members" }
actions.note = { label = "Note", job = "note" }
`},
		},
		{name: "a trigger for a command", before: files{"restart": restart}, after: files{"restart": "webhook.tokenEnv = \"TOKEN\"\n" + restart}},
		{
			name: "another zone", after: files{"settings": "timezone = \"America/New_York\"\n"},
			found: findings{reminders: []store.Note{{Text: "Later", Expires: now().Add(99 * time.Hour)}, {Text: "Send the report", Expires: now().Add(24 * time.Hour)}}},
		},
		{
			name: "settings", after: files{"settings": `env = { CITY = "Taipei", PATH = "/opt/bin" }
people.ada = "U0ADA00000"
history.keep = "3d"
chat.transcriptionModel = "own/ears"
http = { listen = "127.0.0.1:8080", metricsTokenEnv = "METRICS" }
`}, found: findings{unset: []string{"METRICS"}, models: []modelTrial{{id: "own/ears", tried: true, err: errors.New("404")}}},
		},
		{
			name:   "a variable moves a secret",
			before: files{"settings": "env.HOST = \"a.example\"\n", "fare": edited(fare, "fares.example/q", "${HOST}/q?k=${TOKEN}")},
			after:  files{"settings": "env = { HOST = \"b.example\", TOKEN = \"decoy\" }\n", "fare": edited(fare, "fares.example/q", "${HOST}/q?k=${TOKEN}")},
		},
		{name: "the tone", after: files{"prompts/STYLE.md": "Be brief.\nUse no emoji.\n"}},
		{name: "many jobs", before: many, after: fewer, found: findings{replays: replays}},
	}
}

func (c cardCase) card(t *testing.T, language string) jobs.Card {
	t.Helper()
	tr := change(t, language, c.before, c.after)
	c.found.now = now()
	for _, id := range tr.unread(asker, nil) {
		if c.glimpse != "" {
			c.found.seen = append(c.found.seen, trialLook{jobs.LookSummary{Name: id.Source, OK: true, Glimpse: c.glimpse}, tr.after.Job(id.Job)})
		}
	}
	return tr.card(store.Approval{Asker: asker, Summary: c.name}, c.found)
}

func TestCardsReadAsTheGoldenFiles(t *testing.T) {
	for _, language := range []string{"en", "zh-TW"} {
		var got strings.Builder
		for _, c := range cardCases() {
			card := c.card(t, language)
			fmt.Fprintln(&got, card.Text)
			for _, button := range card.Buttons {
				fmt.Fprintf(&got, "[%s]", button.Label)
			}
			for _, reply := range card.Replies[:len(card.Replies)-1] { // The last is the diff.
				fmt.Fprint(&got, "\n↳\n", reply)
			}
			got.WriteString("\n\n========\n\n")
		}
		golden := filepath.Join("testdata", "cards."+language+".golden")
		if *update {
			assert.NoError(t, os.WriteFile(golden, []byte(got.String()), 0o600))
		}
		want, err := os.ReadFile(golden)
		assert.NoError(t, err)
		assert.Equal(t, golden, got.String(), string(want))
	}
}

func TestACardIsShortAndHoldsNoCode(t *testing.T) {
	for _, language := range []string{"en", "zh-TW", "zh-CN"} {
		for _, c := range cardCases() {
			text := c.card(t, language).Text
			lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.Contains(line, "⚠️") })
			if len(lines) > cardLines {
				t.Errorf("%s in %s has %d lines:\n%s", c.name, language, len(lines), text)
			}
			assert.Lacks(t, text, "{{", " = ", "len(", ".json", "item.", "* *")
		}
	}
}

func TestOnlyHarmIsAWarning(t *testing.T) {
	button := daily + say + "actions.go = { label = \"Go\", job = \"target\" }\n"
	for name, c := range map[string]struct {
		others files
		want   string
	}{
		"a text":              {files{"target": say}, ""},
		"a model that reads":  {files{"target": `payload = { kind = "agentTurn", message = "Look.", tools = ["fetch"] }`}, ""},
		"a command":           {files{"target": restart}, "systemctl restart api"},
		"the shell":           {files{"target": `payload = { kind = "agentTurn", message = "Mend.", tools = ["shell"] }`}, "shell"},
		"a request that acts": {files{"target": say + `sources.s = { kind = "http", method = "POST", url = "https://ci.example/deploy" }`}, "https://ci.example/deploy"},
		"a webhook":           {files{"target": say + `delivery = { mode = "webhook", to = "https://ci.example/hook" }`}, "https://ci.example/hook"},
		"a job after it":      {files{"target": say, "next": "after = \"target\"\n" + restart}, "systemctl restart api"},
	} {
		t.Run(name, func(t *testing.T) {
			after := maps.Clone(c.others)
			after["post"] = button
			warnings := change(t, "en", c.others, after).describe(findings{now: now()})[0].ofRank(warning)
			assert.Equal(t, "whether it warns", warnings != nil, c.want != "")
			assert.Contains(t, fmt.Sprint(warnings), c.want)
		})
	}
}
