package workspace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/manifest"
)

const (
	sayEach = `payload = { kind = "message", text = "${each.word}" }` + "\n"
	eachX   = `each.x.word = "one"` + "\n"
	eachY   = `each.y.word = "two"` + "\n"
)

func TestEachMakesJobs(t *testing.T) {
	s := hasProblems(t, texts{
		aPath: sayEach + `schedule.every = "${each.every}"
			sources.s = { kind = "http", url = "${each.url}/${PATH_KEY}" }
			each.x = { word = "a \"quote\"\nenabled = false ${each.url} $1", every = "1h", url = "https://${HOST}" }
			each."y.com" = { word = "b", every = "2h", url = "https://y.com" }`,
		bPath: sayEach,
	}.compile())
	equal(t, "jobs", idsOf(s.Jobs), "a/x a/y.com b")
	equal(t, "a value", s.Job("a/x").Spec.Payload.Text, "a \"quote\"\nenabled = false ${each.url} $1")
	equal(t, "secrets", s.Job("a/x").Secrets(), []string{"HOST", "PATH_KEY"})
	equal(t, "a duration", s.Job("a/y.com").Spec.Schedule.Every.Std().Hours(), 2)
	equal(t, "without [each]", s.Job("b").Spec.Payload.Text, "${each.word}")
	for name, want := range map[string]string{"a": "a/x a/y.com", "manifests/A.toml": "a/x a/y.com", "A/X": "a/x", "b": "b"} {
		jobs, err := s.FindAll(name)
		assert.NoError(t, err)
		equal(t, name, idsOf(jobs), want)
	}
	_, err := s.Find("a")
	equal(t, "one of several", fmt.Sprint(err), `"a" stands for 2 jobs: name one, like "a/x"`)
	equal(t, "broken", s.Broken("a") || s.Broken("a/gone"), false)
}

func TestEachTellsAProblemOnce(t *testing.T) {
	for text, want := range map[string]string{
		sayEach + "colour = 1\n" + eachX + eachY:             `:2: unknown key "colour"…`,
		sayEach + "when = 'nope'\n" + eachX + eachY:          `:2: when: …`,
		sayEach + "when = '${each.word}'\n" + eachX + eachY:  `:2: for each.x and 1 more: when: …`,
		sayEach + eachX + "each.y.wort = 'x'":                `:1: for each.y: payload.text uses ${each.word}, which is not set in [each.y]: did you mean "wort"?`,
		sayEach + "after = '${each.word}'\n" + eachX + eachY: `:2: after: unknown job "one"…`,
		sayEach + eachX + "each.y.word = 2":                  `:3: each.y.word must be text in quotes…`,
		sayEach + "[each]":                                   `:2: each names no job…`,
		sayEach + "each.x = 'one'":                           `:2: each.x must be a table…`,
		sayEach + "each.'a/b'.word = ''":                     `:2: each: "a/b" cannot be part of a job's id…`,
		sayEach + "[each.example.com]\nword = ''":            `:2: each.example.com is a table, where text belongs: put a name that has dots in quotes, like [each."example.com"]`,
		sayEach + manyInstances(1001):                        `:2: each has 1001 entries…`,
		say + "description = '" + strings.Repeat("${each.w}", 3) + "'\neach.x.w = '" + strings.Repeat("w", manifest.MaxFileBytes/2) + "'": `:3: its values add more than the limit…`,
	} {
		hasProblems(t, texts{aPath: text}.compile(), aPath+want)
	}
}

func manyInstances(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "each.n%d.word = 'w'\n", i)
	}
	return text.String()
}

func TestInstancesCountTowardsMaxJobs(t *testing.T) {
	assert.Long(t)
	files := texts{}
	for i := range 10 {
		files[fmt.Sprintf("manifests/m%d.toml", i)] = sayEach + manyInstances(1000)
	}
	full := hasProblems(t, files.compile())
	over := hasProblems(t, files.with(texts{aPath: sayEach + eachX + eachY}).after(Past{Snapshot: full}), aPath+": there are 10002 jobs…")
	equal(t, "jobs", len(over.Jobs), MaxJobs)
}

func TestInstancesKeepTheirLastGoodVersion(t *testing.T) {
	files := texts{aPath: sayEach + eachX + eachY}
	good := files.compile()
	equal(t, "lent", files.after(Past{Snapshot: good}).Job("a/y") == good.Job("a/y"), true)
	for _, edit := range []string{"each.z.other = ''", "after = 'nobody'"} {
		broken := texts{aPath: files[aPath] + edit}
		equal(t, edit, idsOf(broken.after(Past{Snapshot: good}).Jobs), "a/x* a/y*")
		equal(t, edit+", after a restart", idsOf(broken.after(Past{LastGood: good.GoodInputs}).Jobs), "a/x* a/y*")
	}
	never := texts{aPath: "?"}.compile()
	equal(t, "broken", never.Broken("a") && never.Broken("a/x"), true)
}

func TestAnInstanceIsNotDisturbedByTheOthers(t *testing.T) {
	before := texts{aPath: sayEach + eachX + eachY}.compile()
	edited := sayEach + "each.new.word = 'one'\n" + eachX + "each.y.word = 'changed'"
	after := texts{aPath: edited, bPath: edited}.compile()
	equal(t, "inputs", after.Job("a/x").OwnInputs(), before.Job("a/x").OwnInputs())
	equal(t, "after a rename", after.Job("b/x").Fingerprint(), before.Job("a/x").Fingerprint())
	equal(t, "a changed one", after.Job("a/y").Fingerprint() == before.Job("a/y").Fingerprint(), false)
	equal(t, "a twin", after.Job("a/new").Fingerprint() == after.Job("a/x").Fingerprint(), false)
}

func TestAfterNamesOneInstance(t *testing.T) {
	files := texts{aPath: sayEach + eachX + eachY, bPath: sayEach + "after = 'a/${each.word}'\neach.p.word = 'x'\neach.q.word = 'y'"}
	equal(t, "followers", idsOf(hasProblems(t, files.compile()).Followers("a/y")), "b/q")
	hasProblems(t, files.with(texts{cPath: say + "after = 'a'"}).compile(), cPath+`:2: after: "a" is a manifest with [each]: name one of its jobs, like "a/x"`)
}

func TestAdviceOnInstancesAndSubfolders(t *testing.T) {
	dir := texts{
		aPath: sayEach + eachX + eachY, EnvFile: "OPENAI_API_KEY=k",
		"manifests/old/api.toml": say, "manifests/tests/a.toml": "", "manifests/.git/x.toml": "",
	}.write(t, t.TempDir())
	var paths []string
	for _, advice := range load(t, dir, Past{}).Advice() {
		paths = append(paths, advice.Path)
	}
	equal(t, "advice", paths, []string{aPath, "manifests/old/api.toml"})
}
