package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/store"
)

// releases are the binaries that the flag -release names.
var releases paths

// paths is a flag that may be given many times.
type paths []string

func (p *paths) String() string { return strings.Join(*p, " ") }

func (p *paths) Set(path string) error {
	// The programs start in their workspaces, where a relative path would lead nowhere.
	absolute, err := filepath.Abs(path)
	if err == nil {
		_, err = exec.LookPath(absolute)
	}
	*p = append(*p, absolute)
	return err
}

// forEachRelease runs a test on each earlier release, all at once.
func forEachRelease(t *testing.T, test func(tr *trial, release string)) {
	if len(releases) == 0 {
		t.Skip("needs -release: .ci/releases builds the binaries")
	}
	t.Parallel()
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) { test(newTrial(t), release) })
	}
}

// TestUpgradeWithWorkWaiting kills an earlier release with work of every kind waiting, and has this build
// carry that out. With -fixture it also dumps what the release left, for a test that needs no binary.
func TestUpgradeWithWorkWaiting(t *testing.T) {
	if *fixture != "" && len(releases) > 1 {
		t.Fatal("-fixture takes the database of one release: give -release once")
	}
	forEachRelease(t, upgradeWithWorkWaiting)
}

func upgradeWithWorkWaiting(tr *trial, release string) {
	const daily = "schedule.every = \"1d\"\n"
	const night = daily + "payload = { kind = \"message\", text = \"«held»\" }\n"
	for path, text := range map[string]string{
		"prompts/HEARTBEAT.md":     "- Is anything overdue?\n",
		"manifests/heartbeat.toml": daily + `payload.kind = "heartbeat"`,
		"notes/todo.md":            "- [ ] Pay the invoice\n",
		"manifests/done.toml": `schedule.every = "1h"
when = "len(list.new) > 0"
sources.list = { kind = "file", path = "notes/todo.md" }
payload = { kind = "message", text = "«done»" }`,
		"manifests/night.toml": night + quietNow(),
		"manifests/event.toml": "wakeMode = \"next-heartbeat\"\n" + `payload = { kind = "systemEvent", text = "Pass on «event»" }`,
		"manifests/think.toml": `payload = { kind = "agentTurn", message = "Pass on «thought»" }`,
		"manifests/stuck.toml": "delivery.to = \"#general\"\n" + `payload = { kind = "message", text = "«unsure»" }`,
	} {
		tr.must(tr.Write(path, text))
	}
	tr.Model.Script(func(call llmtest.Call) llmtest.Reply {
		if lastMark(call) != "" {
			<-call.Gone
		}
		return llmtest.Say("NO_REPLY")
	})
	old := tr.start(release, "serve")
	tr.untilConnections(1)
	tr.untilPosted("«done»")
	tr.untilRecorded(release, "heartbeat", "silent/model", 1)
	tr.untilRecorded(release, "night", "pending/quietHours", 1)
	tr.must(tr.start(release, "run", "event").Wait())
	tr.Slack.Fail(slacktest.Stuck)
	waiting := []process{old, tr.start(release, "run", "stuck"), tr.start(release, "run", "think"), tr.start(release, "run", "think")}
	tr.untilPosted("«unsure»")
	tr.untilRecorded(release, "think", "pending/running", 2)
	_, err := tr.Slack.Say(tr.Context(), slacktest.Message{Text: "«asked»"})
	tr.must(err)
	tr.until("the calls to the model", func() bool { return len(tr.Model.Calls()) == 3 })
	for _, p := range waiting {
		p.kill()
	}
	tr.untilConnections(0)
	if *fixture != "" {
		backup := filepath.Join(tr.TempDir(), "backup")
		tr.output(release, "backup", backup)
		tr.dump(backup)
	}

	tr.Model.Script(func(call llmtest.Call) llmtest.Reply { return llmtest.Say(lastMark(call)) })
	p := tr.serve()
	tr.untilConnections(1)
	tr.must(tr.Write("manifests/night.toml", night))
	tr.must(tr.start(binary, "run", "done").Wait())
	tr.must(tr.start(binary, "run", "heartbeat").Wait())
	tr.untilPosted("«held»")
	tr.until("the work to be done", func() (done bool) {
		tr.read(func(r *store.Reader) { done = len(r.Tasks(store.Forever(), 0)) == 0 })
		return done
	})
	p.terminate()
	var got []string
	for _, post := range tr.Slack.Posts() {
		firstLine, _, _ := strings.Cut(post.Text, "\n")
		got = append(got, firstLine)
	}
	slices.Sort(got)
	if want := []string{"«asked»", "«done»", "«event»", "«held»", "«thought»", "«thought»", "«unsure»"}; !slices.Equal(got, want) {
		tr.Errorf("the posts are %q, want %q", got, want)
	}
}

// lastMark returns the last mark that a call asks to have passed on, or "".
func lastMark(call llmtest.Call) string {
	found := marks.FindAllString(call.Last(), -1)
	found = slices.DeleteFunc(found, func(mark string) bool {
		return !slices.Contains([]string{"«asked»", "«event»", "«thought»"}, mark)
	})
	if len(found) == 0 {
		return ""
	}
	return found[len(found)-1]
}

// quietNow returns the line of a manifest that holds its posts for the next two hours.
func quietNow() string {
	now := time.Now().UTC()
	return fmt.Sprintf("delivery.quietHours = { start = %q, end = %q }", now.Add(-time.Hour).Format("15:04"), now.Add(2*time.Hour).Format("15:04"))
}

// history asks the program itself, since this build would migrate a release's database in opening it.
func (t *trial) history(program, job string) []rig.Record {
	t.Helper()
	records, err := t.History(t.Context(), program, job)
	t.must(err)
	return records
}

// recorded counts a job's records whose label starts with label.
func (t *trial) recorded(program, job, label string) (n int) {
	t.Helper()
	for _, r := range t.history(program, job) {
		if strings.HasPrefix(r.Label(), label) {
			n++
		}
	}
	return n
}

func (t *trial) untilRecorded(program, job, label string, times int) {
	t.Helper()
	t.untilEvery(commandPoll, job+" to be "+label, func() bool { return t.recorded(program, job, label) >= times })
}
