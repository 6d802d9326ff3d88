package openclaw

import (
	"slices"
	"strings"
	"testing"
)

const checklist = "# Checks\n- Is {{ this }} done?\n"

func folderWith(t *testing.T, config string, jobs ...string) string {
	return writeFiles(t, t.TempDir(), map[string]string{
		"openclaw.json": config, "workspace/HEARTBEAT.md": checklist, "cron/jobs.json": "{jobs: [" + strings.Join(jobs, ",") + "]}",
	})
}

func TestAWholeFolder(t *testing.T) {
	dir := newWorkspace(t, nil)
	folder := folderWith(t, `// JSON5
		{agents: {defaults: {userTimezone: 'Asia/Taipei', workspace: '/home/gone/.openclaw/workspace', models: {'local/tiny': {alias: 'Tiny'}},
			heartbeat: {every: '45', model: 'tiny', activeHours: {start: '08:00', end: '24:00'}, target: 'last',},}}}`,
		jobWith(`sessionTarget: "main", wakeMode: "next-heartbeat"`))
	r := run(t, dir, folder, false)
	wantIn(t, r.after.Files["manifests/heartbeat.toml"].Text, `model = "local/tiny"`, `every = "45m"`, "start = \"08:00\"\nend = \"24:00\"\ntimezone = \"Asia/Taipei\"")
	if beat := r.after.Heartbeat("U0OWNER001"); beat == nil || r.after.Files["prompts/HEARTBEAT.md"].Text != checklist {
		t.Fatal(r.everything())
	}
	if mode := r.after.Job("x").Spec.WakeMode; mode != "next-heartbeat" {
		t.Errorf("wakeMode = %s", mode)
	}
	if again := run(t, dir, folder, false); len(again.after.Files) != len(r.after.Files) || len(again.Skipped) != 2 {
		t.Error(again.shown())
	}
}

func TestHeartbeatSettings(t *testing.T) {
	for _, c := range []struct {
		settings string
		off      bool
		want     string
	}{
		{``, false, `every = "30m"`},
		{`every: "0m"`, true, "was off"},
		{`every: "often"`, true, `"often"`},
		{`target: "none"`, false, `mode = "none"`},
		{`target: "whatsapp", to: "+1555"`, true, "whatsapp"},
		{`target: "slack", to: "#ops"`, true, "sharePrivate"},
		{`target: "slack", to: "#ops", isolatedSession: true`, false, "sessionTarget = \"isolated\"\nmemory = false"},
		{`directPolicy: "block"`, true, "directPolicy"},
		{`activeHours: {start: "08:00", end: "08:00"}`, true, "active hours"},
		{`prompt: "Be brief."`, false, "Be brief.\n\n# Checks"},
		{`ackMaxChars: 300`, false, `"heartbeat.ackMaxChars"`},
	} {
		r := run(t, newWorkspace(t, nil), folderWith(t, `{agents: {defaults: {heartbeat: {`+c.settings+`}}}}`), false)
		if len(r.Jobs) != 1 || r.Jobs[0].Enabled == c.off {
			t.Fatalf("%s: %s", c.settings, r.shown())
		}
		r.wantSaid(t, r.Jobs[0])
		wantIn(t, r.everything(), c.want)
	}
}

func TestTheWorkspacesOwnHeartbeatAndChecklistStay(t *testing.T) {
	const own = "schedule.every = \"1h\"\npayload.kind = \"heartbeat\"\n"
	for name, c := range map[string]struct {
		files map[string]string
		off   bool
	}{
		"a checklist of comments": {map[string]string{"prompts/HEARTBEAT.md": "<!-- empty -->"}, false},
		"a heartbeat":             {map[string]string{"manifests/heartbeat.toml": own}, true},
		"a heartbeat that is off": {map[string]string{"manifests/heartbeat.toml": "enabled = false\n" + own}, false},
	} {
		r := run(t, newWorkspace(t, c.files), folderWith(t, `{}`), false)
		job := r.Jobs[0]
		if job.Enabled == c.off || r.after.Job(job.ID).Checklist != strings.TrimSpace(checklist) || job.Prompt == "prompts/HEARTBEAT.md" {
			t.Errorf("%s: %s", name, r.everything())
		}
		if c.off {
			wantIn(t, r.shown(), "Copy the lines of prompts/openclaw/heartbeat-2.md into prompts/HEARTBEAT.md")
		}
	}
}

func TestAnExportsHeartbeat(t *testing.T) {
	const monitor = `{id: "7", declarationKey: "heartbeat:main", name: "heartbeat-main", agentId: "main", sessionTarget: "main", wakeMode: "next-heartbeat",
		schedule: {kind: "every", everyMs: 3600000, anchorMs: 60000}, payload: {kind: "heartbeat"}}`
	alone := run(t, newWorkspace(t, nil), storeOf(t, monitor), false)
	wantIn(t, alone.everything(), "Imported 1 job", `every = "1h"`, "cron scratch", "whole folder")

	joined := run(t, newWorkspace(t, nil), folderWith(t, `{agents: {defaults: {heartbeat: {every: "1h", model: "cheap"}}}}`, monitor), false)
	wantIn(t, joined.everything(), "Imported 1 job", "anchor", `model = "cheap"`, checklist)
	if strings.Contains(joined.shown(), "Left out") {
		t.Error(joined.shown())
	}
}

func TestOnlyAgentsWithAHeartbeatOfTheirOwnBeat(t *testing.T) {
	for _, roster := range []string{`list: [{id: "main"}, {id: "ops", heartbeat: {every: "2h"}}]`, `entries: {main: {default: true}, ops: {heartbeat: {every: "2h"}}}`} {
		folder := folderWith(t, `{agents: {defaults: {heartbeat: {model: "cheap"}}, `+roster+`}}`)
		r := run(t, newWorkspace(t, nil), writeFiles(t, folder, map[string]string{"workspace-ops/HEARTBEAT.md": "- Ops"}), false)
		if job := r.after.Job("heartbeat-ops"); len(r.Jobs) != 1 || job.Checklist != "- Ops" || job.Spec.Model != "cheap" || job.Spec.Schedule.Every.String() != "2h" {
			t.Error(r.everything())
		}
	}
}

func TestTheConfigsLimitsHold(t *testing.T) {
	r := run(t, newWorkspace(t, nil), folderWith(t, `{cron: {enabled: false}, tools: {deny: ["group:runtime", "write"]}}`, jobWith(`payload: {message: "Hi"}`)), true)
	if job := r.after.Job("x").Spec; job.Enabled || !slices.Equal(job.Payload.Tools, []string{"fetch", "readFile", "editFile", "recall"}) {
		t.Error(r.everything())
	}
}

func TestAFolderWithNoStoreSaysHowToExport(t *testing.T) {
	r := run(t, newWorkspace(t, nil), writeFiles(t, t.TempDir(), map[string]string{"openclaw.json": "{}"}), false)
	wantIn(t, r.shown(), "Imported no jobs", "openclaw cron list --all --json")
}
