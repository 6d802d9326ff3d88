package workspace

import (
	"fmt"
	"strings"
	"testing"
)

func TestAdviceOnFoldersSkillsAndReuse(t *testing.T) {
	const daily, often = "schedule.every = '1d'\n", "schedule.every = '10m'\n"
	for keys, want := range map[string]string{
		daily + "payload.cwd = 'gone'":                                  "the folder gone is not on this machine",
		daily + "payload.skills = ['skills/tides', 'skills/bread']":     "the skill skills/bread has no SKILL.md",
		daily + "payload.skills = ['skills/long']":                      "the skill skills/long is over 12000 tokens",
		daily + "payload.cwd = 'skills'\npayload.tools = ['editFile']":  "reach only notes/",
		daily + "payload.cwd = 'skills'\npayload.tools = ['shell']":     "",
		daily + "payload.cwd = 'notes'\npayload.tools = ['writeFile']":  "",
		daily + "payload.cwd = '..'\npayload.skills = ['skills/tides']": "",
		often:                  `or reuse = "4h"`,
		often + "reuse = '1h'": "",
	} {
		dir := texts{
			"manifests/a.toml": "payload.kind = 'agentTurn'\npayload.message = 'Go.'\n" + keys, "skills/tides/SKILL.md": "",
			"skills/long/SKILL.md": strings.Repeat("word ", 20_000), EnvFile: "OPENAI_API_KEY=is-set",
		}.write(t, t.TempDir())
		advice := hasProblems(t, load(t, dir, Past{})).Advice()
		if len(advice) != min(len(want), 1) || !strings.Contains(fmt.Sprint(advice), want) {
			t.Errorf("%s\ngot %v, want %q", keys, advice, want)
		}
	}
}

func TestOnlyAnEventAboutTheWorldSeemsToNeedNoConversation(t *testing.T) {
	for text, want := range map[string]bool{
		"Summarise today": false, "Anything left open?": false, "整理重點": false, "Compare the news with my plans": false, "今天的新聞": false,
		"Summarize the news": true, "Check https://example.com/": true, "台股收盤": true,
	} {
		dir := texts{"manifests/a.toml": fmt.Sprintf("payload = { kind = 'systemEvent', text = %q }", text)}.write(t, t.TempDir())
		if got := hasProblems(t, load(t, dir, Past{})).Job("a").NeedlesslyMain(); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
