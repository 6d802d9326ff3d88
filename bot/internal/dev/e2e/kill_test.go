package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/workspace"
)

func TestKills(t *testing.T) {
	l := newTrial(t).load()
	p := l.serve()
	l.untilBusy()
	l.untilAlertOpen()
	l.finish(l.killOften(p))
}

// killOften kills the bot at random moments from its start, and returns its last process. Every fourth time
// it waits for the worst moment, which chance seldom finds: Slack has taken a post, and has not yet said so.
// As often, a proxy refuses some requests.
func (t *trial) killOften(p process) process {
	dice := rand.New(rand.NewPCG(*seed, 0))
	for n := range *kills {
		if n%4 == 2 {
			t.Slack.Fail(slacktest.Forbidden, slacktest.None, slacktest.NotFound, slacktest.None, slacktest.Unlisted)
		}
		<-time.After(time.Duration(dice.Int64N(int64(1500 * time.Millisecond))))
		if n%4 == 0 {
			before := len(t.Slack.Posts())
			t.Slack.Fail(slacktest.Stuck)
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			_, err := t.Slack.WaitPosts(ctx, before+2)
			cancel()
			t.must(err)
		}
		p.kill()
		t.untilConnections(0)
		p = t.serve()
	}
	return p
}

// TestTerminate has every child hold a pipe open, so that the pipe's end shows that all are gone.
func TestTerminate(t *testing.T) {
	tr := newTrial(t)
	self, err := os.Executable()
	tr.must(err)
	alive := filepath.Join(tr.Dir, "alive")
	tr.must(syscall.Mkfifo(alive, 0o600))
	pipe, err := os.OpenFile(alive, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	tr.must(err)
	const once = "schedule.every = \"1d\"\n"
	for path, text := range map[string]string{
		workspace.SettingsPath: tr.Settings() + fmt.Sprintf(`mcp.greeter.command = ["sh", "-c", 'exec 3>alive; sleep 600 & exec "$0" %s', %q]`, asServer, self),
		"manifests/greet.toml": once + `sources.hello = { kind = "mcp", server = "greeter", tool = "greet" }
payload = { kind = "message", text = "{{ hello.text }}" }`,
		"manifests/finishes.toml": once + `payload = { kind = "command", run = 'exec 3>alive; touch finishes; until [ -e go ]; do sleep 0.05; done; echo finished' }`,
		"manifests/endless.toml":  once + `payload = { kind = "command", run = 'exec 3>alive; trap "" TERM; sleep 600 & echo >>endless; wait' }`,
	} {
		tr.must(tr.Write(path, text))
	}
	p := tr.serve()
	tr.untilPosted("greetings")
	tr.untilConnections(1)
	for _, name := range []string{"finishes", "endless"} {
		tr.until("the command "+name, func() bool { _, err := os.Stat(filepath.Join(tr.Dir, name)); return err == nil })
	}

	p.signal(syscall.SIGTERM)
	tr.untilConnections(0)
	tr.must(tr.Write("go", ""))
	tr.untilPosted("finished")
	if *slow {
		tr.must(p.Wait())
	} else {
		p.terminate() // a second signal ends the wait
	}
	tr.until("every child to end", func() bool {
		_ = pipe.SetReadDeadline(time.Now().Add(time.Second)) // where a pipe takes none, the read does not wait
		_, err := pipe.Read(make([]byte, 1))
		return errors.Is(err, io.EOF)
	})
	tr.must(pipe.Close())

	p = tr.serve()
	tr.untilPosted("it was not run again")
	p.terminate()
	if starts, err := os.ReadFile(filepath.Join(tr.Dir, "endless")); err != nil || len(starts) != 1 {
		t.Errorf("the command that was cut off started %d times: %v", len(starts), err)
	}
	if n := len(tr.Slack.Saying("finished")); n != 1 {
		t.Errorf("the command that finished posted %d times", n)
	}
}
