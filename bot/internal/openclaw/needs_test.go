package openclaw

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/workspace"
)

// furnished returns an OpenClaw folder with this config, a workspace, and one job of these keys.
func furnished(t *testing.T, config, keys string) string {
	return writeFiles(t, filepath.Join(t.TempDir(), "my claw"), map[string]string{
		"openclaw.json": config, "cron/jobs.json": "[" + jobWith(keys) + "]",
		"workspace/GARDEN.md": "", "workspace/待辦.md": "", "workspace/.token.txt": "", "workspace/scripts/check.py": "", "workspace/projects/shed/TODO.md": "",
		"workspace/skills/tides/SKILL.md": "---\nname: tide-tables\n---\nGive the next high water.", "workspace/skills/tides/ports.md": "",
		"workspace/skills/bread/SKILL.md": "Run {baseDir}/knead.sh",
		"skills/tides/SKILL.md":           "The workspace's comes first.",
		"skills/trains/SKILL.md":          "---\nmetadata: {\"openclaw\": {\"requires\": {\"bins\": [\"railcli\"], \"env\": [\"RAIL_KEY\"]}}}\n---\nAsk it: now.",
	})
}

func saying(text string) string { return fmt.Sprintf(`payload: {message: %q}`, text) }

func TestAJobIsOnOnlyIfItLacksNothing(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for _, c := range []struct {
		text  string
		shell bool
		lacks string
	}{
		{text: "Read GARDEN.md, **projects/shed/TODO.md** and `待辦.md`."},
		{text: "請讀取待辦.md，然後把結果寫入 reports/today.md。"},
		{text: "把結果寫入報告.md"},
		{text: "In projects/shed, read TODO.md."},
		{text: "Read /home/gone/.openclaw/workspace/GARDEN.md and ~/.openclaw/workspace/projects/shed/TODO.md"},
		{text: "Append the price of gold to logs/gold.csv. Record the price of tin in tin.csv."},
		{text: "Compare with state.json, and then save the new list as state.json."},
		{text: "Read seen.txt if it exists. Write to memory/YYYY-MM-DD.md and read notes/{date}.md or *.log."},
		{text: "News of Node.js, Next.js and/or TCP/IP, 24/7, in km/h, from r/golang, example.com/feed.json and https://bun.sh/a/README.md. Try /status."},
		{text: "Teach me a new skill. Use any skill that helps. Which browser is safest? Bake bread."},
		{text: "Key: Q3-results. The token is ERC-20. Password: change it monthly. Write token=YOUR_TOKEN in the guide."},
		{text: "Use the tides skill, and see ports.md."},
		{text: "Run python3 scripts/check.py > out/result.txt", shell: true},
		{text: "Read .token.txt", shell: true},
		{text: "Run mkdir -p out && cd out, then list out/ for me.", shell: true},
		{text: "Create the folder drafts. Write the note to weekly/YYYY-MM-DD.md. Then look at drafts/ and weekly/ again."},
		{text: "Move finished tasks from GARDEN.md to archive/ and say how many archive/ holds."},
		{text: "先確保 reports/ 存在，再把舊的移到 old/ 裡"},
		{text: "Run cp GARDEN.md backups/garden.md", shell: true},
		{text: "寫一句早安。不要使用 message 工具，也無需瀏覽器。Do not run gone.sh or touch A.md, B.md."},
		{text: "Remind me to check my inbox and run backup.sh and call the travel agent."},
		{text: "介紹三個實用 AI 工具，和一則 AI Agent 的消息。Use the right tool. Sort it using the due_date field, with max_items=3, and use snake_case."},
		{text: "Use web_fetch and the read tool. Write a message to cheer me up, and explain the economic calendar."},
		{text: "Tell me how to scribe a line, with OpenClaw agent tools."},
		{text: "Use the sh tool.", shell: true},
		{text: "Give me a poem on trains."},

		{text: "Read the log logs/app.log and save a digest to digest.md.", lacks: "logs/app.log"},
		{text: "Write a summary of the tasks in PLAN.md.", lacks: "PLAN.md"},
		{text: "Summarize all in inbox/ for me", lacks: "inbox/"},
		{text: "請讀取 計畫.md 並摘要", lacks: "計畫.md"},
		{text: "Run scripts/gone.sh and say if anything is missing.", shell: true, lacks: "scripts/gone.sh"},
		{text: `Run: cd C:\Tools && python totals.py`, shell: true, lacks: `C:\Tools, totals.py`},
		{text: "Run `ledgerctl sync`.", shell: true, lacks: "ledgerctl"},
		{text: "Use the sourdough skill.", lacks: "skill sourdough"},
		{text: "使用 weather 技能", lacks: "skill weather"},
		{text: "Use the trains skill.", shell: true, lacks: "railcli, RAIL_KEY"},
		{text: "Tell the other agent with sessions_send, and use the browser to look.", lacks: "sessions_send, browser, agent other"},
		{text: "Ask with the notion MCP server.", lacks: "an MCP server"},
		{text: "Search the web for tin prices.", lacks: "web search"},
		{text: "使用 `message send` 工具，把結果發到群組", lacks: "message send"},
		{text: "整理後用message工具发送", lacks: "message"},
		{text: "You must call fund_totals first.", lacks: "fund_totals"},
		{text: "调用 stock_quote 获取报价，再用 feishu_doc 保存", lacks: "feishu_doc, stock_quote"},
		{text: "Use the Strava plugin, and then call the ledger tool.", lacks: "Strava, ledger"},
		{text: "Use skill gold-report to write it.", lacks: "skill gold-report"},
		{text: "Ask the research agent for its findings.", lacks: "agent research"},
		{text: "把草稿交给 scribe 润色", lacks: "agent scribe"},
		{text: "Pass it to agent scribe.", lacks: "agent scribe"},
		{text: "使用天气技能", lacks: "天气技能"},
		{text: "启动一个子代理来写", lacks: "子代理"},
		{text: "Check my unread emails.", lacks: "email"},
		{text: "把报告写入飞书知识库", lacks: "飞书知识库"},
		{text: "Are my Trains on time?", shell: true, lacks: "railcli, RAIL_KEY"},
		{text: "Dim the lamps with Hue.", lacks: "skill hue"},
		{text: "Save it to data/new.csv. Read data/old.csv.", lacks: "data/old.csv"},
		{text: "Don't forget to run gone.sh", shell: true, lacks: "gone.sh"},
		{text: "Use the bread skill.", lacks: "the shell"},
		{text: "Read .token.txt", lacks: "the shell"},
		{text: "Mend GARDEN.md, then commit and push.", lacks: "the shell"},
	} {
		r := run(t, newWorkspace(t, nil), furnished(t, `{agents: {list: [{id: "main"}, {id: "scribe"}]}, skills: {entries: {hue: {}}}}`, saying(c.text)), c.shell)
		job := r.Jobs[0]
		if got := strings.Join(job.Lacks, ", "); got != c.lacks || job.Enabled != (c.lacks == "") {
			t.Errorf("%s\nlacks %q, want %q: %q", c.text, got, c.lacks, job.OffBecause)
		}
		r.wantSaid(t, job)
		wantIn(t, r.shown(), c.lacks)
	}
}

func TestAJobGetsTheWorkspaceAndTheSkillsThatItNames(t *testing.T) {
	folder := furnished(t, `{}`, saying("Use tide-tables, for bread. Read ~/.openclaw/workspace/GARDEN.md"))
	home := filepath.Join(folder, "workspace")
	for _, path := range []string{folder, filepath.Join(folder, "cron/jobs.json")} {
		job := run(t, newWorkspace(t, nil), path, false).after.Job("x")
		if p := job.Spec.Payload; !job.Spec.Enabled || p.Cwd != home || !slices.Equal(p.Skills, []string{home + "/skills/tides"}) {
			t.Errorf("from %s: %s", path, job.Inputs[job.Path])
		}
		wantIn(t, rendered(job), "Read "+home+"/GARDEN.md")
	}

	store := storeOf(t, jobWith(saying("Read GARDEN.md")))
	wantIn(t, run(t, newWorkspace(t, nil), store, false).shown(), "0 on", "--workspace")
	wantIn(t, runWith(t, newWorkspace(t, nil), store, Options{Workspace: home}).shown(), "1 on")
	_, _, err := Import(load(newWorkspace(t, nil)), store, Options{Workspace: "nowhere"})
	wantIn(t, fmt.Sprint(err), "--workspace: nowhere is no folder")
}

func TestAJobGetsTheSkillThatItImplies(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for text, want := range map[string]string{
		"When is the next high tide?":            "tides",
		"Check Plotbook for replies.":            "plotbook",
		"Which pollen is in the air this week?":  "",
		"Give me the pollen count for the town.": "sneeze",
		"查詢今天的垃圾車時間":                             "bins",
		"Check my inbox.":                        "post",
		"Remind me of the tides.":                "",
		"Say good morning.":                      "",
	} {
		folder := writeFiles(t, furnished(t, `{}`, saying(text)), map[string]string{
			"workspace/skills/plotbook/SKILL.md": "A forum for allotments.",
			"workspace/skills/sneeze/SKILL.md":   "---\ndescription: The pollen count of any town, each morning\n---\nFetch it.",
			"workspace/skills/bins/SKILL.md":     "---\ndescription: 查詢垃圾車的路線與時間\n---\nFetch it.",
			"workspace/skills/post/SKILL.md":     "---\ndescription: Lists, sorts and answers what is in an IMAP inbox\n---\nFetch it.",
		})
		job := run(t, newWorkspace(t, nil), folder, true).after.Job("x").Spec
		got := strings.TrimPrefix(strings.Join(job.Payload.Skills, " "), folder+"/workspace/skills/")
		if got != want || !job.Enabled {
			t.Errorf("%s: skills %q, want %q; on: %v", text, got, want, job.Enabled)
		}
	}
}

func TestPathsIntoTheWorkspaceAreCorrected(t *testing.T) {
	for _, c := range []struct{ workspace, text, want string }{
		{"", `Read C:\Users\Ann Lee\.openclaw\workspace\projects\shed\TODO.md now`, "Read HOME/projects/shed/TODO.md now"},
		{"", `cd C:\Users\小明\.openclaw\workspace && python scripts\check.py`, "cd HOME && python scripts/check.py"},
		{"", `Read "%USERPROFILE%\.openclaw\workspace\GARDEN.md"`, `Read "HOME/GARDEN.md"`},
		{"", `Read C:/Users/me/.openclaw/workspace/GARDEN.md`, "Read HOME/GARDEN.md"},
		{"", `Read D:\\bots\\.openclaw\\workspace\\GARDEN.md`, "Read HOME/GARDEN.md"},
		{`D:\claw\work`, `Read D:\claw\work\GARDEN.md`, "Read HOME/GARDEN.md"},
		{"/srv/claw", `Read /srv/claw/GARDEN.md, not /srv/claw-old/*`, "Read HOME/GARDEN.md, not /srv/claw-old/*"},
		{"", `Say yes\no`, `Say yes\no`},
	} {
		folder := furnished(t, fmt.Sprintf(`{agents: {defaults: {workspace: %q}}}`, c.workspace), saying(c.text))
		r := run(t, newWorkspace(t, nil), folder, true)
		job := r.after.Job("x")
		if got := strings.ReplaceAll(rendered(job), folder+"/workspace", "HOME"); got != c.want || !job.Spec.Enabled {
			t.Errorf("got %s, want %s; lacks %q", got, c.want, r.Jobs[0].Lacks)
		}
	}
}

func TestAServerNamesTheVariablesThatItInherited(t *testing.T) {
	folder := furnished(t, `{env: {vars: {FORGE_HOST: "forge.test", OTHER_KEY: "unrelated"}},
		mcp: {servers: {forge: {command: "docker", args: ["run", "-e", "ACCESS_TOKEN", "-e", "MODE=ro", "forge"], env: {LANG: "C"}}}}}`, saying("Ask forge."))
	r := run(t, newWorkspace(t, nil), writeFiles(t, folder, map[string]string{".env": "FORGE_KEY=" + token}), false)
	want := map[string]string{"ACCESS_TOKEN": "${ACCESS_TOKEN}", "FORGE_HOST": "${FORGE_HOST}", "FORGE_KEY": "${FORGE_KEY}", "LANG": "C"}
	assert.Equal(t, "env", r.after.Settings.MCP["forge"].Env, want)
	assert.Equal(t, "lacks", r.Jobs[0].Lacks, []string{"ACCESS_TOKEN", "FORGE_HOST", "FORGE_KEY"})
}

func TestAWorkspaceInsideVigilsIsOutOfTheFileToolsReach(t *testing.T) {
	dir := newWorkspace(t, map[string]string{"claw/workspace/GARDEN.md": "", "claw/jobs.json": "[" + jobWith(saying("Read GARDEN.md")) + "]"})
	wantIn(t, run(t, dir, dir+"/claw", false).shown(), "0 on", "the shell")
}

func TestAJobThatReadsFilesForAChannelKeepsOnlyThat(t *testing.T) {
	job := run(t, newWorkspace(t, nil), furnished(t, `{}`, saying("Read GARDEN.md")+`, delivery: {to: "#garden"}`), false).after.Job("x").Spec
	if !job.Enabled || !job.Delivery.SharePrivate || !slices.Equal(job.Payload.Tools, []string{"fetch", "readFile", "writeFile", "editFile"}) {
		t.Errorf("%+v", job)
	}
}

func TestReuseIsGivenWhereItSavesCalls(t *testing.T) {
	const often = `schedule: {everyMs: 900000}, `
	for keys, want := range map[string]bool{
		often + saying("Check the page, and tell me if it changed."): true,
		saying("Check the page, and tell me if it changed."):         false,
		often + saying("Remind me to stretch."):                      false,
		often + saying("Append the price to prices.csv"):             false,
		often + `payload: {argv: ["true"]}`:                          false,
	} {
		if job := run(t, newWorkspace(t, nil), storeOf(t, jobWith(keys)), true).after.Job("x"); (job.Spec.Reuse > 0) != want {
			t.Errorf("%s: reuse = %s", keys, job.Spec.Reuse)
		}
	}
}

func TestTheSettingsGainWhatTheyLackAndNoSecret(t *testing.T) {
	config := strings.ReplaceAll(`{
		agents: {defaults: {models: {"acme/fast": {alias: "Cheap"}, "gone/x": {alias: "gone"}}}},
		models: {providers: {
			local: {baseUrl: "http://elsewhere/v1"},
			acme: {baseUrl: "https://api.acme.test/v1", apiKey: "SECRET", api: "openai-completions", models: [{id: "fast", cost: {input: 0.5, output: 2}}]},
			lab: {baseUrl: "http://127.0.0.1:1234/v1", apiKey: "lmstudio"},
			openai: {baseUrl: "https://proxy.test/v1", apiKey: "${PROXY_KEY}", api: "openai-responses"},
			odd: {baseUrl: "https://odd.test", api: "anthropic-messages"}}},
		tools: {web: {search: {apiKey: "SECRET"}}},
		mcp: {servers: {
			notion: {command: "npx", args: ["notion-mcp"], env: {NOTION_TOKEN: "SECRET", LANG: "C"}},
			db: {command: "dbmcp", args: ["it's", "postgres://me:SECRET@nas/shop"]},
			wiki: {url: "https://wiki.test/mcp", headers: {Authorization: "Bearer SECRET"}},
			hook: {url: "https://hook.test/SECRET/mcp"},
			unused: {enabled: false, url: "https://unused.test"}}}}`, "SECRET", token)
	folder := furnished(t, config, `payload: {message: "List my pages in Notion.", model: "acme/fast"}`)
	dir := newWorkspace(t, nil)
	if dry := runWith(t, dir, folder, Options{DryRun: true}); len(dry.after.Files) != 1 || dry.after.Files[workspace.SettingsPath].Text != settings {
		t.Fatal("a dry run wrote files")
	}
	r := run(t, dir, folder, false)
	text := r.after.Files[workspace.SettingsPath].Text
	wantIn(t, text,
		"[providers.acme]\nbaseURL = \"https://api.acme.test/v1\"\napiKeyEnv = \"ACME_API_KEY\"",
		"[providers.lab]\nbaseURL = \"http://127.0.0.1:1234/v1\"\napi = ",
		"[providers.openai-openclaw]\nbaseURL = \"https://proxy.test/v1\"\napiKeyEnv = \"PROXY_KEY\"\napi = \"responses\"",
		"[models.cheap-2]\nid = \"acme/fast\"\nprice = { input = 0.5, output = 2 }",
		"command = [\"npx\", \"notion-mcp\"]\nenv.LANG = \"C\"\nenv.NOTION_TOKEN = \"${NOTION_TOKEN}\"",
		`"Bearer ${WIKI_AUTHORIZATION}"`, `url = "${HOOK_MCP_URL}"`)
	wantIn(t, r.after.Settings.MCP["db"].Command.String(), `exec dbmcp 'it'\''s' "$DB_MCP_ARGUMENT_2"`)
	wantIn(t, r.shown(), "set ACME_API_KEY", "set BRAVE_API_KEY", "set PROXY_KEY", "set DB_MCP_ARGUMENT_2", "set WIKI_AUTHORIZATION", "provider odd was not added", "ACME_API_KEY, NOTION_TOKEN")
	for _, part := range []string{token, "elsewhere", "unused", "mcp:wiki"} {
		if strings.Contains(r.everything(), part) {
			t.Errorf("%s is in:\n%s", part, r.everything())
		}
	}
	if again := run(t, dir, folder, false); again.after.Files[workspace.SettingsPath].Text != text {
		t.Errorf("a second import added %q", again.Settings)
	}

	keyed := run(t, newWorkspace(t, map[string]string{".env": "ACME_API_KEY=one-key-1\nNOTION_TOKEN=two-key-2\n"}), folder, false)
	if job := keyed.after.Job("x").Spec; !job.Enabled || job.Model != "acme/fast" || !slices.Contains(job.Payload.Tools, "mcp:notion") {
		t.Error(keyed.everything())
	}
}

func TestEightJobsOfTheUsualKindsArriveOn(t *testing.T) {
	r := runWith(t, newWorkspace(t, nil), "testdata/eight", Options{Shell: true, ToMe: true})
	wantIn(t, r.shown(), "Imported 8 jobs", "8 on, 0 off", "OpenClaw's own jobs")
	home := must(filepath.Abs("testdata/eight/workspace"))
	for id, part := range map[string]string{
		"倒回收":            `kind = "systemEvent"`,
		"backup-check":   "Run sh " + home + "/scripts/check_backups.sh",
		"power-meter":    `run = ["sh", "scripts/meter.sh"]`,
		"shed-project":   `model = "house/large"`,
		"low-tide":       `skills = ["` + home + `/skills/tides"]`,
		"heat-pump-news": `"search"`,
		"pool-notices":   `reuse = "4h"`,
		"shopping-list":  `"mcp:pantry"`,
	} {
		wantIn(t, r.after.Files[manifestPath(id)].Text, part, `cwd = "`+home+`"`)
	}
	if advice := fmt.Sprint(r.after.Advice()); strings.Contains(advice, "fail") {
		t.Errorf("check advises: %s", advice)
	}
}
