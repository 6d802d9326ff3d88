package e2e

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/store"
)

var release = flag.String("release", "", "the binary of an earlier release, for TestUpgrade")

// TestUpgrade kills an earlier release with work of every kind waiting, and has this build carry
// that out. With -fixture it also dumps what the release left, for a test that needs no binary.
func TestUpgrade(t *testing.T) {
	if *release == "" {
		t.Skip("needs -release")
	}
	tr := newTrial(t)
	const daily = "schedule.every = \"1d\"\n"
	const night = daily + "payload = { kind = \"message\", text = \"«held»\" }\n"
	now := time.Now().UTC()
	for path, text := range map[string]string{
		"prompts/HEARTBEAT.md":     "- Is anything overdue?\n",
		"manifests/heartbeat.toml": daily + `payload.kind = "heartbeat"`,
		"notes/todo.md":            "- [ ] Pay the invoice\n",
		"manifests/done.toml": `schedule.every = "1h"
when = "len(list.new) > 0"
sources.list = { kind = "file", path = "notes/todo.md" }
payload = { kind = "message", text = "«done»" }`,
		"manifests/night.toml": night + fmt.Sprintf("delivery.quietHours = { start = %q, end = %q }", now.Add(-time.Hour).Format("15:04"), now.Add(2*time.Hour).Format("15:04")),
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
	old := tr.start(*release, "serve")
	tr.untilConnections(1)
	tr.untilPosted("«done»")
	tr.untilReleaseRecords("heartbeat", "silent/model", 1)
	tr.untilReleaseRecords("night", "pending/quietHours", 1)
	tr.must(tr.start(*release, "run", "event").Wait())
	tr.Slack.Fail(slacktest.Stuck)
	waiting := []process{old, tr.start(*release, "run", "stuck"), tr.start(*release, "run", "think"), tr.start(*release, "run", "think")}
	tr.untilPosted("«unsure»")
	tr.untilReleaseRecords("think", "pending/running", 2)
	_, err := tr.Slack.Say(t.Context(), slacktest.Message{Text: "«asked»"})
	tr.must(err)
	tr.until("the calls to the model", func() bool { return len(tr.Model.Calls()) == 3 })
	for _, p := range waiting {
		p.kill()
	}
	tr.untilConnections(0)
	if *fixture != "" {
		tr.dump(*fixture)
	}

	tr.Model.Script(func(call llmtest.Call) llmtest.Reply { return llmtest.Say(lastMark(call)) })
	p := tr.serve()
	tr.untilConnections(1)
	tr.must(tr.Write("manifests/night.toml", night))
	tr.must(tr.start(binary, "run", "done").Wait())
	tr.must(tr.start(binary, "run", "heartbeat").Wait())
	tr.untilPosted("«held»")
	tr.until("the work to be done", func() (done bool) {
		tr.read(func(r *store.Reader) { done = len(r.Tasks(store.Forever())) == 0 })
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
		t.Errorf("the posts are %q, want %q", got, want)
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

// untilReleaseRecords asks the release itself, since this build would migrate the database in opening it.
func (t *trial) untilReleaseRecords(job, label string, times int) {
	t.Helper()
	t.until(job+" to be "+label, func() bool {
		var out strings.Builder
		t.must(t.Command(t.Context(), *release, &out, "history", job).Run())
		return strings.Count(out.String(), label) >= times
	})
}
