package jobs_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

var (
	simDays = flag.Int("days", 1, "how many days TestSimulation covers")
	simSeed = flag.Uint64("seed", 1, "the seed of TestSimulation")
)

// TestSimulation runs the real engine and store through days of faults on a driven clock, and then audits
// them. The seed fixes the jobs and the dice but not the order of goroutines, so two runs drift apart.
func TestSimulation(t *testing.T) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("to repeat: go test ./jobs -run TestSimulation -days %d -seed %d", *simDays, *simSeed)
		}
	})
	s := simNew(t, *simSeed, *simDays)
	incidents := simIncidents(s)
	for step := 1; s.world.now().Before(s.end); step++ {
		s.advance()
		s.peopleAct()
		s.onCallActs()
		if step%simStepsPerIncident == 0 {
			incidents()
		}
		s.watchGrowth()
	}
	s.auditGrowth()
	s.calmDown()
	s.auditOnCall()
	s.lastBeat()
	s.auditReplays()
	s.audit()
}

// simRun drives one simulation. Only the test's goroutine uses it.
type simRun struct {
	*testing.T
	dice       *rand.Rand
	dir, url   string
	start, end time.Time
	world      *simWorld
	jobs       []*simJob

	engine *jobs.Engine
	server *jobs.Server

	// looks are the times at which the engine finished all that was due, each later than the one before.
	looks []time.Time
	// asked is what each person wrote, and written the items given to sources.
	asked   map[string][]store.Turn
	written []string
	// records are copied daily, since retention is shorter than the simulation.
	records  map[int64]store.Run
	copiedAt time.Time
	// events are the webhooks that were accepted, by run. taken is when each alert was acknowledged, by its post's text.
	events map[int64]simEvent
	taken  map[string]time.Time
	// setBacks are the stretches of time that the clock has gone through twice.
	setBacks []simStretch
	// startedAt and stoppedAt are when an engine last began and ended, and downtimes are the stretches in which none ran.
	startedAt, stoppedAt time.Time
	downtimes            []simStretch
	// tokens are those of the runs' posts, and presses the buttons that were pressed and taken, by their posts' tokens.
	tokens  map[int64]string
	presses map[string]int
	// morning is when the last day began, on which nothing goes wrong.
	morning time.Time
	// points are the tracked numbers at the end, by job.
	points map[string][]store.Point
	// sizes are those taken so far, in a simulation that is long enough.
	sizes []simSize
	// undo holds what ends the incidents in progress.
	undo []simUndo
}

func simNew(t *testing.T, seed uint64, days int) *simRun {
	s := &simRun{
		T: t, dice: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir(), url: storetest.URL(t),
		asked: map[string][]store.Turn{}, records: map[int64]store.Run{},
		tokens: map[int64]string{}, presses: map[string]int{}, events: map[int64]simEvent{}, taken: map[string]time.Time{}, points: map[string][]store.Point{},
	}
	zone, err := time.LoadLocation("America/New_York")
	s.must(err)
	// The clocks change in the middle: forward for an odd seed, back for an even one.
	change := time.Date(2027, 11, 7, 6, 0, 0, 0, time.UTC)
	if seed%2 == 1 {
		change = time.Date(2027, 3, 14, 7, 0, 0, 0, time.UTC)
	}
	half := time.Duration(days) * 12 * time.Hour
	// No step lands on a whole second, so a slot is never at the very moment of an edit.
	s.start, s.end = change.Add(-half+time.Second/2).In(zone), change.Add(half)
	s.world = simNewWorld(t, seed, s.start)
	s.writeWorkspace()
	s.open()
	t.Cleanup(func() {
		if s.server != nil {
			s.crash()
		}
	})
	s.settle()
	return s
}

func (s *simRun) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *simRun) write(path, text string) {
	file := filepath.Join(s.dir, path)
	s.must(errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)))
}

func (s *simRun) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(s.dice.Int64N(int64(most-least)))).Truncate(time.Second)
}

// move sets the clock, and first has the watched files say what they say at that time.
func (s *simRun) move(by time.Duration) {
	for _, job := range s.jobs {
		if job.kind == simReusing {
			s.writeWatched(job, s.world.now().Add(by))
		}
	}
	s.world.move(by)
}

func (s *simRun) open() {
	s.openEngine()
	s.startServer()
}

func (s *simRun) openEngine() {
	environ := []string{"PATH=" + os.Getenv("PATH"), "VIGIL_DATABASE_URL=" + s.url, "SIM_KEY=" + s.world.newLife()}
	var err error
	s.engine, err = jobs.Open(s.Context(), jobs.Config{Dir: s.dir, Environ: environ, Now: s.world.engineNow})
	s.must(err)
}

func (s *simRun) startServer() {
	if !s.stoppedAt.IsZero() {
		s.downtimes = append(s.downtimes, simStretch{s.stoppedAt, s.world.now()})
	}
	s.startedAt = s.world.now()
	var err error
	s.server, err = s.engine.Start(s.Context(), jobs.Host{Messenger: simSlack{s.world}})
	s.must(err)
}

// crash hides the tables while the engine is ended, so that the work in hand can store nothing on its way out.
func (s *simRun) crash() {
	s.world.endLife()
	driver, address := "pgx", s.url
	if address == "" {
		driver, address = "sqlite", filepath.Join(s.dir, store.Folder, "vigil.db")+"?_pragma=busy_timeout(60000)"
	}
	db, err := sql.Open(driver, address)
	s.must(err)
	rename := func(from, to string) {
		for _, table := range []string{"posts", "runs", "turns", "charges", "sessions"} {
			_, err := db.Exec("ALTER TABLE " + table + from + " RENAME TO " + table + to)
			s.must(err)
		}
	}
	rename("", "_hidden")
	ended, end := context.WithCancel(context.Background())
	end()
	s.server.Stop(ended)
	s.server, s.stoppedAt = nil, s.world.now()
	rename("_hidden", "")
	s.must(errors.Join(db.Close(), s.engine.Close()))
}

func (s *simRun) stop() {
	s.world.disarm()
	s.settle()
	s.server.Stop(s.Context())
	s.server, s.stoppedAt = nil, s.world.now()
	s.must(s.engine.Close())
}

// settle waits until nothing is due. If the engine meets a trap on the way, it crashes and is started again.
func (s *simRun) settle() {
	for {
		ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
		var watching sync.WaitGroup
		sprung := false
		watching.Go(func() {
			select {
			case <-s.world.sprung:
				sprung = true
				cancel()
			case <-ctx.Done():
			}
		})
		err := s.server.Settle(ctx)
		cancel()
		if watching.Wait(); !sprung {
			s.must(err)
			break
		}
		s.crash()
		s.move(s.between(0, 20*time.Minute))
		s.open()
	}
	if now := s.world.settled(); len(s.looks) == 0 || now.After(s.looks[len(s.looks)-1]) {
		s.looks = append(s.looks, now)
	}
}

// advance takes one step: mostly minutes, and sometimes seconds, which is the scale of retries.
func (s *simRun) advance() {
	step := s.between(time.Minute, 20*time.Minute)
	if s.dice.IntN(4) == 0 {
		step = s.between(time.Second, time.Minute)
	}
	s.move(step)
	s.settle()
	s.endIncidents(s.world.now())
	if s.world.now().Sub(s.copiedAt) > 24*time.Hour {
		s.copyRecords()
	}
}

// peopleAct may add items to the sources, send a webhook, take an alert, and write messages, some of which Slack delivers twice.
func (s *simRun) peopleAct() {
	if job := s.jobs[s.dice.IntN(len(s.jobs))]; job.kind == simFile || job.kind == simFeed {
		for range 1 + s.dice.IntN(3) {
			s.addItem(job)
		}
	}
	if s.dice.IntN(3) == 0 {
		s.sendEvent(s.dice.IntN(simHosts), s.dice.IntN(2) == 0)
	}
	if s.dice.IntN(4) == 0 {
		s.takeAlert()
	}
	for s.dice.IntN(5) == 0 {
		person := []string{simOwner, simOwner, simOwner, simMember}[s.dice.IntN(4)]
		n := len(s.asked[person])
		turn := store.Turn{
			Session: store.MainSession(person), Speaker: person, Direct: true, Channel: person, TS: fmt.Sprintf("%010d.000000", n),
			Text: fmt.Sprintf("«ask:%s:%d» %s", person, n, simProse(10+s.dice.IntN(60))),
		}
		s.asked[person] = append(s.asked[person], turn)
		s.must(s.engine.Conversations().Hear(s.Context(), turn))
		if s.dice.IntN(3) == 0 {
			s.must(s.engine.Conversations().Hear(s.Context(), s.asked[person][max(0, n-s.dice.IntN(2))]))
		}
	}
	s.settle()
}

// calmDown ends the faults, and goes on to a morning with a fresh budget and no quiet hours, in which all that waits can finish.
func (s *simRun) calmDown() {
	s.world.calm()
	s.endIncidents(store.Forever())
	s.sendEvent(simHosts, true) // Nobody takes this alert, and it never ends.
	s.settle()
	s.copyRecords()
	now := s.world.now()
	s.morning = time.Date(now.Year(), now.Month(), now.Day()+1, 9, 0, 0, 5e8, now.Location())
	for _, step := range []time.Duration{s.morning.Sub(now), time.Hour, time.Minute} {
		s.move(step)
		s.settle()
	}
}

// lastBeat takes up the events that wait for the heartbeat. The clock must not move after it.
func (s *simRun) lastBeat() {
	_, err := s.engine.RunNow(s.Context(), s.engine.Snapshot().Job("heartbeat"), "", false)
	s.must(err)
	s.settle()
	s.copyRecords()
}

func (s *simRun) copyRecords() {
	s.copiedAt = s.world.now()
	s.world.provider.Forget()
	s.must(s.engine.DB().Read(s.Context(), func(r *store.Reader) {
		for _, job := range s.jobs {
			for _, run := range r.History(job.name, store.QuietRecords) {
				run.Job = job.id
				s.records[run.ID] = run
				if p, found := r.Post(run.Post); found {
					s.tokens[run.ID] = p.Token
				}
			}
			s.points[job.id] = r.Points(job.name, "load", time.Time{})
		}
	}))
}
