// Package e2e holds the real binary to "nothing is lost and nothing is said twice":
// each test puts it under load, does it some harm, and audits what reached Slack.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

var (
	kills   = flag.Int("kills", 4, "how often TestKills and TestKillsOnCall each kill the bot")
	seed    = flag.Uint64("seed", 1, "the seed of the moments of the kills, and of the faults")
	slow    = flag.Bool("slow", false, "also run the tests that wait for the bot's own timeouts")
	restart = flag.String("restart", "", "a shell command that restarts the PostgreSQL server; without it, only its connections are ended")
)

// binary is the program, built once.
var binary string

// timeout is how long a test waits for anything before it gives up.
const timeout = 90 * time.Second

// asServer is the argument with which the test's own binary is an MCP server.
const asServer = "mcp-server"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asServer {
		serveMCP()
		return
	}
	flag.Var(&releases, "release", "the binary of an earlier release, for the tests of upgrades; give it once for each")
	// The tests mostly wait, so they all run at once, unless -parallel says otherwise.
	err := flag.Set("test.parallel", "32")
	if err == nil {
		err = buildAndRun(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	folder, err := os.MkdirTemp("", "vigil-proof")
	if err != nil {
		return err
	}
	binary, err = rig.Build(context.Background(), folder)
	if err == nil {
		m.Run()
	}
	return errors.Join(err, os.RemoveAll(folder))
}

func serveMCP() {
	server := mcp.NewServer(&mcp.Implementation{Name: "greeter"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "greet"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "greetings"}}}, nil, nil
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{}) // it ends with its input
}

// trial is one test's world.
type trial struct {
	*testing.T
	*rig.World
	// environ is the bot's environment.
	environ []string
	log     *os.File
}

func newTrial(t *testing.T) *trial {
	t.Parallel()
	world, err := rig.NewWorld(t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(world.Close)
	world.DatabaseURL = storetest.URL(t)
	tr := &trial{T: t, World: world, environ: world.Environ()}
	tr.log, err = os.Create(filepath.Join(t.TempDir(), "log"))
	tr.must(err)
	t.Cleanup(func() {
		tr.must(tr.log.Close())
		if t.Failed() {
			log := tr.logged()
			t.Logf("seed %d; the log ends:\n%s", *seed, log[max(0, len(log)-3000):])
		}
	})
	return tr
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) logged() string {
	log, err := os.ReadFile(t.log.Name())
	t.must(err)
	return string(log)
}

// until polls, since neither a database nor a file tells of another process's changes.
func (t *trial) until(what string, done func() bool) {
	t.Helper()
	t.untilEvery(50*time.Millisecond, what, done)
}

// commandPoll is the interval for a check that starts a process, which would otherwise take a whole core.
const commandPoll = 500 * time.Millisecond

func (t *trial) untilEvery(interval time.Duration, what string, done func() bool) {
	t.Helper()
	poll := time.Tick(interval)
	giveUp := time.After(timeout)
	for !done() {
		select {
		case <-poll:
		case <-giveUp:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (t *trial) untilPosted(text string) {
	t.Helper()
	t.until("a post with "+text, func() bool { return len(t.Slack.Saying(text)) > 0 })
}

func (t *trial) untilLogged(text string) {
	t.Helper()
	t.until("a line with "+text, func() bool { return strings.Contains(t.logged(), text) })
}

func (t *trial) untilConnections(n int) {
	t.Helper()
	t.until(fmt.Sprint(n, " sockets"), func() bool { return t.Slack.Connections() == n })
}

// read opens the database for one look, so that the test holds nothing open while the bot recovers it.
func (t *trial) read(look func(*store.Reader)) {
	db, err := t.OpenStore(t.Context())
	t.must(err)
	t.must(errors.Join(db.Read(t.Context(), look), db.Close()))
}

func (t *trial) sqliteFile() string {
	file, err := t.SQLiteFile()
	t.must(err)
	return file
}

// output runs a command of a program, which must succeed.
func (t *trial) output(program string, args ...string) string {
	t.Helper()
	out, err := t.CommandOutput(t.Context(), program, args...)
	t.must(err)
	return out
}

// process is one call of the program.
type process struct {
	*exec.Cmd
	t *trial
}

func (t *trial) serve() process { return t.start(binary, "serve") }

func (t *trial) start(program string, args ...string) process {
	p := process{t.Command(t.Context(), program, nil, args...), t}
	// Not the file itself, which a limit on the size of files would reach.
	out := struct{ io.Writer }{t.log}
	p.Env, p.Stdout, p.Stderr = t.environ, out, out
	t.must(p.Start())
	t.Cleanup(func() { _ = p.Wait() }) // the test's context has killed it, if nothing else has
	return p
}

func (p process) signal(s syscall.Signal) { p.t.must(p.Process.Signal(s)) }

func (p process) kill() {
	p.signal(syscall.SIGKILL)
	err := p.Wait()
	if p.ProcessState.Exited() {
		p.t.Fatalf("the bot had ended by itself: %v", err)
	}
}

func (p process) terminate() {
	p.signal(syscall.SIGTERM)
	p.t.must(p.Wait())
}
