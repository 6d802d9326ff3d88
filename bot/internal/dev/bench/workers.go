package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/vigil/vigil/jobs/llmtest"
)

const (
	// serverVariable names a PostgreSQL server on which databases may be made.
	serverVariable = "VIGIL_TEST_DATABASE_URL"
	// readTime is how long the site keeps each read waiting.
	readTime = 200 * time.Millisecond
	// fewSlots is a worker's default, and manySlots is more than the leader can fill.
	fewSlots, manySlots = 8, 250
)

// team is how reads are carried out. With no workers, the leader makes them.
type team struct{ workers, slots int }

// workers measures what workers add, and what they cost.
func (b *bench) workers(ctx context.Context) (table, error) {
	t := table{title: "Workers"}
	t.add("", "Measured", "Target")
	if os.Getenv(serverVariable) == "" {
		t.add("Workers need PostgreSQL: run the benchmark through .ci/with-postgres", "", "")
		return t, nil
	}
	for _, add := range []func(context.Context, *table) error{b.addScaling, b.addDelay, b.addLimit} {
		if err := add(ctx, &t); err != nil {
			return t, err
		}
	}
	return t, nil
}

// workerReads is how many reads each worker gets. The leader's limit is found with ten times as many.
func (b *bench) workerReads() int { return sized(b, 320, 2) }

func (b *bench) addScaling(ctx context.Context, t *table) error {
	var rates []float64
	for _, workers := range []int{1, 4} {
		done, err := b.burst(ctx, team{workers, fewSlots}, workers*b.workerReads(), 1)
		if err != nil {
			return err
		}
		rates = append(rates, done.rate)
		t.add(fmt.Sprintf("Reads a second, on %d × %d slots", workers, fewSlots), fmt.Sprintf("%.1f", done.rate), "")
	}
	t.add("Four workers against one", ratio(rates[1], rates[0]), "at least 3.5")
	return nil
}

// addDelay times a job's way from its slot, through one read, to its model call.
func (b *bench) addDelay(ctx context.Context, t *table) error {
	local, err := b.delays(ctx, team{})
	if err != nil {
		return err
	}
	remote, err := b.delays(ctx, team{1, fewSlots})
	if err != nil {
		return err
	}
	t.add("From a slot, through a read, to the model: on the leader", local[1:].String(), "")
	t.add("The same, on a worker", remote[1:].String(), "")
	t.add("What a worker adds to a read", times{median(remote[1:]) - median(local[1:])}.String(), "at most 30 ms")
	t.add("What it adds to the first, at which the leader connects", times{remote[0] - local[0]}.String(), "")
	return nil
}

// addLimit gives the leader more slots than it can fill.
func (b *bench) addLimit(ctx context.Context, t *table) error {
	for _, c := range []struct {
		label   string
		team    team
		sources int
	}{
		{"with no workers", team{}, 1},
		{fmt.Sprintf("on 4 × %d slots", manySlots), team{4, manySlots}, 1},
		{"the same, with ten reads to a run", team{4, manySlots}, 10},
	} {
		done, err := b.burst(ctx, c.team, 10*b.workerReads()/c.sources, c.sources)
		if err != nil {
			return err
		}
		t.add("The most reads a second: "+c.label, fmt.Sprintf("%s, at %s of the leader's CPU for each", number(int(done.rate)), times{done.cpu}), "")
	}
	return nil
}

// throughput is how fast a burst was done, and the leader's CPU time for each read, which is known only on Linux.
type throughput struct {
	rate float64
	cpu  time.Duration
}

// burst has so many jobs due together, and times them from their slot until the site has answered the last read.
func (b *bench) burst(ctx context.Context, tm team, jobs, sources int) (done throughput, err error) {
	s, err := b.startTeam(ctx, tm, jobs, sources, "when = \"false\"\nschedule = { every = \"1d\", anchor = %q }\n")
	if err != nil {
		return done, err
	}
	defer s.close(&err)
	var before, after footprint
	if err := sleepUntil(ctx, s.slot.Add(-50*time.Millisecond)); err != nil {
		return done, err
	}
	before, _ = s.footprint() // Without /proc it is zero.
	last, err := receive(ctx, s.allRead)
	if err != nil {
		return done, fmt.Errorf("%w\n%s", err, s.log)
	}
	after, _ = s.footprint()
	took := last.Sub(s.slot).Seconds()
	return throughput{rate: float64(jobs*sources) / took, cpu: (after.cpu - before.cpu) / time.Duration(jobs*sources)}, nil
}

// delays returns the times from a job's slots to its model calls.
func (b *bench) delays(ctx context.Context, tm team) (all times, err error) {
	s, err := b.startTeam(ctx, tm, 1, 1, "schedule = { every = \"1s\", anchor = %q }\n")
	if err != nil {
		return nil, err
	}
	defer s.close(&err)
	for range 1 + 2*b.runs {
		call, err := receive(ctx, s.calls)
		if err != nil {
			return nil, fmt.Errorf("%w\n%s", err, s.log)
		}
		all = append(all, call.At.Sub(s.slot)%time.Second)
	}
	return all, nil
}

// teamSite is a leader on a database of its own, its workers, and the web site that they read.
type teamSite struct {
	*site
	slot  time.Time
	calls <-chan llmtest.Call
	// allRead gets the time at which as many reads are answered as the jobs have sources.
	allRead chan time.Time

	web      *httptest.Server
	database string
	workers  []*exec.Cmd
}

// startTeam starts the programs ahead of the jobs' first slot. The schedule is a part of each manifest, with a place for that slot.
func (b *bench) startTeam(ctx context.Context, tm team, jobs, sources int, schedule string) (*teamSite, error) {
	for ahead := 1500*time.Millisecond + time.Duration(jobs*sources)*2*time.Millisecond; ; ahead *= 2 {
		s := &teamSite{slot: wholeSecondAfter(ahead), allRead: make(chan time.Time, 1)}
		var answered atomic.Int64
		s.web = httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			time.Sleep(readTime)
			if answered.Add(1) == int64(jobs*sources) {
				s.allRead <- time.Now()
			}
		}))
		text := fmt.Sprintf(schedule, s.slot.UTC().Format(time.RFC3339)) + "payload = { kind = \"agentTurn\", message = \"Look.\" }\n"
		if tm.workers > 0 {
			text += "runsOn = \"office\"\n"
		}
		for i := range sources {
			text += fmt.Sprintf("sources.s%d = { kind = \"http\", url = %q }\n", i, s.web.URL)
		}
		var err error
		s.site, err = b.newSite(b.binaries[today], manifestsOf(jobs, func(int) string { return text }))
		if err != nil {
			s.web.Close()
			return nil, err
		}
		s.calls = s.site.calls(1 + 2*b.runs)
		err = s.startAll(ctx, tm)
		if err == nil && time.Until(s.slot) > 500*time.Millisecond {
			return s, nil
		}
		s.close(&err)
		if err != nil {
			return nil, err
		}
	}
}

func (s *teamSite) startAll(ctx context.Context, tm team) error {
	address, err := url.Parse(os.Getenv(serverVariable))
	if err != nil {
		return fmt.Errorf("%s is not an address", serverVariable)
	}
	name := "vigil_bench_" + strings.ToLower(rand.Text())
	if err := administer(`CREATE DATABASE ` + name); err != nil {
		return err
	}
	address.Path = "/" + name
	s.database, s.DatabaseURL = name, address.String()
	if _, err := s.start(ctx); err != nil {
		return err
	}
	log := &journal{}
	for range tm.workers {
		worker := s.Command(ctx, s.binary, log, "worker", "office", "--slots", fmt.Sprint(tm.slots))
		if err := worker.Start(); err != nil {
			return err
		}
		s.workers = append(s.workers, worker)
	}
	for strings.Count(log.String(), "msg=working") < tm.workers {
		if err := sleepUntil(ctx, time.Now().Add(20*time.Millisecond)); err != nil {
			return fmt.Errorf("the workers did not start: %w\n%s", err, log)
		}
	}
	return nil
}

// close stops everything, and adds to *err what went wrong with that.
func (s *teamSite) close(err *error) {
	s.site.close(err)
	for _, worker := range s.workers {
		_ = worker.Process.Signal(os.Interrupt) // This fails if the process has exited, which its status then shows.
		*err = errors.Join(*err, worker.Wait())
	}
	s.web.Close()
	if s.database != "" {
		*err = errors.Join(*err, administer(`DROP DATABASE `+s.database+` WITH (FORCE)`))
	}
}

// administer has its own context, so that it also cleans up after an interrupt.
func administer(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, os.Getenv(serverVariable))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
