package e2e

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/workspace"
)

// TestUpgradeOfALivedInWorkspace has an earlier release gather state of every kind, and this build go on from it.
// It looks only through commands and the fakes, so it knows neither where the state is kept nor in what format.
func TestUpgradeOfALivedInWorkspace(t *testing.T) {
	forEachRelease(t, func(tr *trial, release string) {
		w := newLivedIn(tr, release)
		uses := []use{w.feed(), w.page(), w.jsonAnswers(), w.todos(), w.calendar(), w.backlog(),
			w.dedupeKey(), w.pause(), w.failingJob(), w.heldPost(), w.notes(), w.proposal()}
		// Alerts, reuse and the ids of deliveries came in one release.
		if strings.Contains(w.vigil("help"), "alerts") {
			uses = append(uses, w.alert(), w.reusedSilence(), w.webhook())
		}

		old := w.start(release, "serve")
		w.untilConnections(1)
		for _, u := range uses {
			u.before()
		}
		w.untilDelivered()
		old.terminate()
		w.untilConnections(0)
		records := w.history(release, "feed")
		postsBefore := len(w.Slack.Posts())
		for _, u := range uses {
			if u.meanwhile != nil {
				u.meanwhile()
			}
		}

		w.program, w.want = binary, nil
		p := w.serve()
		w.untilConnections(1)
		assert.Equal(w.T, "the records of the feed", w.history(binary, "feed"), records)
		for _, u := range uses {
			u.after()
		}
		w.untilDelivered()
		p.terminate()
		w.auditPosts(w.Slack.Posts()[postsBefore:])
	})
}

// use is one thing that an owner does with the bot. The method that returns it has written its files.
type use struct {
	// before runs while the release serves, and after while this build does.
	before, after func()
	// meanwhile, unless nil, changes the world while neither runs.
	meanwhile func()
}

// livedIn is a workspace under git, with a web site for its jobs to read.
type livedIn struct {
	*trial
	// program is the release at first, and then this build.
	program string
	siteURL string
	// pages holds the site's answers, by path. A path with none is not found.
	pages sync.Map
	// want has an entry for each post that this build should make: its marks, or "" if it has none. It is emptied at the upgrade.
	want []string
}

type answer struct{ contentType, body string }

func newLivedIn(tr *trial, release string) *livedIn {
	w := &livedIn{trial: tr, program: release}
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		found, ok := w.pages.Load(r.URL.Path)
		if !ok {
			http.NotFound(out, r)
			return
		}
		out.Header().Set("Content-Type", found.(answer).contentType+"; charset=utf-8")
		_, _ = io.WriteString(out, found.(answer).body) // The bot reports a broken read.
	}))
	w.Cleanup(site.Close)
	w.siteURL = site.URL
	w.Model.Script(obey)

	// The shipped jobs go, since what they post depends on the time of day.
	w.vigil("init", ".")
	w.must(os.RemoveAll(filepath.Join(w.Dir, "manifests")))
	w.must(w.Write(workspace.SettingsPath, w.Settings()))
	return w
}

// obey plays a model that calls a tool when the owner writes "Call TOOL ARGUMENTS", and then repeats the marks in its result.
func obey(call llmtest.Call) llmtest.Reply {
	if call.AfterTool() {
		return llmtest.Say("Done. " + marksIn(call.Last()))
	}
	if _, order, found := strings.Cut(call.Last(), "Call "); found {
		tool, arguments, _ := strings.Cut(order, " ")
		return llmtest.Use(tool, arguments)
	}
	return llmtest.Say("NO_REPLY")
}

// marksIn returns a text's marks, sorted, and each once.
func marksIn(text string) string {
	found := marks.FindAllString(text, -1)
	slices.Sort(found)
	return strings.Join(slices.Compact(found), "")
}

func (w *livedIn) vigil(args ...string) string {
	w.Helper()
	return w.output(w.program, args...)
}

// ask runs a command, and decodes its answer in JSON.
func (w *livedIn) ask(into any, args ...string) {
	w.Helper()
	w.must(json.Unmarshal([]byte(w.vigil(append([]string{"--json"}, args...)...)), into))
}

// job writes a manifest, in which SITE stands for the site's address.
func (w *livedIn) job(id, manifest string) {
	w.must(w.Write("manifests/"+id+".toml", strings.ReplaceAll(manifest, "SITE", w.siteURL)))
}

func (w *livedIn) publish(path, contentType, body string) {
	w.pages.Store(path, answer{contentType, body})
}

func (w *livedIn) run(job string) (r rig.Record) {
	w.Helper()
	w.ask(&r, "run", job)
	return r
}

// runSilent runs a job, which must stay silent for this reason.
func (w *livedIn) runSilent(job, reason string) {
	w.Helper()
	if r := w.run(job); r.Label() != "silent/"+reason {
		w.Errorf("%s: %s should be silent/%s, but is %+v", filepath.Base(w.program), job, reason, r)
	}
}

// runPosting runs a job, which must post just these marks. They are in sorted order.
func (w *livedIn) runPosting(job, wanted string) {
	w.Helper()
	if r := w.run(job); marksIn(r.Text) != wanted || r.Outcome == "silent" {
		w.Errorf("%s: %s should post %s, but is %+v", filepath.Base(w.program), job, wanted, r)
	}
	w.want = append(w.want, wanted)
}

// callTool has the owner get the model to call a tool, and waits for the answer, which should have these marks.
func (w *livedIn) callTool(tool, arguments, wanted string) {
	w.Helper()
	answers := len(w.Slack.Saying("Done."))
	_, err := w.Slack.Say(w.Context(), slacktest.Message{Text: "Call " + tool + " " + arguments})
	w.must(err)
	w.until("the answer after "+tool, func() bool { return len(w.Slack.Saying("Done.")) > answers })
	w.want = append(w.want, wanted)
}

// postWith waits for a post that has a button for action.
func (w *livedIn) postWith(action string) slacktest.Post {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), timeout)
	defer cancel()
	p, err := w.Slack.WaitButton(ctx, action)
	w.must(err)
	return p
}

type outbox struct{ Waiting, Held int }

func (w *livedIn) outbox() outbox {
	var status struct{ Outbox outbox }
	w.ask(&status, "status")
	return status.Outbox
}

func (w *livedIn) untilDelivered() {
	w.Helper()
	w.untilEvery(commandPoll, "the outbox to empty", func() bool { return w.outbox().Waiting == 0 })
}

// auditPosts wants each expected post once, and no other.
func (w *livedIn) auditPosts(posts []slacktest.Post) {
	var got, texts []string
	for _, p := range posts {
		got = append(got, marksIn(p.Text))
		texts = append(texts, p.Text)
	}
	slices.Sort(got)
	slices.Sort(w.want)
	assert.Equal(w.T, "the marks of the posts since the upgrade", got, w.want)
	if w.Failed() {
		w.Logf("those posts are:\n%s", strings.Join(texts, "\n--\n"))
	}
}
