package e2e

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
)

// TestFailedReads hides a table that a turn and a run read only once they have begun.
func TestFailedReads(t *testing.T) {
	tr := newTrial(t)
	tr.Model.Script(func(call llmtest.Call) llmtest.Reply {
		return llmtest.Say(call.Last()[strings.LastIndex(call.Last(), "«"):])
	})
	p := tr.serve()
	tr.untilConnections(1)
	driver, address := "pgx", tr.DatabaseURL
	if address == "" {
		driver, address = "sqlite", tr.sqliteFile()+"?_pragma=busy_timeout(60000)"
	}
	db, err := sql.Open(driver, address)
	tr.must(err)
	_, err = db.Exec(`ALTER TABLE sessions RENAME TO hidden`)
	tr.must(err)

	tr.must(tr.Write("manifests/event.toml", "schedule.every = \"1d\"\npayload = { kind = \"systemEvent\", text = \"«event»\" }"))
	const failure = "a task will be tried again"
	tr.untilLogged(failure)
	_, err = tr.Slack.Say(t.Context(), slacktest.Message{Text: "«chat»"})
	tr.must(err)
	// The run fails once a second, and the turn at once.
	tr.until("the turn to fail", func() bool { return strings.Count(tr.logged(), failure) >= 3 })
	_, err = db.Exec(`ALTER TABLE hidden RENAME TO sessions`)
	tr.must(err)
	tr.must(db.Close())

	tr.untilPosted("«event»")
	tr.untilPosted("«chat»")
	p.terminate()
	if posts := tr.Slack.Posts(); len(posts) != 2 {
		t.Errorf("want the two answers and no word of a failure, got %+v", posts)
	}
}
