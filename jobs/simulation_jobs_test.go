package jobs_test

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	simOwner, simMember = "U0OWNER000", "U0MEMBER00"

	simContextTokens = 1500
	simDailyTokens   = 55000
	simJobTokens     = 1500
	simCooldown      = 5 * time.Hour
	// simListed is how many of its latest items a feed or a file lists.
	simListed = 200
	// Quiet hours, as hours of the day.
	simQuietFrom, simQuietUntil = 22, 7
)

// simKind is a sort of job.
type simKind string

const (
	simHeartbeat simKind = "heartbeat"
	simMessage   simKind = "message"
	simAgent     simKind = "agent"
	simNamed     simKind = "named"
	simSlow      simKind = "slow"
	simEventNow  simKind = "now"
	simEventBeat simKind = "beat"
	simFile      simKind = "file"
	simFeed      simKind = "feed"
	simCommand   simKind = "command"
	simAfter     simKind = "after"
	simQuiet     simKind = "quiet"
	simCooling   simKind = "cooling"
	simBudgeted  simKind = "budgeted"
	simShutOut   simKind = "shut"
	simOnce      simKind = "once"
	simUrgent    simKind = "urgent"
	simReusing   simKind = "reusing"
	// The alerts watch a site, do so with quiet hours, and take webhooks about several hosts.
	simAlert      simKind = "alert"
	simNightAlert simKind = "night"
	simKeyedAlert simKind = "keyed"
	// The fleet has an alert for each host, in groups, with a button that starts the fix. The timed alerts wait on timers.
	simFleet simKind = "fleet"
	simFix   simKind = "fix"
	simTimed simKind = "timed"
)

type simJob struct {
	// id is in its marks and its records, as the audit has them. name is its file's, which changes.
	id, name string
	kind     simKind
	// timings are the schedules that it has had, oldest first.
	timings []simTiming
	// payload is the manifest, less its schedule.
	payload string
	items   []string
	// leader is the job that it runs after.
	leader                   *simJob
	needed, damaged, wasAway bool
}

// simTiming is a schedule, with a way to find its slots that shares nothing with the engine's.
type simTiming struct {
	since time.Time
	// One of every, at and hours is set. With hours goes the minute.
	every  time.Duration
	at     time.Time
	hours  []int
	minute int
}

func (j *simJob) path() string      { return "manifests/" + j.name + ".toml" }
func (j *simJob) timing() simTiming { return j.timings[len(j.timings)-1] }

func (j *simJob) manifest() string {
	switch t := j.timing(); {
	case t.every > 0:
		return fmt.Sprintf("%s\nschedule.every = \"%.0fm\"\n", j.payload, t.every.Minutes())
	case t.hours != nil:
		hours := strings.ReplaceAll(strings.Trim(fmt.Sprint(t.hours), "[]"), " ", ",")
		return fmt.Sprintf("%s\nschedule.cron = \"%d %s * * *\"\n", j.payload, t.minute, hours)
	case !t.at.IsZero():
		return fmt.Sprintf("%s\nschedule.at = %q\n", j.payload, t.at.Format(time.RFC3339))
	}
	return j.payload
}

// slots returns all of a job's slots up to end.
func (j *simJob) slots(end time.Time) (slots []time.Time) {
	for i, t := range j.timings {
		until := end
		if i+1 < len(j.timings) {
			until = j.timings[i+1].since
		}
		switch {
		case t.every > 0:
			for slot := t.since; !slot.After(until); slot = slot.Add(t.every) {
				slots = append(slots, slot)
			}
		case t.hours != nil:
			slots = append(slots, t.cronSlots(until)...)
		case !t.at.IsZero():
			slots = append(slots, t.at)
		}
	}
	return slots
}

// cronSlots watches a wall clock minute by minute. A slot is when it first reaches or passes one of the times.
func (t simTiming) cronSlots(until time.Time) (slots []time.Time) {
	wall := func(at time.Time) time.Time {
		return time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), 0, 0, time.UTC)
	}
	reached := wall(t.since)
	if earlier := wall(t.since.Add(-time.Hour)); earlier.Equal(reached) { // the hour is being repeated
		reached = reached.Truncate(time.Hour).Add(59 * time.Minute)
	}
	for at := t.since.Truncate(time.Minute).Add(time.Minute); !at.After(until); at = at.Add(time.Minute) {
		due := false
		for shown := wall(at); reached.Before(shown); {
			reached = reached.Add(time.Minute)
			due = due || reached.Minute() == t.minute && slices.Contains(t.hours, reached.Hour())
		}
		if due {
			slots = append(slots, at)
		}
	}
	return slots
}

// someCron always has one of the two hours that a change of clocks skips or repeats.
func (s *simRun) someCron(since time.Time) simTiming {
	hours := s.dice.Perm(24)[:2+s.dice.IntN(6)]
	hours = append(hours, 1+s.dice.IntN(2))
	slices.Sort(hours)
	return simTiming{since: since, hours: slices.Compact(hours), minute: s.dice.IntN(60)}
}

func (s *simRun) writeWorkspace() {
	s.write("manifests/settings.toml", fmt.Sprintf(`timezone = %q
owners = [%q]
members = [%q]
model = "fake/chat"
retention = "7d"
providers.fake = { baseURL = %q, apiKeyEnv = "SIM_KEY" }
chat.contextTokens = %d
budget.dailyTokens = %d
`, s.start.Location(), simOwner, simMember, s.world.provider.URL, simContextTokens, simDailyTokens))
	s.write("prompts/HEARTBEAT.md", "- Is anything overdue?\n")
	for _, group := range []struct {
		kind  simKind
		count int
	}{
		{simHeartbeat, 1}, {simMessage, 5}, {simAgent, 6}, {simNamed, 2}, {simSlow, 1}, {simEventNow, 3}, {simEventBeat, 3}, {simFile, 4},
		{simFeed, 4}, {simCommand, 4}, {simAfter, 3}, {simQuiet, 3}, {simCooling, 3}, {simBudgeted, 3}, {simShutOut, 1}, {simOnce, 4},
		{simUrgent, 2}, {simReusing, 2}, {simAlert, 2}, {simNightAlert, 1}, {simKeyedAlert, 1},
		{simFleet, 1}, {simFix, 1}, {simTimed, 1},
	} {
		for n := range group.count {
			job := s.newJob(group.kind, n)
			s.jobs = append(s.jobs, job)
			s.write(job.path(), job.manifest())
		}
	}
}

// newJob gives each job a model of its own name, by which the provider knows whom to bill.
func (s *simRun) newJob(kind simKind, n int) *simJob {
	job := &simJob{id: fmt.Sprint(kind, n), kind: kind}
	timing := simTiming{since: s.start, every: time.Duration(60+s.dice.IntN(240)) * time.Minute}
	if n%2 == 1 && kind != simFile && kind != simFeed {
		timing = s.someCron(s.start)
	}
	if kind == simHeartbeat {
		job.id, job.needed, timing.every = "heartbeat", true, time.Hour
	}
	job.name = job.id
	mark := `{{ "«` + job.id + `:" + string(now.Unix()) + "»" }}`
	quiet := fmt.Sprintf("delivery.quietHours = { start = \"%d:00\", end = \"%d:00\" }\n", simQuietFrom, simQuietUntil)
	cooldown := fmt.Sprintf("delivery.cooldown = \"%.0fh\"\n", simCooldown.Hours())
	model := fmt.Sprintf("model = \"fake/%s\"\nmaxOutputTokens = 300\n", job.id)
	agent := model + `payload = { kind = "agentTurn", message = "Report." }` + "\n"
	message := `payload = { kind = "message", text = '` + mark + `' }` + "\n"
	channel := fmt.Sprintf("delivery.to = \"#room%d\"\n", s.dice.IntN(3))
	switch kind {
	case simHeartbeat:
		job.payload = model + `payload.kind = "heartbeat"`
	case simMessage:
		job.payload = message + channel
	case simAgent:
		job.payload = agent + channel
	case simNamed:
		job.payload = agent + "sessionTarget = \"session:desk\"\ncontextTokens = 500"
	case simSlow:
		job.payload = agent + `timeout = "1s"`
		timing.every = 12 * time.Hour
	case simEventNow:
		job.payload = model + "contextTokens = 300\n" + `payload = { kind = "systemEvent", text = "Look around." }`
	case simEventBeat:
		job.payload = "wakeMode = \"next-heartbeat\"\n" + `payload = { kind = "systemEvent", text = 'Pass on ` + mark + `' }`
	case simFile:
		s.write("notes/"+job.id+".md", "")
		job.payload = fmt.Sprintf(`when = "len(inbox.new) > 0"
sources.inbox = { kind = "file", path = "notes/%s.md" }
payload = { kind = "message", text = '{{ join(map(inbox.new, .title), " ") }}' }`, job.id)
		timing.every = time.Hour
	case simFeed:
		job.payload = fmt.Sprintf("when = \"len(news.new) > 0\"\nsources.news = { kind = \"feed\", url = \"%s/%s\" }\n%s", s.world.feeds.URL, job.id, agent)
		timing.every = time.Hour
	case simCommand:
		job.payload = fmt.Sprintf(`payload = { kind = "command", run = 'echo >>%[1]s.ran; echo "«%[1]s:$(($(wc -l <%[1]s.ran)))»"' }`, job.id)
	case simAfter:
		job.leader = s.pick(func(j *simJob) bool { return j.kind == simMessage || j.kind == simCommand })
		job.leader.needed, timing = true, simTiming{}
		job.payload = fmt.Sprintf("after = %q\n%s", job.leader.id, agent)
	case simQuiet:
		job.payload = message + quiet
	case simCooling:
		job.payload = message + cooldown
	case simUrgent:
		// One can tell before its payload whether it is urgent, and the other only from the result.
		urgent := []string{`now.Unix() % 5 == 0`, `result.text endsWith "0»" || result.text endsWith "5»"`}[n]
		job.payload = message + channel + quiet + cooldown + fmt.Sprintf("delivery.urgentWhen = '%s'", urgent)
		timing = simTiming{since: s.start, every: time.Duration(50+35*n) * time.Minute}
	case simReusing:
		s.writeWatched(job, s.start)
		job.payload = model + "reuse = \"6h\"\n" + `payload = { kind = "agentTurn", message = "Read the file.", tools = ["readFile"] }`
		timing = simTiming{since: s.start, every: 70 * time.Minute}
	case simAlert, simNightAlert:
		job.payload = s.siteAlert(job)
		if kind == simNightAlert {
			job.payload += quiet
		}
		timing = simTiming{since: s.start, every: 20 * time.Minute}
	case simKeyedAlert:
		job.payload, timing = simKeyedManifest(), simTiming{}
	case simFleet:
		job.payload, job.needed, timing.every = s.fleetManifest(), true, 25*time.Minute
	case simFix:
		job.payload, job.needed, timing = simFixManifest, true, simTiming{}
	case simTimed:
		job.payload, job.needed, timing = simTimedManifest, true, simTiming{}
	case simBudgeted:
		job.payload = agent + fmt.Sprintf("budget.dailyTokens = %d", simJobTokens)
		timing = simTiming{since: s.start, every: 45 * time.Minute}
	case simShutOut:
		job.payload = message + fmt.Sprintf("delivery.to = %q", simClosedChannel)
	case simOnce:
		job.payload = message
		timing = simTiming{at: s.start.Add(s.between(time.Hour, s.end.Sub(s.start))).Truncate(time.Minute)}
	}
	job.timings = []simTiming{timing}
	return job
}

func (s *simRun) addItem(job *simJob) {
	item := fmt.Sprintf("«item:%s:%d»", job.id, len(job.items))
	job.items, s.written = append(job.items, item), append(s.written, item)
	listed := job.items[max(len(job.items)-simListed, 0):]
	if job.kind == simFile {
		s.write("notes/"+job.id+".md", "- [ ] "+strings.Join(listed, "\n- [ ] ")+"\n")
		return
	}
	s.world.locked(func() { s.world.feedItems[job.id] = slices.Clone(listed) })
}

const simWatchedNews = "Something is amiss."

func simWatchedPath(job string) string { return "notes/" + job + ".md" }

func (s *simRun) writeWatched(job *simJob, at time.Time) {
	text := "All is well."
	if simIsDown(job.id, at) {
		text = simWatchedNews
	}
	s.write(simWatchedPath(job.id), text)
}

func simProse(words int) string { return strings.Repeat("word ", words) }
