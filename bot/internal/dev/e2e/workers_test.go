package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

var workerKills = flag.Int("worker-kills", 3, "how often TestWorkerKills kills a worker or the leader")

// workerTrial is a trial whose jobs run on workers. Each command adds a byte to a file that is named for its job.
type workerTrial struct {
	*trial
	// engine only asks for runs.
	engine *jobs.Engine
}

// newWorkerTrial makes the jobs act0, read0, act1 and so on, so many of each.
func newWorkerTrial(t *testing.T, pairs int) workerTrial {
	tr := newTrial(t)
	if tr.DatabaseURL == "" {
		t.Skip("workers need PostgreSQL: run it through .ci/with-postgres")
	}
	for i := range pairs {
		tr.must(tr.Write(fmt.Sprintf("manifests/act%d.toml", i), fmt.Sprintf(`runsOn = "office"
payload = { kind = "command", run = "echo >>act%[1]d; sleep 0.5; echo act%[1]d." }`, i)))
		tr.must(tr.Write(fmt.Sprintf("manifests/read%d.toml", i), fmt.Sprintf(`runsOn = "office"
sources.s = { kind = "command", run = "sleep 0.5; echo read%d." }
payload = { kind = "message", text = "{{ s.text }}" }`, i)))
	}
	engine, err := jobs.Open(t.Context(), jobs.Config{Dir: tr.Dir, Environ: tr.environ})
	tr.must(err)
	t.Cleanup(func() { tr.must(engine.Close()) })
	return workerTrial{tr, engine}
}

func (t workerTrial) worker() process { return t.start(binary, "worker", "office", "--slots", "2") }

func (t workerTrial) ask(pair int) {
	for _, id := range []string{fmt.Sprint("act", pair), fmt.Sprint("read", pair)} {
		_, err := t.engine.RunNow(t.Context(), t.engine.Snapshot().Job(id), "", false)
		t.must(err)
	}
}

func (t workerTrial) starts(pair int) int {
	marks, _ := os.ReadFile(filepath.Join(t.Dir, fmt.Sprint("act", pair))) // There is no file before the first.
	return len(marks)
}

func (t workerTrial) orders() (n int) {
	conn, err := pgx.Connect(t.Context(), t.DatabaseURL)
	t.must(err)
	t.must(conn.QueryRow(t.Context(), `SELECT COUNT(*) FROM river_job`).Scan(&n))
	t.must(conn.Close(t.Context()))
	return n
}

// audit waits for every run to end, and returns how many commands were interrupted.
func (t workerTrial) audit(pairs int) (interrupted int) {
	var runs map[string]store.Run
	t.until("every run to end", func() bool {
		t.read(func(r *store.Reader) { runs = r.LatestRuns() })
		return !slices.ContainsFunc(t.engine.Snapshot().Jobs, func(job *workspace.Job) bool {
			outcome := runs[job.ID].Outcome
			return outcome == "" || outcome == record.Pending
		})
	})
	for i := range pairs {
		read, act := runs[fmt.Sprint("read", i)], runs[fmt.Sprint("act", i)]
		if posts := len(t.Slack.Saying(read.Job + ".")); read.Outcome != record.Posted || posts != 1 {
			t.Errorf("%s is %s (%s), with %d posts", read.Job, read.Label(), read.Detail.String(), posts)
		}
		switch starts := t.starts(i); {
		case act.Outcome == record.Posted && starts == 1:
		case act.Reason == record.Interrupted && starts <= 1:
			interrupted++
		default:
			t.Errorf("%s is %s (%s), and started %d times", act.Job, act.Label(), act.Detail.String(), starts)
		}
	}
	return interrupted
}

// TestWorkerKills kills each of two workers and the leader in turn, with more work in hand than there are slots.
func TestWorkerKills(t *testing.T) {
	const pairsPerKill = 3
	tr := newWorkerTrial(t, *workerKills*pairsPerKill)
	dice := rand.New(rand.NewPCG(*seed, 0))
	starters := []func() process{tr.worker, tr.serve, tr.worker}
	var running []process
	for _, start := range starters {
		running = append(running, start())
	}
	for n := range *workerKills {
		for i := range pairsPerKill {
			tr.ask(n*pairsPerKill + i)
		}
		tr.until("a command to start", func() bool {
			return tr.starts(n*pairsPerKill)+tr.starts(n*pairsPerKill+1)+tr.starts(n*pairsPerKill+2) > 0
		})
		<-time.After(time.Duration(dice.Int64N(int64(600 * time.Millisecond))))
		victim := n % len(running)
		running[victim].kill()
		running[victim] = starters[victim]()
	}
	pairs := *workerKills * pairsPerKill
	interrupted := tr.audit(pairs)
	tr.until("an empty queue", func() bool { return tr.orders() == 0 })
	t.Logf("%d kills: %d reads were posted, and %d of as many commands were interrupted", *workerKills, pairs, interrupted)
}

func TestWorkerIsListed(t *testing.T) {
	tr := newWorkerTrial(t, 1)
	says := func(command, want string) bool {
		var out strings.Builder
		_ = tr.Command(t.Context(), binary, &out, command).Run() // The status of doctor tells of all else too.
		return strings.Contains(out.String(), want)
	}
	worker := tr.worker()
	tr.untilLogged("msg=working")
	if !says("status", "2 slots") || !says("doctor", "2 slots") {
		t.Error("the worker is not listed")
	}
	worker.kill()
	tr.untilEvery(commandPoll, "the worker to be missed", func() bool {
		return says("status", "no worker named office") && says("doctor", "no worker named office")
	})
}

// TestWorkerStartsNothingOfADeadLeader has the worker claim the orders only once the leader is dead.
func TestWorkerStartsNothingOfADeadLeader(t *testing.T) {
	tr := newWorkerTrial(t, 1)
	worker := tr.worker()
	tr.untilLogged("msg=working")
	worker.signal(syscall.SIGSTOP)
	leader := tr.serve()
	tr.ask(0)
	tr.until("both orders", func() bool { return tr.orders() == 2 })
	leader.kill()
	worker.signal(syscall.SIGCONT)
	tr.until("an empty queue", func() bool { return tr.orders() == 0 })
	tr.serve()
	if tr.audit(1) != 1 || tr.starts(0) != 0 {
		t.Errorf("the command started %d times", tr.starts(0))
	}
	worker.terminate()
}
