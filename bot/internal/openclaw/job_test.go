package openclaw

import (
	"strings"
	"testing"
	"time"
)

func TestEachShapeOfJob(t *testing.T) {
	const (
		event   = `sessionTarget: "main", payload: {kind: "systemEvent", text: "Hi"}, `
		channel = `delivery: {mode: "announce", channel: "slack", to: "channel:C0MARKETS1"}`
	)
	cron := func(expr string) string { return `schedule: {kind: "cron", tz: "UTC", expr: "` + expr + `"}` }
	turn := func(keys string) string { return `payload: {kind: "agentTurn", message: "Hi", ` + keys + `}` }
	for _, c := range []struct {
		name, keys string
		shell, off bool
		// has and lacks are parts of the manifest's keys, and said is a part of the report.
		has, lacks, said string
	}{
		{name: "nulls", keys: `description: null, enabled: null, delivery: null, state: null, wakeMode: null`, has: `cron = "0 7 * * *"`},
		{name: "description", keys: `description: "two\nlines"`, has: `description = "x: two lines"`},
		{name: "disabled", keys: `enabled: false`, off: true, said: "was off"},
		{name: "disabled as text", keys: `enabled: "false"`, off: true, said: "was off"},
		{name: "wrong type", keys: `delivery: ["slack"]`, off: true, said: `"delivery" is not an object`},
		{name: "unknown keys", keys: `pacing: {}, delivery: {accountId: "b"}`, said: `"delivery.accountId", "pacing"`},
		{name: "trigger", keys: `trigger: {script: "json({fire: true})"}`, off: true, said: "trigger script"},
		{name: "other agent", keys: `agentId: "ops"`, said: `agent "ops"`},

		{name: "top-level zone", keys: `timezone: "Asia/Tokyo", schedule: {expr: "@daily", staggerMs: 300000}`, has: "tz = \"Asia/Tokyo\"\nstagger = \"5m\""},
		{name: "no zone", keys: `schedule: "0 7 * * *"`, lacks: "tz", said: "no time zone"},
		{name: "unknown zone", keys: `schedule: {expr: "0 7 * * *", tz: "Mars"}`, off: true, has: "cron", said: `"Mars"`},
		{name: "zero seconds", keys: cron("0 30 7 * * 1"), has: `"30 7 * * 1"`},
		{name: "fixed seconds", keys: cron("15 30 7 * * *"), has: `"30 7 * * *"`},
		{name: "stepped seconds", keys: cron("*/20 * * * * *"), off: true, said: "counts seconds"},
		{name: "year", keys: cron("0 0 7 1 1 * 2028"), off: true, said: "names a year"},
		{name: "either day", keys: cron("0 7 */10 * 1"), has: `"0 7 1-31/10 * 1"`},
		{name: "bad cron", keys: cron("0 25 * * *"), off: true, lacks: "[schedule]", said: "0 25 * * *"},
		{name: "stream", keys: `schedule: {kind: "stream", command: ["tail"]}`, off: true, said: `"stream"`},
		{name: "anchor", keys: `schedule: {kind: "every", everyMs: "5400000", anchorMs: 1798761600000}`, has: "every = \"1h30m\"\nanchor = \"2027-01-01T01:00:00+01:00\""},
		{name: "anchor from state", keys: `schedule: {everyMs: 60000}, state: {nextRunAtMs: 1798761600000}, createdAtMs: 5`, has: "2027-01-01T01:00"},
		{name: "no anchor", keys: `schedule: {everyMs: 60000}`, lacks: "anchor", said: "as soon as it is loaded"},
		{name: "too frequent", keys: `schedule: {everyMs: 200}`, off: true, said: "too short"},
		{name: "at is UTC", keys: `schedule: {kind: "at", at: "2027-07-01T09:00:00"}`, has: `at = "2027-07-01T11:00:00+02:00"`},
		{name: "at with offset", keys: `schedule: {at: "2027-07-01T09:00:00.000+0800"}, deleteAfterRun: true`, has: "T03:00:00+02:00"},
		{name: "at is past", keys: `schedule: {kind: "at", atMs: 1798804500000}`, off: true, said: "past"},
		{name: "at is done", keys: `schedule: {atMs: 1900000000000}, state: {lastStatus: "ok"}`, off: true, said: "run already"},

		{name: "main turn", keys: `sessionTarget: "main"`, has: "kind = \"systemEvent\"\ntext = \"Hello\"", said: "systemEvent"},
		{name: "isolated event", keys: event + `sessionTarget: "isolated"`, has: "kind = \"agentTurn\"\nmessage = \"Hi\""},
		{name: "current", keys: `sessionTarget: "current"`, has: "memory = true"},
		{name: "current in a channel", keys: `sessionTarget: "current", ` + channel, has: "memory = false", said: "isolated"},
		{name: "named", keys: `sessionTarget: "session:my notes"`, has: `"session:my-notes"`, said: "starts empty"},
		{name: "isolated never waits", keys: `wakeMode: "next-heartbeat"`, lacks: "wakeMode"},
		{name: "no beat to wait for", keys: event + `wakeMode: "next-heartbeat"`, lacks: "wakeMode", said: "no heartbeat is enabled"},
		{name: "heartbeat task", keys: event + `declarationKey: "heartbeat-task:main:1"`, has: "systemEvent"},

		{name: "model", keys: turn(`model: "local/mid", thinking: "High", timeoutSeconds: 90, lightContext: true`), has: "model = \"local/mid\"\nthinking = \"high\"\ntimeout = \"1m30s\""},
		{name: "bare model", keys: turn(`model: "small"`), has: `model = "local/small"`},
		{name: "unknown model", keys: turn(`model: "acme/opus"`), lacks: "model", said: `"acme/opus"`},
		{name: "model without its key", keys: turn(`model: "google/flash"`), off: true, has: `model = "gemini/flash"`, said: "secret set GEMINI_API_KEY"},
		{name: "unknown effort", keys: turn(`thinking: "adaptive"`), lacks: "thinking", said: `"adaptive"`},
		{name: "all tools", keys: turn(``), has: `tools = ["fetch", "readFile", "writeFile", "editFile", "recall"]`},
		{name: "all tools and shell", keys: turn(`toolsAllow: ["*"]`), shell: true, has: `"recall", "shell"]`},
		{name: "all tools in a channel", keys: turn(``) + "," + channel, has: `tools = ["fetch", "writeFile"]`, said: "notes or memory"},
		{name: "never had the shell", keys: turn(`toolsAllow: ["web_fetch", "browser"]`), shell: true, has: `tools = ["fetch"]`, said: `"browser"`},
		{name: "lists a search", keys: turn(`toolsAllow: ["web_*"]`), off: true, said: "web search"},
		{name: "lists a search beside an address", keys: turn(`toolsAllow: ["web_*"], message: "Read https://example.com"`), has: `tools = ["fetch"]`},
		{name: "lists a plugin's tool", keys: turn(`toolsAllow: ["read", "ledger_totals"]`), off: true, said: "ledger_totals"},
		{name: "had every tool by default", keys: turn(`toolsAllow: ["read", "ledger_totals"], toolsAllowIsDefault: true`), has: `tools = ["readFile"]`},
		{name: "user's own declaration", keys: `declarationKey: "home.morning-brief"`, has: "agentTurn"},
		{name: "sent by itself", keys: turn(`message: "如果下雨，就通知我。", deliver: false`), off: true, lacks: "[delivery]", said: "by itself"},
		{name: "silent and forbidden to send", keys: turn(`message: "Think. Do not notify me.", deliver: false`), has: `mode = "none"`},
		{name: "lists the shell", keys: turn(`toolsAllow: ["exec"]`), off: true, lacks: "shell", said: "need the shell"},
		{name: "text needs the shell", keys: turn(`message: "Run ~/bin/backup.sh"`), off: true, lacks: "shell", said: "need the shell"},
		{name: "command", keys: `payload: {kind: "command", argv: ["df", "-h"], cwd: "/", env: {LANG: "C"}}`, shell: true, has: "run = [\"df\", \"-h\"]\ncwd = \"/\"\nenv.LANG = \"C\""},
		{name: "command unasked", keys: `payload: {kind: "command", argv: ["df"]}`, off: true, has: `run = ["df"]`, said: "--shell"},
		{name: "command that is not there", keys: `payload: {argv: ["sh", "gone.sh"], cwd: "/"}`, shell: true, off: true, said: "gone.sh"},
		{name: "command with input", keys: `payload: {argv: ["cat"], input: "x"}`, shell: true, off: true, said: "standard input"},

		{name: "channel", keys: channel, has: `to = "channel:C0MARKETS1"`, said: "Invite"},
		{name: "chatId and thread", keys: `delivery: {channel: "slack", chatId: "C0MARKETS1", threadId: "17.5"}`, has: "to = \"channel:C0MARKETS1\"\nthread = \"17.5\""},
		{name: "channel name", keys: `delivery: {channel: "Slack", to: "general"}`, has: `to = "#general"`},
		{name: "service and id", keys: `delivery: {channel: "slack:C0MARKETS1"}`, has: `to = "channel:C0MARKETS1"`},
		{name: "service in to", keys: `delivery: {channel: "last", to: "slack:U0SOMEONE"}`, has: `to = "user:U0SOMEONE"`},
		{name: "route of its session", keys: `sessionKey: "agent:main:slack:channel:c0markets1"`, has: `to = "channel:C0MARKETS1"`},
		{name: "second owner", keys: event + `delivery: {to: "user:U0OWNER002"}`, has: `owner = "U0OWNER002"`},
		{name: "last", keys: `delivery: {mode: "announce", channel: "last"}`, lacks: "[delivery]", said: "your DM"},
		{name: "old bot's DM", keys: `delivery: {channel: "slack", to: "D0OLDBOT01"}`, lacks: "[delivery]", said: "another app"},
		{name: "other service", keys: `delivery: {channel: "telegram", to: 12345}`, off: true, lacks: "[delivery]", said: "telegram 12345"},
		{name: "other service and id", keys: `delivery: {channel: "discord:99"}`, off: true, said: "discord 99"},
		{name: "other service's session", keys: `sessionKey: "agent:main:telegram:group:-100"`, off: true, said: "telegram"},
		{name: "foreign id", keys: `delivery: {to: "channel:1234567890"}`, off: true, said: "no Slack id"},
		{name: "main to a channel", keys: event + channel, off: true, lacks: "[delivery]", said: "sharePrivate"},
		{name: "main to a webhook", keys: event + `delivery: {mode: "webhook", to: "https://example.com/in"}`, off: true, said: "sharePrivate"},
		{name: "silent", keys: `delivery: {mode: "silent", channel: "telegram"}`, has: `mode = "none"`},
		{name: "none in main", keys: event + `delivery: {mode: "none"}`, lacks: "[delivery]", said: "did not silence"},
		{name: "webhook", keys: `delivery: {mode: "webhook", to: "https://example.com/hooks/daily"}`, has: `to = "https://example.com/hooks/daily"`},
		{name: "older delivery", keys: turn(`deliver: true, channel: "slack", to: "#news"`) + `, isolation: {}`, has: `to = "#news"`, said: "isolation"},
		{name: "older silence", keys: turn(`deliver: false`), has: `mode = "none"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := run(t, newWorkspace(t, nil), storeOf(t, jobWith(c.keys)), c.shell)
			if len(r.Jobs) != 1 || r.Jobs[0].Enabled == c.off {
				t.Fatalf("want one job, off: %v\n%s", c.off, r.shown())
			}
			r.wantSaid(t, r.Jobs[0])
			_, keys, _ := strings.Cut(r.after.Files["manifests/x.toml"].Text, "\n\n")
			wantIn(t, keys, c.has)
			wantIn(t, r.shown(), c.said)
			if c.lacks != "" && strings.Contains(keys, c.lacks) {
				t.Errorf("%q is in:\n%s", c.lacks, keys)
			}
			if strings.Contains(r.shown(), "Left out") != (c.name == "unknown keys" || c.name == "stream" || c.name == "older delivery") {
				t.Errorf("keys left out:\n%s", r.shown())
			}
		})
	}
}

func TestAnIntervalKeepsItsRhythm(t *testing.T) {
	r := run(t, newWorkspace(t, nil), storeOf(t, jobWith(`schedule: {kind: "every", everyMs: 21600000, anchorMs: 1767230100000}`)), false)
	next, _ := r.after.Job("x").Schedule.After(now())
	if want := time.Date(2027, 1, 1, 13, 15, 0, 0, time.UTC); !next.Equal(want) {
		t.Errorf("next run at %v, want %v", next, want)
	}
}

func TestAModelWithNoPriceFallsBackUnderADollarBudget(t *testing.T) {
	dir := newWorkspace(t, map[string]string{"manifests/settings.toml": "budget.dailyUSD = 1.0"})
	r := run(t, dir, storeOf(t, jobWith(`payload: {message: "Hi", model: "openai/unpriced"}`)), false)
	wantIn(t, r.shown(), "Imported 1 job", "has no price")
}

func TestAdviceEndsTheReport(t *testing.T) {
	event := func(id, text string) string {
		return jobWith(`id: "` + id + `", name: "` + id + `", payload: {text: "` + text + `"}`)
	}
	r := run(t, newWorkspace(t, nil), storeOf(t,
		event("news", "Summarize the news"), event("talk", "Summarize our conversation"), event("water", "提醒：喝水"), event("backup", "Run ./backup.sh"),
		jobWith(`schedule: {everyMs: 600000}, payload: {message: "Append the price to prices.csv"}`)), true)
	want := []Advice{{"news", "could be isolated"}, {"water", `"message"`}, {"backup", `"command"`}, {"x", "a when"}}
	if len(r.Advice) != len(want) {
		t.Fatalf("advice: %+v", r.Advice)
	}
	_, end, _ := strings.Cut(r.shown(), "What could cost less")
	for i, a := range want {
		wantIn(t, r.Advice[i].Job+r.Advice[i].Text, a.Job, a.Text)
		wantIn(t, end, a.Job, a.Text)
	}
}
