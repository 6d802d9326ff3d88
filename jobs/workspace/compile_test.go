package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/manifests"
	"github.com/vigil/vigil/prompts"
)

func TestJobProblems(t *testing.T) {
	const feed = `sources.news = { kind = "feed", url = "https://example.com" }` + "\n"
	const quiet = `delivery.quietHours = { start = "23:00", end = "08:00" }` + "\n"
	for _, c := range []struct{ text, want string }{
		{say + `wehn = "true"`, `2: unknown key "wehn": did you mean "when"?`},
		{say + `owner = "U3"`, `2: U3 is not an owner: add them to owners in manifests/settings.toml, or remove this line`},
		{ask + `model = "chaep"`, `2: unknown model "chaep": did you mean "cheap"?`},
		{say + `model = "llama"`, `2: unknown model "llama": write "provider/id", or add [models.llama] to manifests/settings.toml`},
		{ask + "enabled = false\n" + `model = "opnai/x"`, `3: unknown provider "opnai": did you mean "openai"?`},
		{ask + `model = "local/x"`, `2: unknown provider "local": add [providers.local] to manifests/settings.toml`},
		{"[payload]\nkind = 'heartbeat'\ntools = ['mcp:githb/search']", `3: unknown MCP server "githb": did you mean "github"?`},
		{say + "[sources.x]\nkind = 'mcp'\nserver = 'jira'\ntool = 't'", `4: unknown MCP server "jira": add [mcp.jira] to manifests/settings.toml`},
		{say + `schedule.cron = "61 * * * *"`, `2: schedule.cron: cron "61 * * * *": the minute "61" is out of range or malformed: use 0-59…`},
		{say + `schedule.cron = "0 0 30 2 *"`, `2: schedule.cron: cron "0 0 30 2 *" never fires: choose a day and time that exist in its months`},
		{say + "schedule.cron = '0 3 * * *'\nactiveHours = { start = '8:00', end = '20:00' }", `2: schedule.cron: cron "0 3 * * *" never fires inside the active hours (08:00-20:00): change one of the two`},
		{say + "schedule.at = '2027-01-05 03:00'\nactiveHours = { start = '8:00', end = '20:00' }", `2: schedule.at: at Tuesday 5 January 2027 at 03:00 never fires inside the active hours…`},
		{say + `delivery.quietHours = { start = "00:00", end = "24:00" }`, `2: delivery.quietHours never end, so nothing would be posted: shorten them, or write mode = "none"`},
		{say + "when = 'news.changed'\nsources.news.kind = 'fed'", `3: unknown kind of source "fed": did you mean "feed"?`},
		{say + `sources.news.kind = "feed"`, `2: a source of kind "feed" needs url: add it under [sources.news]`},
		{say + feed + `when = "len(news.nwe) > 0"`, `3: when: news has no field "nwe": did you mean "new"?`},
		{say + `when = "hour"`, `2: when: hour is a number, not true or false: compare it…`},
		{say + `when = "result.text != ''"`, `2: when: there is no result yet: test it in postWhen`},
		{ask + "output.score.type = 'number'\npostWhen = 'result.scor > 5'", `3: postWhen: result has no field "scor": did you mean "score"?`},
		{ask + "output.score.type = 'string'\npostWhen = 'result.score > 5'", `3: postWhen: result.score > 5: > does not work on a string and a number: convert…`},
		{say + `delivery.dedupeKey = "reslt.text"`, `2: delivery.dedupeKey: unknown name "reslt": did you mean "result"?`},
		{say + quiet + `delivery.urgentWhen = "result.text"`, `3: delivery.urgentWhen: result.text is a string, not true or false: compare it…`},
		{"[payload]\nkind = 'message'\ntext = '{{ huor }}'", `3: payload.text: unknown name "huor": did you mean "hour"?`},
		{"[payload]\nkind = 'agentTurn'\nmessage = '{{ hour'", `3: payload.message: "{{" is never closed: end it with "}}"…`},
		{"[payload]\nkind = 'agentTurn'\nfile = 'breif.md'", `3: unknown file "prompts/breif.md": did you mean "prompts/brief.md"?`},
		{"[payload]\nkind = 'agentTurn'\nfile = 'team/markets.md'", `3: unknown file "prompts/team/markets.md": create it, or write message in its place`},
		{brief, `1: prompts/brief.md is empty: write the instructions there`},
	} {
		s := texts{SettingsPath: twoOwners + `mcp.github.command = "serve"`, briefPath: " \n", aPath: c.text, bPath: say}.compile()
		hasProblems(t, s, aPath+":"+c.want)
		equal(t, "the jobs beside "+c.text, idsOf(s.Jobs), "b")
	}
}

func TestProblemsComeTogetherAndInOrder(t *testing.T) {
	hasProblems(t, texts{bPath: "", aPath: say + "when = 'huor > 1'\nschedule.cron = 'x'\nowner = 'U3'", "manifests/all.toml": say}.compile(),
		"manifests/a.toml:2: when: …", "manifests/a.toml:3: schedule.cron: …", "manifests/a.toml:4: U3 is not an owner…",
		`manifests/all.toml: "all" means every job in commands: rename the file`, "manifests/b.toml:1: payload is missing: add …")
}

func TestPromptFileProblems(t *testing.T) {
	for text, want := range map[string]string{
		conflict:             ":2: a git conflict starts here: keep one side, and delete the <<<<<<<, ======= and >>>>>>> lines",
		"\xb7\x73\xbb\x44":   ": the text is in another encoding: save as UTF-8",
		"h\x00i\x00":         ": the text is in another encoding: save as UTF-8",
		"\ufeff<<<<<<< HEAD": ":1: a git conflict starts here…",

		strings.Repeat("x", manifest.MaxFileBytes+1): ": the file is over the limit of 256 KiB: make it smaller",
	} {
		s := hasProblems(t, texts{aPath: brief, bPath: brief, cPath: say, briefPath: text}.compile(), briefPath+want)
		equal(t, "the problems of each job", []int{len(s.ProblemsOf(aPath)), len(s.ProblemsOf(bPath)), len(s.ProblemsOf(cPath))}, []int{1, 1, 0})
	}

	// A template is right or wrong for one job, since each has its own variables.
	s := texts{aPath: brief, bPath: brief + `sources.f = { kind = "file", path = "f" }`, briefPath: "one\r\ntwo\r\n{{ f.text }}"}.compile()
	hasProblems(t, s, `prompts/brief.md:3: for manifests/a.toml: unknown name "f": use one of…`)
	equal(t, "the problems of each job", []int{len(s.ProblemsOf(aPath)), len(s.ProblemsOf(bPath))}, []int{1, 0})
}

func TestCompiledJob(t *testing.T) {
	s := hasProblems(t, texts{SettingsPath: twoOwners + `timezone = "Asia/Taipei"`, bPath: beat + `schedule.every = "0m"`, aPath: ask + `
		owner = "U2"
		when = "len(news.new) > 0 && chat.messagesToday == 0"
		postWhen = "result.score > 5 && result.big && result.topic != result.text"
		schedule = { cron = "0 * * * *", tz = "Europe/Paris" }
		activeHours = { start = "9:00", end = "17:00", days = ["mon"] }
		sources.news = { kind = "feed", url = "https://example.com" }
		sources.hidden = { kind = "file", path = "f", show = "none" }
		output = { topic.type = "string", score.type = "number", big.type = "bool" }`,
		cPath: say + `schedule.at = "2027-01-05 15:00"`,
	}.compile())
	a, b, c := jobOf(t, s, "a"), jobOf(t, s, "b"), jobOf(t, s, "c")
	newYear := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for job, want := range map[*Job]string{a: "2027-01-04 08:00:00", c: "2027-01-05 07:00:00"} {
		slot, _ := job.Schedule.After(newYear)
		equal(t, "the next slot of "+job.ID, slot.UTC().Format(time.DateTime), want)
	}
	equal(t, "targets", []string{a.Target(), b.Target()}, []string{"U2", "U1"})
	equal(t, "kinds", []record.Kind{a.Kind(), b.Kind()}, []record.Kind{record.IsolatedWork, record.HeartbeatWork})
	equal(t, "scheduled", []bool{a.Scheduled(), b.Scheduled()}, []bool{true, false})
	equal(t, "output", a.Output, []string{"topic", "score", "big"})
	equal(t, "uses", []bool{a.Uses("chat"), a.Uses("usage")}, []bool{true, false})
	equal(t, "looks", a.Looks(), []string{"news (feed)"})
}

func TestFind(t *testing.T) {
	s := texts{"manifests/News.toml": say, "manifests/cafe\u0301.toml": say, aPath: say + "wehn = 1", bPath: brief, briefPath: conflict}.compile()
	for name, want := range map[string]string{
		"news": "News", "manifests/News.toml": "News", "caf\u00e9": "cafe\u0301",
		"Nwes":    `unknown job "Nwes": did you mean "News"?`,
		"weather": "unknown job \"weather\": `list` shows the jobs",
		"a":       `a has never loaded: manifests/a.toml:2: unknown key "wehn": did you mean "when"?`,
		"b":       "b has never loaded: prompts/brief.md:2: a git conflict starts here: keep one side, and delete the <<<<<<<, ======= and >>>>>>> lines",
	} {
		if job, err := s.Find(name); err != nil {
			equal(t, name, err.Error(), want)
		} else {
			equal(t, name, job.ID, want)
		}
	}
	equal(t, "broken", []bool{s.Broken("a"), s.Broken("News"), s.Broken("weather")}, []bool{true, false, false})
}

func TestShippedWorkspaceLoads(t *testing.T) {
	dir := t.TempDir()
	for folder, files := range map[string]fs.FS{ManifestsDir: manifests.Files, PromptsDir: prompts.Files} {
		assert.NoError(t, os.CopyFS(filepath.Join(dir, folder), files))
	}
	s := hasProblems(t, load(t, dir, Past{}))
	equal(t, "the checklist", substance(s.Files["prompts/HEARTBEAT.md"].Text), "")
}

func TestJobLimit(t *testing.T) {
	assert.Long(t)
	files := texts{}
	for i := range MaxJobs {
		files[fmt.Sprintf("manifests/job%05d.toml", i)] = say
	}
	full := hasProblems(t, files.compile())

	files[aPath] = say
	const refusal = ": there are 10001 jobs, and the limit is 10000: this one and any after it are not loaded; delete some"
	over := hasProblems(t, files.after(Past{Snapshot: full}), aPath+refusal)
	equal(t, "the jobs are those that ran already", slices.Equal(over.Jobs, full.Jobs), true)
	equal(t, "jobs at a first load", len(hasProblems(t, files.compile(), "manifests/job09999.toml"+refusal).Jobs), MaxJobs)

	delete(files, "manifests/job00007.toml")
	jobOf(t, hasProblems(t, files.after(Past{Snapshot: over})), "a")
}
