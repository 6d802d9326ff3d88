package jobs_test

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/store"
)

const simStepsPerIncident = 5

type simUndo struct {
	at time.Time
	do func()
}

// simIncidents returns a function that causes the next incident. They are dealt from
// a shuffled deck, so that even a short simulation meets every kind.
func simIncidents(s *simRun) (next func()) {
	kinds := []struct {
		name  string
		cause func()
	}{
		{"trap", func() { s.world.arm(simBeforeSend, 1) }},
		{"trap", func() { s.world.arm(simAfterSend, 1) }},
		{"trap", func() { s.world.arm(simInModelCall, 1) }},
		{"trap", func() { s.world.arm(simAtClockReading, 1+s.dice.IntN(60)) }},
		{"restart", s.restart},
		{"sleep", s.sleep},
		{"clock set back", s.setClockBack},
		{"Slack outage", func() { s.outage(&s.world.slackOutages) }},
		{"provider outage", func() { s.outage(&s.world.modelOutages) }},
		{"schedule edited", s.reschedule},
		{"file broken", s.breakFile},
		{"file removed", s.removeFile},
		{"job paused", s.pauseJob},
	}
	var deck []int
	return func() {
		if len(deck) == 0 {
			deck = s.dice.Perm(len(kinds))
		}
		kind := kinds[deck[0]]
		deck = deck[1:]
		s.world.count(kind.name)
		kind.cause()
		s.settle()
	}
}

func (s *simRun) after(least, most time.Duration, do func()) {
	s.undo = append(s.undo, simUndo{s.world.now().Add(s.between(least, most)), do})
}

func (s *simRun) endIncidents(now time.Time) {
	s.undo = slices.DeleteFunc(s.undo, func(u simUndo) bool {
		if u.at.After(now) {
			return false
		}
		u.do()
		return true
	})
}

func (s *simRun) restart() {
	s.stop()
	s.world.move(s.between(0, 30*time.Minute))
	s.open()
}

// sleep lasts hours and, once in a while in a long simulation, days.
func (s *simRun) sleep() {
	longest := 3 * time.Hour
	if s.dice.IntN(20) == 0 && s.end.Sub(s.world.now()) > 7*24*time.Hour {
		longest = 72 * time.Hour
	}
	s.copyRecords()
	s.world.move(s.between(longest/3, longest))
}

func (s *simRun) setClockBack() { s.world.move(-s.between(10*time.Second, 90*time.Minute)) }

func (s *simRun) outage(outages *int) {
	s.world.locked(func() { *outages++ })
	s.after(time.Minute, 90*time.Minute, func() { s.world.locked(func() { *outages-- }) })
}

// pick returns a job whose file is whole, and that no other job needs.
func (s *simRun) pick(suits func(*simJob) bool) *simJob {
	for {
		if job := s.jobs[s.dice.IntN(len(s.jobs))]; !job.damaged && !job.needed && suits(job) {
			return job
		}
	}
}

func (s *simRun) save(job *simJob) {
	job.damaged = false
	s.write(job.path(), job.manifest())
	s.must(s.engine.Reload(s.Context()))
}

// reschedule gives a cron job other times, from the latest moment that the engine has seen.
func (s *simRun) reschedule() {
	latest := s.looks[len(s.looks)-1]
	job := s.pick(func(j *simJob) bool { return j.timing().hours != nil })
	s.world.disarm()
	s.world.move(latest.Sub(s.world.now()))
	s.settle()
	job.timings = append(job.timings, s.someCron(latest))
	s.save(job)
}

func (s *simRun) breakFile() {
	job := s.pick(func(*simJob) bool { return true })
	job.damaged = true
	s.write(job.path(), "wehn = true\n"+job.manifest())
	s.must(s.engine.Reload(s.Context()))
	s.after(time.Minute, 5*time.Hour, func() { s.save(job) })
}

// removeFile is what a switch to another branch and back does.
func (s *simRun) removeFile() {
	job := s.pick(func(j *simJob) bool { return j.kind != simAfter })
	job.damaged, job.wasAway = true, true
	s.must(os.Remove(filepath.Join(s.dir, job.path())))
	s.must(s.engine.Reload(s.Context()))
	s.after(time.Minute, 5*time.Hour, func() { s.save(job) })
}

func (s *simRun) pauseJob() {
	job, until := s.pick(func(*simJob) bool { return true }), s.world.now().Add(s.between(time.Hour, 4*time.Hour))
	s.must(s.engine.Change(s.Context(), func(w *store.Tx) { w.Pause(job.id, until) }))
}
