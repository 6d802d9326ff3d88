package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/store"
)

const standingBy = "standing by"

func postgresTrial(t *testing.T) *trial {
	if os.Getenv("VIGIL_TEST_DATABASE_URL") == "" {
		t.Skip("needs VIGIL_TEST_DATABASE_URL")
	}
	return newTrial(t)
}

func TestStandbyTakesOver(t *testing.T) {
	l := postgresTrial(t).load()
	first := l.serve()
	l.untilConnections(1)
	second := l.serve()
	l.untilLogged(standingBy)
	l.untilBusy()
	if n := l.Slack.Calls("apps.connections.open"); n != 1 {
		t.Errorf("%d sockets were asked for while one process stood by", n)
	}
	l.untilAlertOpen()
	first.kill()
	killed := time.Now()
	l.until("the second's socket", func() bool { return l.Slack.Calls("apps.connections.open") > 1 })
	took := time.Since(killed)
	t.Logf("took over in %v", took)
	if took > 15*time.Second {
		t.Error("that is past the 15 seconds promised")
	}
	l.untilBusy()
	l.finish(second)
}

// TestFrozenLeader freezes the leader with a model's answer on its way to it, and a post waiting
// for its channel's turn. Its successor does both, and is gone by the time that it thaws.
func TestFrozenLeader(t *testing.T) {
	tr := postgresTrial(t)
	const pages = 13 // more than the bot sends in a burst
	var text strings.Builder
	for page := range pages {
		fmt.Fprintf(&text, "«page %d» %s\n\n", page, strings.Repeat("word ", 1300))
	}
	tr.must(tr.Write("manifests/book.toml", fmt.Sprintf("schedule.every = \"1d\"\ndelivery.to = \"#general\"\npayload = { kind = \"message\", text = %q }", &text)))
	tr.must(tr.Write("manifests/think.toml", "schedule.every = \"1d\"\npayload = { kind = \"agentTurn\", message = \"Think.\" }"))
	frozen := make(chan struct{})
	tr.Model.Script(func(call llmtest.Call) llmtest.Reply {
		select {
		case <-frozen:
		case <-call.Gone:
		}
		return llmtest.Say("«thought»")
	})
	first := tr.serve()
	tr.until("the call to the model", func() bool { return len(tr.Model.Calls()) > 0 })
	tr.until("a page to wait for its turn", func() (waits bool) {
		tr.read(func(r *store.Reader) {
			book, _ := r.Post(1)
			waits = book.PartsSent > 10 || book.ID != 0 && !book.Waiting
		})
		return waits
	})
	first.signal(syscall.SIGSTOP)
	stopped := time.Now()
	close(frozen)

	second := tr.serve()
	tr.until("the second's socket", func() bool { return tr.Slack.Connections() == 2 })
	t.Logf("took over in %v", time.Since(stopped))
	tr.untilPosted("«thought»")
	tr.untilPosted(fmt.Sprintf("«page %d»", pages-1))
	second.terminate()

	// The test takes the leader lock, so that nothing else may write while the first finds out what has happened.
	db, err := tr.OpenStore(t.Context())
	tr.must(err)
	lead, err := db.LockLeader(t.Context())
	tr.must(err)
	before, standbys := tr.contents(), strings.Count(tr.logged(), standingBy)
	first.signal(syscall.SIGCONT)
	tr.until("the first to stand by", func() bool { return strings.Count(tr.logged(), standingBy) > standbys })
	tr.untilConnections(0)
	first.terminate()
	if after := tr.contents(); after != before {
		t.Errorf("the thawed process changed the database from\n%s\nto\n%s", before, after)
	}
	if n := len(tr.Slack.Posts()); n != pages+1 {
		t.Errorf("%d messages arrived, want %d", n, pages+1)
	}
	lead.Release()
	tr.must(db.Close())
}

func (t *trial) postgres(query string, into ...any) {
	db, err := sql.Open("pgx", t.DatabaseURL)
	t.must(err)
	t.must(errors.Join(db.QueryRow(query).Scan(into...), db.Close()))
}

// contents gives a checksum of each table that work changes.
func (t *trial) contents() (sums string) {
	for _, table := range []string{"runs", "posts", "turns", "jobs", "alerts", "messages", "usage_days", "charges", "facts"} {
		var sum string
		t.postgres(`SELECT md5(COALESCE(string_agg(t::text, '' ORDER BY t::text), '')) FROM `+table+` t`, &sum)
		sums += table + " " + sum + "\n"
	}
	return sums
}

func TestPostgresRestart(t *testing.T) {
	l := postgresTrial(t).load()
	p := l.serve()
	l.untilBusy()
	if *restart != "" {
		l.must(exec.Command("sh", "-c", *restart).Run())
	} else {
		l.postgres(`SELECT COUNT(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`, new(int))
	}
	l.untilLogged(standingBy)
	l.untilBusy()
	l.finish(p)
}
