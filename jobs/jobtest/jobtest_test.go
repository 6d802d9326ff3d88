package jobtest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/jobtest"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// watcher would fail if its source were really read.
	watcher = `when = "page.changed"
sources.page = { kind = "command", run = "exit 1" }
payload = { kind = "agentTurn", message = "What changed?" }`
	scorer = `postWhen = "result.score > 5"
output.score = { type = "number", description = "0-10" }
payload = { kind = "agentTurn", message = "Rate it." }`
	teller = `payload = { kind = "message", text = "{{ hour }} {{ job.first }} {{ job.failures }} {{ chat.messagesToday }} {{ len(watches) }} {{ state.low }} {{ event.id }}" }
delivery = { cooldown = "2h", quietHours = { start = "23:00", end = "08:00" } }`
	runner = `payload = { kind = "command", run = "exit 1" }`

	head    = "[[case]]\nnow = \"2027-01-05 09:00\"\n"
	changed = head + "sources.page = { text = \"new\", previous = { text = \"old\" } }\n"
	given   = "state.low = 4\nevent.id = \"e\"\n"
)

// run runs the cases of manifests/tests/job.toml. With no manifest, there is no such job.
func run(t *testing.T, job, cases string, only ...string) ([]jobtest.Report, []manifest.Problem) {
	t.Helper()
	dir := t.TempDir()
	err := os.MkdirAll(filepath.Join(dir, "manifests", "tests"), 0o700)
	for name, text := range map[string]string{"settings.toml": `timezone = "Asia/Taipei"`, "job.toml": job, "tests/job.toml": cases + "\n", "tests/.#job.toml": "litter"} {
		if text != "" {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, "manifests", name), []byte(text), 0o600))
		}
	}
	origin, readErr := workspace.ReadOrigin(dir, nil)
	results, problems, runErr := jobtest.Run(t.Context(), workspace.Compile(origin, workspace.Past{}), only)
	if err = errors.Join(err, readErr, runErr); err != nil {
		t.Fatal(err)
	}
	return results, problems
}

func TestACasePassesOrSaysHowItDiffers(t *testing.T) {
	for _, c := range []struct{ job, text, difference string }{
		{watcher, head + `expect = { outcome = "silent", reason = "when" }`, ""},
		{watcher, changed + "reply = \"It is new.\"\n" + `expect = { outcome = "posted", text = "It is new.", promptContains = ["new", "What changed?"] }`, ""},
		{watcher, changed + "reply = \"NO_REPLY\"\n" + `expect.outcome = "silent"`, ""},
		{watcher, changed + "reply = \"It is new.\"\npreferences = [\"No hats.\"]\n" + `expect = { outcome = "posted", promptContains = ["No hats."] }`, ""},
		{scorer, head + "report = { text = \"dull\", notify = true, score = 5 }\n" + `expect = { outcome = "silent", reason = "postWhen" }`, ""},
		{scorer, head + "report = { text = \"no score\", notify = true }\n" + `expect = { outcome = "failed", reason = "model" }`, ""},
		{runner, head + "output = \"printed\"\n" + `expect = { outcome = "posted", contains = ["print"] }`, ""},
		{teller, head + given + "first = true\nfailures = 1\nchat.messagesToday = 2\nwatches = [\"a\", \"b\", \"c\"]\n" + `expect = { outcome = "posted", text = "9 true 1 2 3 4 e" }`, ""},
		{teller, head + "lastPost = \"2027-01-05 08:00\"\n" + `expect = { outcome = "silent", reason = "cooldown" }`, ""},
		{teller, "[[case]]\nnow = 2027-01-05T16:00:00Z\n" + given + `expect = { outcome = "pending", reason = "quietHours" }`, ""},

		{watcher, head + `expect.outcome = "posted"`, "expected posted, got silent/when: page.changed is false"},
		{watcher, head + `expect = { outcome = "silent", reason = "model" }`, "expected silent/model, got silent/when"},
		{watcher, changed + `expect.outcome = "failed"`, "give it a reply"},
		{runner, head + `expect.outcome = "failed"`, "give it an output"},
		{watcher, changed + "reply = \"one\\ntwo\"\n" + `expect = { outcome = "posted", text = "one\nthree" }`, " one\n-three\n+two"},
		{watcher, changed + "reply = \"rain\"\n" + `expect = { outcome = "posted", contains = ["sun"] }`, "the text lacks \"sun\"; it is:\nrain"},
		{watcher, changed + "reply = \"rain\"\n" + `expect = { outcome = "posted", promptContains = ["sun"] }`, `the prompt lacks "sun"`},
	} {
		results, problems := run(t, c.job, c.text)
		if len(results) != 1 || len(problems) > 0 {
			t.Errorf("%s\ngives %v and %v", c.text, results, problems)
		} else if got := strings.Join(results[0].Differences, "\n"); !strings.Contains(got, c.difference) || c.difference == "" && got != "" {
			t.Errorf("%s\ndiffers by %q, want %q", c.text, got, c.difference)
		}
	}
}

func TestAWrongCaseGetsItsPlaceAndCauseAndNoneRuns(t *testing.T) {
	const good = head + "expect.outcome = \"silent\"\n"
	for _, c := range []struct{ job, text, place, cause string }{
		{watcher, good + good + `replay = "x"`, ":7:", `did you mean "reply"`},
		{watcher, head + `expect.outcome = "quiet"`, ":3:", `"silent"`},
		{watcher, good + "[[case]]\nexpect.outcome = \"silent\"", ":4:", "now"},
		{watcher, head, ":1:", "expect"},
		{watcher, good + `sources.pag.text = "x"`, ":4:", "[page]"},
		{watcher, good + `sources.page.txt = "x"`, ":4:", "txt"},
		{watcher, good + `sources.page.previous.txt = "x"`, ":4:", "txt"},
		{watcher, good + "reply = \"x\"\nreport.text = \"x\"", ":5:", "keep one"},
		{watcher, good + "reply = ", ":4:", ""},
		{watcher, "# none yet", ":", "no cases"},
		{"", good, ":", "no job"},
	} {
		results, problems := run(t, c.job, c.text)
		if len(results) > 0 || len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), "manifests/tests/job.toml"+c.place) || !strings.Contains(problems[0].Message, c.cause) {
			t.Errorf("%s\ngives %v and %v, want one problem at %s with %q", c.text, results, problems, c.place, c.cause)
		}
	}
}

func TestCasesDoNotShareState(t *testing.T) {
	const job = `payload = { kind = "message", text = "{{ len(watches) }} {{ len(state) }}" }`
	cases := head + "name = \"full\"\nwatches = [\"a\"]\nstate.low = 1\nexpect = { outcome = \"posted\", text = \"1 1\" }\n" + head + `expect = { outcome = "posted", text = "0 0" }`
	results, problems := run(t, job, cases)
	if got := fmt.Sprint(results, problems); got != "[{job full manifests/tests/job.toml 1 []} {job case 2 manifests/tests/job.toml 7 []}] []" {
		t.Errorf("got %s", got)
	}
	if results, _ = run(t, job, cases, "other"); len(results) > 0 {
		t.Errorf("testing another job ran %v", results)
	}
}
