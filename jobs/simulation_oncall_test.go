package jobs_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// This file is the simulation's groups, mutes, buttons and timers, and its replays.

const (
	simFleetChannel, simTimedChannel = "#fleet", "#timed"
	simFleetHosts                    = 6

	simFixManifest   = `payload = { kind = "command", run = "echo >>fix.ran; echo Fixed." }`
	simTimedManifest = `when = "event.down"
webhook.tokenEnv = "SIM_KEY"
payload = { kind = "message", text = "{{ event.host }} is slow." }
delivery.to = "#timed"
alert = { key = "event.host", for = "10m", clearAfter = "10m" }
`
)

func (s *simRun) fleetManifest() string {
	return fmt.Sprintf(`when = "item.down"
sources.hosts = { kind = "http", url = "%s/fleet" }
payload = { kind = "message", text = "{{ item.name }} is down." }
delivery = { to = %q, mention = ["@channel"] }
alert = { each = "hosts.json", key = "item.name", group = "1h" }
actions.fix = { label = "Fix", job = "fix0", by = "members" }
`, s.world.feeds.URL, simFleetChannel)
}

func simFleetAnswer(at time.Time) string {
	var hosts []string
	for n := range simFleetHosts {
		name := fmt.Sprint("web", n)
		hosts = append(hosts, fmt.Sprintf(`{"name": %q, "down": %t}`, name, simIsDown(name, at)))
	}
	return "[" + strings.Join(hosts, ",") + "]"
}

func (s *simRun) muteFleet() {
	now := s.world.now()
	s.must(s.engine.Holds().Mute(s.Context(), store.Mute{Job: "fleet0", From: now, Until: now.Add(s.between(10*time.Minute, 2*time.Hour))}))
	s.after(time.Minute, 3*time.Hour, func() {
		_, err := s.engine.Holds().Unmute(s.Context(), "", "fleet0")
		s.must(err)
	})
}

func (s *simRun) sendTimed(host int, down bool) {
	_, err := s.engine.Hook(s.Context(), s.engine.Snapshot().Job("timed0"), fmt.Sprintf(`{"host": "db%d", "down": %t}`, host, down), "")
	s.must(err)
}

// onCallActs checks that the fleet's alerts are what its latest look saw. It then may send an event, and press a button, however old.
func (s *simRun) onCallActs() {
	s.must(s.engine.DB().Read(s.Context(), func(r *store.Reader) {
		latest := r.History("fleet0", 20)
		if len(latest) == 0 || latest[0].Outcome == record.Failed || latest[0].Outcome == record.Skipped || latest[0].Waiting {
			return
		}
		lookedLater := func(run store.Run) bool { return run.Starts > 1 && run.StartedAt.After(latest[0].StartedAt) }
		if slices.ContainsFunc(latest, lookedLater) { // An earlier run was tried again, or else the clock was set back.
			return
		}
		for n := range simFleetHosts {
			name := fmt.Sprint("web", n)
			if _, found := r.Alert("fleet0", name); found != simIsDown(name, latest[0].StartedAt) {
				s.Errorf("at %v, after the look at %v, whether %s has an alert is %t: %+v", s.world.now(), latest[0].StartedAt, name, found, r.History("fleet0", 3))
			}
		}
	}))
	if s.dice.IntN(4) == 0 {
		s.sendTimed(s.dice.IntN(simHosts), s.dice.IntN(2) == 0)
	}
	if posts := s.latestTopsOf(simFleetChannel, 2); len(posts) > 0 && s.dice.IntN(4) == 0 {
		token := simAlertName(posts[s.dice.IntN(len(posts))].Part)
		if _, err := s.engine.Buttons().Press(s.Context(), jobs.Press{User: simMember, Name: simTaker, Token: token, Action: "fix"}); err == nil {
			s.presses[token]++
		}
	}
	s.settle()
}

func (s *simRun) topsOf(channel string) []simMessageSent { return s.latestTopsOf(channel, math.MaxInt) }

// latestTopsOf returns a channel's last n messages that are in no thread, oldest first.
func (s *simRun) latestTopsOf(channel string, n int) (tops []simMessageSent) {
	s.world.locked(func() {
		places := s.world.tops[channel]
		for _, i := range places[max(len(places)-n, 0):] {
			tops = append(tops, s.world.messages[i])
		}
	})
	return tops
}

func (s *simRun) auditOnCall() {
	// With no further event, the timers alone must open the one alert and end the others.
	for host := range simHosts {
		s.sendTimed(host, host == 0)
	}
	for range 3 {
		s.settle()
		s.move(6 * time.Minute)
	}
	for range 3 { // A group's post is updated a moment after its alerts.
		s.settle()
		s.move(3 * time.Second)
	}
	s.settle()
	s.copyRecords()
	open, spells := map[string]int{}, map[string][]store.EndedAlert{}
	s.must(s.engine.DB().Read(s.Context(), func(r *store.Reader) {
		for _, a := range r.Alerts() {
			if a.IsOpen() {
				open[a.Job]++
			}
			if a.Job == "timed0" && (a.Key != "db0" || !a.IsOpen()) {
				s.Errorf("a timer has left %+v", a)
			}
		}
		for _, a := range r.EndedAlerts(time.Time{}) {
			spells[a.Job] = append(spells[a.Job], a)
		}
	}))
	// Each open alert shows on exactly one post, and no other does.
	for channel, job := range map[string]string{simFleetChannel: "fleet0", simTimedChannel: "timed0"} {
		shown, texts := 0, ""
		for _, m := range s.topsOf(channel) {
			if !strings.Contains(m.Footer, "Over") {
				shown, texts = shown+max(strings.Count(m.Text, "🔴"), 1), texts+"\n"+m.Text+" · "+m.Footer
			}
		}
		if shown != open[job] || job == "timed0" && shown != 1 {
			s.Errorf("%s shows %d open alerts, and %s has %d:%s", channel, shown, job, open[job], texts)
		}
	}
	runs := 0
	for _, run := range s.records {
		if run.Job == "fix0" {
			runs++
		}
	}
	ran, _ := os.ReadFile(filepath.Join(s.dir, "fix.ran")) // absent if it never ran
	if runs != len(s.presses) || len(ran) > runs || runs == 0 || slices.Max(slices.Collect(maps.Values(s.presses))) > 1 {
		s.Errorf("the presses %v have led to %d runs, and the command ran %d times", s.presses, runs, len(ran))
	}
	s.Logf("the fleet: %d posts, %d buttons pressed, and lately %d alerts ended; %d timed alerts",
		len(s.topsOf(simFleetChannel)), len(s.presses), len(spells["fleet0"]), len(s.topsOf(simTimedChannel)))
}

// auditReplays wants each manifest to post, over its own history, exactly what it did. So Evaluate depends on nothing but its inputs.
func (s *simRun) auditReplays() {
	var runs, posts int
	for _, job := range s.jobs {
		snapshot := s.engine.Snapshot()
		replay, err := s.engine.Replay(s.Context(), snapshot, snapshot.Job(job.name), jobs.ReplayOptions{})
		s.must(err)
		if diff := gocmp.Diff(replay.Before, replay.Posts); diff != "" || replay.Undecided+replay.Damaged+replay.Failed > 0 {
			s.Errorf("the replay of %s has %d undecided, %d damaged and %d failed (%s), and differs by:\n%s",
				job.id, replay.Undecided, replay.Damaged, replay.Failed, replay.Problem, diff)
		}
		for _, run := range s.records {
			ownPost := run.Job == job.id && run.Outcome == record.Posted && job.kind != simEventBeat && !run.StartedAt.Before(replay.From.Add(2*time.Hour))
			texts := []string{run.Text}
			if snapshot.Job(job.name).AlertEach != nil { // The record has a line for each item's post.
				texts = strings.Split(run.Text, "\n")
			}
			for _, text := range texts {
				if ownPost && !slices.ContainsFunc(replay.Posts, func(p jobs.ReplayedPost) bool { return p.Text == text }) && replay.Runs > 0 {
					s.Errorf("the replay of %s lacks its post %q", job.id, text)
				}
			}
		}
		runs, posts = runs+replay.Runs, posts+replay.PostedAfter
	}
	if posts == 0 {
		s.Error("the simulation proves too little: no replay had a post")
	}
	s.Logf("%d runs replayed, with %d posts", runs, posts)
}
