package jobs_test

import (
	"fmt"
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
		{"job paused until resumed", s.pauseAlerts},
		{"file renamed", func() { s.rename(s.pick(func(*simJob) bool { return true })) }},
		{"file renamed with runs in hand", s.renameAmidEvents},
		{"file renamed with runs waiting", s.renameWithRunsWaiting},
		{"quiet", s.askForQuiet},
		{"mute", s.muteFleet},
		{"provider misbehaves for hours", s.misbehave},
	}
	var deck []int
	return func() {
		if len(deck) == 0 {
			deck = s.dice.Perm(len(kinds))
		}
		kind := kinds[deck[0]]
		deck = deck[1:]
		if s.isUnbroken() && slices.Contains([]string{"trap", "restart", "file renamed with runs waiting"}, kind.name) {
			return
		}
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
	s.move(s.between(0, 30*time.Minute))
	s.open()
}

// sleep lasts hours and, once in a while in a long simulation, days.
func (s *simRun) sleep() {
	longest := 3 * time.Hour
	if s.dice.IntN(20) == 0 && s.end.Sub(s.world.now()) > 7*24*time.Hour {
		longest = 72 * time.Hour
	}
	s.copyRecords()
	s.move(s.between(longest/3, longest))
}

// simStretch is the time between two readings of the clock.
type simStretch struct{ from, to time.Time }

func (s *simRun) setClockBack() {
	was := s.world.now()
	s.move(-s.between(10*time.Second, 90*time.Minute))
	s.setBacks = append(s.setBacks, simStretch{s.world.now(), was})
}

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
	s.move(latest.Sub(s.world.now()))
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
	s.must(s.engine.Change(s.Context(), func(w *store.Tx) { w.Pause(job.name, until, "") }))
}

func (s *simRun) pauseAlerts() {
	job := s.pick(func(j *simJob) bool { return j.isAlert() })
	s.must(s.engine.Holds().Pause(s.Context(), "", store.Forever(), job.name))
	s.after(time.Minute, 2*time.Hour, func() {
		s.must(s.engine.Holds().Pause(s.Context(), "", time.Time{}, job.name))
	})
}

func (s *simRun) rename(job *simJob) {
	from := job.path()
	job.name = fmt.Sprintf("%s-%d", job.id, s.dice.Uint32())
	s.must(os.Rename(filepath.Join(s.dir, from), filepath.Join(s.dir, job.path())))
	s.must(s.engine.Reload(s.Context()))
}

// renameWithRunsWaiting has no server at the time, so that the runs are sure to be waiting.
func (s *simRun) renameWithRunsWaiting() {
	s.stop()
	s.openEngine()
	s.renameAmidEvents()
	s.startServer()
}

func (s *simRun) renameAmidEvents() {
	for host := range simHosts {
		s.sendEvent(host, s.dice.IntN(2) == 0)
	}
	if job := s.hooked(); !job.damaged {
		s.rename(job)
	}
}

// misbehave lasts long enough, with news in every feed, for items that were taken to be at fault to be set aside.
func (s *simRun) misbehave() {
	for _, job := range s.jobs {
		if job.kind == simFeed {
			s.addItem(job)
		}
	}
	mishap := simSomeMishap(s.dice)
	s.world.locked(func() { s.world.longMishap = mishap })
	s.after(time.Hour, 4*time.Hour, func() { s.world.locked(func() { s.world.longMishap = "" }) })
}

// askForQuiet sometimes lets the quiet run out, and sometimes ends it.
func (s *simRun) askForQuiet() {
	s.must(s.engine.Holds().Quiet(s.Context(), simOwner, s.world.now().Add(s.between(time.Hour, 3*time.Hour))))
	s.after(time.Minute, 4*time.Hour, func() { s.must(s.engine.Holds().Quiet(s.Context(), simOwner, time.Time{})) })
}
