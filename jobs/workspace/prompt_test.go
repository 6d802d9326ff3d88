package workspace

import (
	"regexp"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source"
)

func TestChecklist(t *testing.T) {
	checklist := func(files texts) string {
		return jobOf(t, hasProblems(t, files.with(texts{aPath: beat}).compile()), "a").Checklist
	}
	equal(t, "a missing checklist", checklist(texts{}), "")
	for _, empty := range []string{
		"", " \n\t\n\u3000", "\ufeff# 清單\r\n\r\n## Today\r\n", "Title\n=====\n", "#", "<!--\n- check mail\n-->",
		"- [ ]\n* [x] \n+ []\n  -\n1.\n2) [ ]", "---\n***\n* * *", "```markdown\n# Title\n```",
	} {
		equal(t, "the checklist "+empty, checklist(texts{"prompts/HEARTBEAT.md": empty}), "")
	}
	for text, want := range map[string]string{
		"# List\r\n- [ ] 看信\r\n":           "# List\n- [ ] 看信",
		"<!-- a -->Check mail<!-- b -->":   "Check mail",
		"#ops needs a look":                "#ops needs a look",
		"Check mail\n---":                  "Check mail\n---",
		"- {{ is not a template in a list": "- {{ is not a template in a list",
	} {
		equal(t, "the checklist", checklist(texts{"prompts/HEARTBEAT.md": text}), want)
	}
}

func TestBuiltInPrompts(t *testing.T) {
	plain := texts{}.compile()
	for _, name := range []Prompt{ChatPrompt, GuestPrompt, JobPrompt, ReportPrompt, HeartbeatPrompt, SummaryPrompt, CondensePrompt, ReferencePrompt} {
		if plain.Prompt(name) == "" {
			t.Errorf("there is no built-in prompt %q", name)
		}
		path := BuiltinDir + "/" + string(name) + ".md"
		equal(t, path, texts{path: "Mine.\n"}.compile().Prompt(name), "Mine.")
		equal(t, "an empty "+path, texts{path: "<!-- later -->"}.compile().Prompt(name), plain.Prompt(name))
	}
}

func TestReferenceExamplesCompile(t *testing.T) {
	examples := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(texts{}.compile().Prompt(ReferencePrompt), -1)
	if len(examples) == 0 {
		t.Fatal("the reference has no examples")
	}
	for _, example := range examples {
		if s := (texts{aPath: example[1]}).compile(); len(s.Problems) > 0 {
			t.Errorf("%s%v", example[1], s.Problems)
		}
	}
}

// A key counts as named where it is code, a table or an assignment, and not where it is a word of a sentence.
func TestReferenceNamesEveryKey(t *testing.T) {
	_, keys, _ := strings.Cut(texts{}.compile().Prompt(ReferencePrompt), "## Keys")
	job, settings, _ := strings.Cut(keys, "## Settings")
	for section, keys := range map[string][]string{job: manifest.JobKeys(source.Kinds()), settings: manifest.SettingsKeys()} {
		for _, key := range keys {
			name := key[strings.LastIndex(key, ".")+1:]
			if !regexp.MustCompile("`" + name + "`|\\[" + name + "[].]|\\b" + name + " = ").MatchString(section) {
				t.Errorf("prompts/builtin/reference.md does not name %s", key)
			}
		}
	}
}
