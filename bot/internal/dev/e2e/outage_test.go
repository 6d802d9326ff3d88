package e2e

import (
	"database/sql"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
	"github.com/vigil/vigil/jobs/workspace"
)

const cannotWrite = "I cannot write to my database"

func slowSQLiteTrial(t *testing.T) *trial {
	if !*slow || os.Getenv("VIGIL_TEST_DATABASE_URL") != "" {
		t.Skip("needs -slow, and SQLite")
	}
	return newTrial(t)
}

// outlastsRefusal wants the owner told once that the database refuses writes, and all to go on when it no longer does.
func (l *load) outlastsRefusal(p process, end func()) {
	l.untilPosted(cannotWrite)
	const unstored = "«unstored»"
	l.say(l.Context(), slacktest.Member, unstored)
	end()
	l.untilPosted(unstored)
	l.untilBusy()
	l.finish(p)
	if n := len(l.Slack.Saying(cannotWrite)); n != 1 {
		l.Errorf("the owner was told %d times", n)
	}
}

func TestLockedDatabase(t *testing.T) {
	l := slowSQLiteTrial(t).load()
	p := l.serve()
	l.untilBusy()
	db, err := sql.Open("sqlite", l.sqliteFile()+"?_pragma=busy_timeout(60000)&_txlock=immediate")
	l.must(err)
	lock, err := db.Begin()
	l.must(err)
	l.outlastsRefusal(p, func() { l.must(errors.Join(lock.Rollback(), db.Close())) })
}

// TestFullDisk limits the size of the bot's files, which fails its writes as a full disk does.
func TestFullDisk(t *testing.T) {
	if _, err := exec.LookPath("prlimit"); err != nil {
		t.Skip("needs prlimit")
	}
	l := slowSQLiteTrial(t).load()
	p := l.serve()
	l.untilBusy()
	limit := func(bytes string) {
		l.must(exec.Command("prlimit", "--pid", strconv.Itoa(p.Process.Pid), "--fsize="+bytes+":").Run())
	}
	limit("1")
	l.outlastsRefusal(p, func() { limit("unlimited") })
}

func TestRevokedToken(t *testing.T) {
	l := newTrial(t).load()
	l.environ = slices.DeleteFunc(l.environ, func(v string) bool { return strings.HasPrefix(v, workspace.BotTokenVar+"=") })
	setToken := func(token string) { l.must(l.Write(".env", workspace.BotTokenVar+"="+token+"\n")) }
	untilStatus := func(code string) {
		l.untilEvery(commandPoll, "status to say "+code, func() bool {
			var status strings.Builder
			_ = l.Command(t.Context(), binary, &status, "status").Run() // only its words count
			return strings.Contains(status.String(), code) && strings.Contains(status.String(), "vigil secret set SLACK_BOT_TOKEN")
		})
	}
	setToken(slacktest.BotToken)
	p := l.serve()
	l.untilBusy()
	l.untilConnections(1)
	l.Slack.Revoke(slacktest.BotToken)
	untilStatus("token_revoked")
	// The fake knows one bot token. So the bot is given a wrong one, for the right one to replace.
	setToken("xoxb-mistyped")
	untilStatus("invalid_auth")
	l.Slack.Restore(slacktest.BotToken)
	setToken(slacktest.BotToken)
	l.untilBusy()
	l.finish(p)
}

// TestBackupAndRestore backs a running bot up with a post in its outbox, and restores that as `backup` says to.
func TestBackupAndRestore(t *testing.T) {
	if _, err := exec.LookPath("pg_restore"); err != nil && os.Getenv("VIGIL_TEST_DATABASE_URL") != "" {
		t.Skip("needs pg_restore")
	}
	tr := newTrial(t)
	job := func(id string) {
		tr.must(tr.Write("manifests/"+id+".toml", "schedule.every = \"1d\"\npayload = { kind = \"message\", text = \"«"+id+"»\" }"))
	}
	job("before")
	p := tr.serve()
	tr.untilPosted("«before»")
	tr.Slack.Fail(slacktest.Stuck)
	job("in-flight")
	tr.untilPosted("«in-flight»")
	backup := filepath.Join(t.TempDir(), "backup")
	tr.must(tr.Command(t.Context(), binary, tr.log, "backup", backup).Run())
	p.kill()

	state, err := tr.StateDir()
	tr.must(err)
	tr.must(os.RemoveAll(state))
	if tr.DatabaseURL == "" {
		tr.must(errors.Join(os.MkdirAll(state, 0o700), os.Rename(backup, tr.sqliteFile())))
	} else {
		tr.DatabaseURL = storetest.URL(t)
		tr.environ = tr.Environ()
		tr.must(exec.Command("pg_restore", "--dbname", tr.DatabaseURL, backup).Run())
	}
	job("after")
	p = tr.serve()
	tr.untilPosted("«after»") // which waits behind the post that was in flight
	p.terminate()
	for _, id := range []string{"before", "in-flight", "after"} {
		var runs []store.Run
		tr.read(func(r *store.Reader) { runs = r.History(id, 10) })
		if n := len(tr.Slack.Saying("«" + id + "»")); n != 1 || len(runs) != 1 || runs[0].Outcome != record.Posted {
			t.Errorf("%s was posted %d times, and has the records %+v", id, n, runs)
		}
	}
}
