package e2e

import (
	"fmt"
	"net/http"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/assert"
)

func (w *livedIn) dedupeKey() use {
	w.job("dedupe", `payload = { kind = "message", text = "«said once»" }
delivery.dedupeKey = "result.text"`)
	return use{
		before: func() { w.runPosting("dedupe", "«said once»") },
		after:  func() { w.runSilent("dedupe", "duplicate") },
	}
}

func (w *livedIn) pause() use {
	w.job("paused", `schedule.every = "1s"
payload = { kind = "message", text = "«paused»" }`)
	w.vigil("pause", "paused")
	isPaused := func() { assert.Equal(w.T, "the state of the paused job", w.stateOf("paused"), "paused") }
	return use{before: isPaused, after: isPaused}
}

// stateOf returns a job's state as list gives it, or "" if there is no such job.
func (w *livedIn) stateOf(id string) string {
	var jobs []struct{ ID, State string }
	w.ask(&jobs, "list")
	for _, job := range jobs {
		if job.ID == id {
			return job.State
		}
	}
	return ""
}

// failingJob goes on failing after the upgrade, which is no news, and then recovers, which is.
func (w *livedIn) failingJob() use {
	w.job("flaky", `when = "false"
schedule.every = "1s"
sources.s = { kind = "http", url = "SITE/flaky" }
payload = { kind = "message", text = "Never." }`)
	untilNotices := func(n int) {
		w.until(fmt.Sprint(n, " notices of the failing job"), func() bool { return len(w.Slack.Saying("flaky")) >= n })
	}
	var failures int
	return use{
		before:    func() { untilNotices(1) },
		meanwhile: func() { failures = w.recorded(w.program, "flaky", "failed") },
		after: func() {
			w.untilRecorded(w.program, "flaky", "failed", failures+3)
			assert.Equal(w.T, "the number of notices while the job fails", len(w.Slack.Saying("flaky")), 1)
			w.publish("/flaky", "text/plain", "Up.")
			untilNotices(2)
			w.want = append(w.want, "")
		},
	}
}

func (w *livedIn) heldPost() use {
	const manifest = "schedule.every = \"1d\"\npayload = { kind = \"message\", text = \"«held»\" }\n"
	w.job("night", manifest+quietNow())
	return use{
		before: func() { w.untilRecorded(w.program, "night", "pending/quietHours", 1) },
		after: func() {
			assert.Equal(w.T, "the number of held posts", w.outbox().Held, 1)
			assert.Equal(w.T, "the number of posts in the quiet hours", len(w.Slack.Saying("«held»")), 0)
			w.job("night", manifest)
			w.untilPosted("«held»")
			w.want = append(w.want, "«held»")
		},
	}
}

// notes has the model keep a fact and a file. The conversation in which it did so must be there too.
func (w *livedIn) notes() use {
	return use{
		before: func() {
			w.callTool("remember", `{"kind": "fact", "text": "The landlord likes «oolong»."}`, "")
			w.callTool("writeFile", `{"path": "notes/trip.md", "content": "Pack the «passport»."}`, "")
		},
		after: func() {
			assert.Contains(w.T, w.vigil("memory"), "«oolong»")
			w.callTool("readFile", `{"path": "notes/trip.md"}`, "«passport»")
			calls := w.Model.Calls()
			assert.Contains(w.T, calls[len(calls)-1].Prompt(), "Call writeFile")
		},
	}
}

// proposal is approved after the upgrade, with the button that the release posted.
func (w *livedIn) proposal() use {
	const approve = "approve"
	var proposed slacktest.Post
	return use{
		before: func() {
			w.callTool("editConfig", `{"summary": "Say hello", "files": [`+
				`{"path": "manifests/hello.toml", "content": "payload = { kind = 'message', text = '«hello»' }"}]}`, "")
			proposed = w.postWith(approve)
		},
		after: func() {
			assert.Equal(w.T, "the state of the proposed job", w.stateOf("hello"), "")
			w.must(w.Slack.Click(w.Context(), slacktest.Owner, proposed, approve))
			w.untilPosted("Approved by")
			w.untilEvery(commandPoll, "the proposed job", func() bool { return w.stateOf("hello") != "" })
			w.runPosting("hello", "«hello»")
		},
	}
}

// alert stays open through the upgrade, and ends in the thread of the release's post.
func (w *livedIn) alert() use {
	w.job("outage", `when = 's.text contains "down"'
sources.s = { kind = "http", url = "SITE/health" }
payload = { kind = "message", text = "«outage»" }
alert.resolved = "«recovered»"`)
	w.publish("/health", "text/plain", "down")
	const acknowledge = "ack"
	var opening slacktest.Post
	return use{
		before: func() {
			w.runPosting("outage", "«outage»")
			opening = w.postWith(acknowledge)
		},
		after: func() {
			assert.Contains(w.T, w.vigil("alerts"), "outage")
			w.runSilent("outage", "alertOpen")
			w.publish("/health", "text/plain", "up")
			w.run("outage")
			w.untilPosted("«recovered»")
			assert.Equal(w.T, "the thread of the alert's end", w.Slack.Saying("«recovered»")[0].Thread, opening.TS)
			w.want = append(w.want, "«recovered»")
		},
	}
}

// reusedSilence may be asked for once more after the upgrade, since a silence is known by its prompt. It is then reused again.
func (w *livedIn) reusedSilence() use {
	const task = "Is the garden dry?"
	w.job("calm", fmt.Sprintf("reuse = \"4h\"\npayload = { kind = \"agentTurn\", message = %q }", task))
	untilReused := func() {
		w.untilEvery(commandPoll, "a reused silence", func() bool { return w.run("calm").Label() == "silent/unchanged" })
	}
	return use{
		before: func() {
			w.runSilent("calm", "model")
			untilReused()
		},
		after: func() {
			assert.Equal(w.T, "the outcome of the job that reuses", w.run("calm").Outcome, "silent")
			untilReused()
		},
	}
}

// webhook sends a delivery again that the release has accepted.
func (w *livedIn) webhook() use {
	hooks := w.listenForHooks()
	w.job("deploy", `webhook.tokenEnv = "HOOK_TOKEN"
payload = { kind = "message", text = "«deploy {{ event.id }}»" }`)
	deliver := func(id string, wantStatus int) {
		status, err := hooks.send(w.Context(), "deploy", id, `{"id": "`+id+`"}`)
		w.must(err)
		assert.Equal(w.T, "the status for the delivery "+id, status, wantStatus)
		w.untilPosted("«deploy " + id + "»")
	}
	return use{
		before: func() { deliver("old", http.StatusAccepted) },
		after: func() {
			deliver("old", http.StatusOK)
			deliver("new", http.StatusAccepted)
			w.want = append(w.want, "«deploy new»")
		},
	}
}
