package jobs_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

const (
	simAlertChannel, simOnCallChannel = "#alerts", "#oncall"
	simResolved                       = "Resolved."
	simTaker                          = "the person on call"
	simHosts                          = 3

	simFor, simClearAfter = 30 * time.Minute, 15 * time.Minute
	// The escalation is due before the first reminder, so an alert that has a reminder must have one.
	simEscalateAfter, simRepeat = 30 * time.Minute, 45 * time.Minute
)

// simEnds is in the record of the look that ends an alert.
var simEnds = message.New("run.alertEnds").String()

func (j *simJob) isAlert() bool {
	return j.kind == simAlert || j.kind == simNightAlert || j.kind == simKeyedAlert
}

// simAlertKeys is what all the alerts' manifests share. Their texts have no marks, since an escalation quotes them.
func simAlertKeys(text, escalateTo string) string {
	return fmt.Sprintf(`payload = { kind = "message", text = %q }
delivery.to = %q
alert.resolved = %q
alert.repeat = "%.0fm"
alert.escalate = { after = "%.0fm", mention = ["@here"]%s }
`, text, simAlertChannel, simResolved, simRepeat.Minutes(), simEscalateAfter.Minutes(), escalateTo)
}

func (s *simRun) siteAlert(job *simJob) string {
	return simAlertKeys("‹"+job.id+":{{ now.Unix() }}›", fmt.Sprintf(", to = %q", simOnCallChannel)) + fmt.Sprintf(`when = "site.json.down"
sources.site = { kind = "http", url = "%s/%s" }
track.load = "site.json.load"
delivery.chart = "load"
alert.for = "%.0fm"
alert.clearAfter = "%.0fm"
`, s.world.feeds.URL, job.id, simFor.Minutes(), simClearAfter.Minutes())
}

// simKeyedManifest escalates in the alert's own thread.
func simKeyedManifest() string {
	return simAlertKeys("‹{{ event.host }}›", "") + `when = "event.down"
webhook.tokenEnv = "SIM_KEY"
alert.key = "event.host"
`
}

type simEvent struct {
	Host   string `json:"host"`
	Down   bool   `json:"down"`
	Number int    `json:"number"`
}

func (s *simRun) hooked() *simJob {
	return s.jobs[slices.IndexFunc(s.jobs, func(j *simJob) bool { return j.kind == simKeyedAlert })]
}

func (s *simRun) sendEvent(host int, down bool) {
	job := s.engine.Snapshot().Job(s.hooked().name)
	if job == nil {
		return
	}
	event := simEvent{Host: fmt.Sprint("host", host), Down: down, Number: len(s.events)}
	body, err := json.Marshal(event)
	s.must(err)
	id, err := s.engine.Hook(s.Context(), job, string(body), "")
	s.must(err)
	s.events[id] = event
}

// takeAlert presses the button on a message, which may be out of date.
func (s *simRun) takeAlert() {
	var offered []post.Part
	s.world.locked(func() {
		const lately = 2000
		for _, m := range s.world.messages[max(len(s.world.messages)-lately, 0):] {
			if hasAck(m.Part) && (m.Channel == simAlertChannel || m.Channel == simOnCallChannel) {
				offered = append(offered, m.Part)
			}
		}
	})
	if len(offered) == 0 {
		return
	}
	pressed := offered[s.dice.IntN(len(offered))]
	token := pressed.Buttons[slices.IndexFunc(pressed.Buttons, func(b post.Button) bool { return b.Action == post.Ack })].Value
	before, err := s.engine.Acknowledge(s.Context(), simTaker, jobs.AlertsOfPost(token))
	s.must(err)
	if len(before) > 0 && before[0].State == store.AlertFiring {
		s.taken[token] = s.world.now()
	}
}

// simAlertName returns the token of the post that has opened an alert, from that or its escalation.
func simAlertName(m post.Part) string {
	if len(m.Menu) == 0 {
		return ""
	}
	_, token, _ := strings.Cut(m.Menu[0].Value, " ")
	return token
}

// waits reports whether a wait from then still goes on at a run. Time in which no engine ran does not count,
// unless the job's file was away. So where that decides, the record is taken at its word, which is waiting.
// So it is where the clock was set back to before the wait began: a restart then moves the wait's start back too.
func (s *simRun) waits(since time.Time, wait time.Duration, run store.Run, waiting bool) bool {
	elapsed := run.StartedAt.Sub(since)
	awake := elapsed
	for _, down := range s.downtimes {
		if down.to.After(since.Add(-90*time.Minute)) && down.from.Before(run.StartedAt.Add(90*time.Minute)) {
			awake -= down.to.Sub(down.from)
		}
	}
	setBack := slices.ContainsFunc(s.setBacks, func(twice simStretch) bool { return !since.Before(twice.from) && !since.After(twice.to) })
	if setBack && awake < elapsed && !waiting {
		return false
	}
	return elapsed < wait || wait > 0 && awake < wait && waiting
}

// simEpisode is one alert, from the first look at which its condition held.
type simEpisode struct {
	name string
	// A time is zero until that has happened.
	since, opened, clearSince, ended time.Time
}

// replayAlerts works out, from what each look saw, what its record should say and which alerts there were.
func (s *simRun) replayAlerts(job *simJob, runs []store.Run) (episodes []*simEpisode) {
	wait, clearAfter := simFor, simClearAfter
	if job.kind == simKeyedAlert {
		wait, clearAfter = 0, 0
	}
	current := map[string]*simEpisode{}
	for _, run := range runs {
		if run.Outcome == record.Failed || run.Outcome == record.Skipped {
			continue
		}
		look, isEvent := s.events[run.ID]
		if !isEvent {
			look.Down = simIsDown(job.id, run.StartedAt)
		}
		e := cmp.Or(current[look.Host], &simEpisode{since: simMoment(run)})
		current[look.Host] = e
		want := "silent/when"
		switch isOpen := !e.opened.IsZero(); {
		case look.Down && isOpen:
			want, e.clearSince = "silent/alertOpen", time.Time{}
		case look.Down && s.waits(e.since, wait, run, run.Reason == record.AlertPending):
			want = "silent/alertPending"
		case look.Down:
			want, e.opened, e.name = "posted", run.StartedAt, s.tokens[run.ID]
			episodes = append(episodes, e)
		case isOpen && s.waits(cmp.Or(e.clearSince, run.StartedAt), clearAfter, run, !strings.Contains(run.Detail.String(), simEnds)):
			e.clearSince = cmp.Or(e.clearSince, simMoment(run))
		default:
			e.ended = run.StartedAt
			delete(current, look.Host)
		}
		if run.Label() != want {
			s.Errorf("%s at %v is %s, and should be %s: %s", job.id, run.StartedAt, run.Label(), want, run.Detail.String())
			break
		}
	}
	return episodes
}

// simAlertMessages are those of one alert.
type simAlertMessages struct{ openings, escalations, reminders, ends []simMessageSent }

// alertMessages sorts the messages of the alerts' channels by the name of their alert.
func (s *simRun) alertMessages() map[string]simAlertMessages {
	byName, threads := map[string]simAlertMessages{}, map[string]string{}
	for _, m := range s.world.messages {
		if m.Channel != simAlertChannel && m.Channel != simOnCallChannel {
			continue
		}
		name := cmp.Or(simAlertName(m.Part), threads[m.Thread])
		of := byName[name]
		switch {
		case slices.Contains(m.Mention, "@here"):
			of.escalations = append(of.escalations, m)
			threads[m.ts] = name
		case m.Thread == "":
			of.openings = append(of.openings, m)
			threads[m.ts] = name
		case m.Text == simResolved:
			of.ends = append(of.ends, m)
		default:
			of.reminders = append(of.reminders, m)
		}
		byName[name] = of
	}
	return byName
}

func (s *simRun) auditAlerts(byJob map[string][]store.Run) {
	messages := s.alertMessages()
	var opened, ended, escalated, reminders int
	for _, job := range s.jobs {
		if !job.isAlert() {
			continue
		}
		for _, e := range s.replayAlerts(job, byJob[job.id]) {
			of := messages[e.name]
			delete(messages, e.name)
			s.auditEpisode(e, of)
			opened++
			ended += min(len(of.ends), 1)
			escalated += len(of.escalations)
			reminders += len(of.reminders)
		}
		if job.kind != simKeyedAlert {
			s.auditPoints(job, byJob[job.id])
		}
	}
	for name, of := range messages {
		s.Errorf("the alert %q never opened, but has these messages: %v", name, of)
	}
	for id, event := range s.events {
		if run := s.records[id]; run.Outcome != record.Posted && run.Outcome != record.Silent && run.Reason != record.Paused {
			s.Errorf("lost: the event %+v is %q: %s", event, run.Label(), run.Detail.String())
		}
	}
	s.Logf("%d webhooks; %d alerts opened, %d ended, %d escalated, %d taken, with %d reminders", len(s.events), opened, ended, escalated, len(s.taken), reminders)
}

func (s *simRun) auditEpisode(e *simEpisode, of simAlertMessages) {
	takenAt, isTaken := s.taken[e.name]
	isOver, ends := !e.ended.IsZero(), 0
	for _, m := range slices.Concat(of.openings, of.escalations) {
		if isOver && m.Thread == "" { // An escalation elsewhere has a thread of its own, which is told too.
			ends++
		}
	}
	if len(of.openings) != 1 || len(of.ends) != ends || len(of.escalations) > 1 {
		s.Errorf("the alert %s opened %d times, ended %d times for %d, and escalated %d times", e.name, len(of.openings), len(of.ends), ends, len(of.escalations))
		return
	}
	for _, m := range slices.Concat(of.openings, of.escalations) {
		if strings.Contains(m.Footer, "Over") != isOver || strings.Contains(m.Footer, simTaker) != isTaken || hasAck(m.Part) == (isOver || isTaken) {
			s.Errorf("the alert %s (over: %t, taken: %t) is left showing %q and %v", e.name, isOver, isTaken, m.Footer, m.Buttons)
		}
	}

	untaken := s.longest(e.opened, cmp.Or(takenAt, e.ended, s.world.latest))
	if len(of.reminders) > int(untaken/simRepeat) || len(of.escalations) > 0 && untaken < simEscalateAfter {
		s.Errorf("the alert %s has %d reminders and %d escalations for only %v", e.name, len(of.reminders), len(of.escalations), untaken)
	}
	if len(of.reminders) > 0 && len(of.escalations) == 0 {
		s.Errorf("the alert %s has reminders, but never escalated", e.name)
	}
	remindedToday := slices.ContainsFunc(of.reminders, func(m simMessageSent) bool { return !m.at.Before(s.morning) })
	if !isOver && !isTaken && !e.opened.After(s.morning) && !remindedToday {
		s.Errorf("the alert %s is still open, but its reminders have stopped", e.name)
	}
}

// longest is the most by which two readings of the clock may differ between two moments, given that it is sometimes set back.
func (s *simRun) longest(from, to time.Time) time.Duration {
	span := to.Sub(from)
	for _, twice := range s.setBacks {
		if twice.from.Before(to.Add(time.Hour)) && twice.to.After(from.Add(-time.Hour)) {
			span += twice.to.Sub(twice.from)
		}
	}
	return span
}

// auditPoints wants one point for each look that worked, as far back as retention surely reaches.
func (s *simRun) auditPoints(job *simJob, runs []store.Run) {
	since := s.world.latest.Add(-6 * 24 * time.Hour)
	got, want := map[int64]float64{}, map[int64]float64{}
	for _, point := range s.points[job.id] {
		if point.Time.After(since) {
			got[point.Time.UnixMilli()] = point.Value
		}
	}
	for _, run := range runs {
		if run.Outcome != record.Failed && run.Outcome != record.Skipped && run.StartedAt.After(since) {
			want[run.StartedAt.UnixMilli()] = simLoad(run.StartedAt)
		}
	}
	if !maps.Equal(got, want) {
		s.Errorf("the %d points of %s are not those of its %d looks", len(got), job.id, len(want))
	}
}
