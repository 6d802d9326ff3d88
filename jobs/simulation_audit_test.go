package jobs_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// audit holds what the engine recorded against what the world saw.
func (s *simRun) audit() {
	s.stop()
	s.world.mu.Lock()
	defer s.world.mu.Unlock()
	byJob, outcomes := map[string][]store.Run{}, map[string]int{}
	for _, id := range slices.Sorted(maps.Keys(s.records)) {
		run := s.records[id]
		byJob[run.Job] = append(byJob[run.Job], run)
		outcomes[run.Label()]++
		if run.Outcome == record.Pending || run.Reason == record.Condition || run.Reason == record.Command {
			s.Errorf("%s at %v is %s: %s", run.Job, run.ScheduledAt, run.Label(), run.Detail.String())
		}
	}
	slots := 0
	for _, job := range s.jobs {
		slots += s.auditSlots(job, byJob[job.id])
		s.auditRules(job, byJob)
	}
	s.Logf("%d jobs, %d slots, %d records: %v", len(s.jobs), slots, len(s.records), outcomes)
	s.Logf("met: %v", s.world.seen)
	s.auditPosts()
	s.auditAlerts(byJob)
	s.auditMishaps()
	s.auditChat()
	s.auditBudgets()
	for _, label := range []string{"silent/unchanged", "silent/alertPending", "silent/alertOpen"} {
		if outcomes[label] == 0 {
			s.Errorf("the simulation proves too little: no run was %s", label)
		}
	}
	for _, fault := range []string{"Slack's answer lost", "restart", "sleep", "clock set back", "summary", "update", "provider mishap"} {
		if s.world.seen[fault] == 0 {
			s.Errorf("the simulation proves too little: it never met %q", fault)
		}
	}
}

var simPassedOver = regexp.MustCompile(`^(?:the slot at|(\d+) slots from) .* passed while`)

// auditSlots lays a job's records over its slots. They must cover each once, and miss none that the engine was awake for.
func (s *simRun) auditSlots(job *simJob, runs []store.Run) int {
	slots := job.slots(s.world.latest)
	covered := make([]int, len(slots))
	for _, run := range runs {
		if run.Trigger != record.BySchedule {
			continue
		}
		last, found := slices.BinarySearchFunc(slots, run.ScheduledAt, time.Time.Compare)
		count, missed := 1, simPassedOver.FindStringSubmatch(run.Detail.String())
		if missed != nil {
			count, _ = strconv.Atoi(cmp.Or(missed[1], "1"))
		}
		if !found || count > last+1 {
			s.Errorf("%s has a record for %v, which is no slot: %s", job.id, run.ScheduledAt, run.Detail.String())
			continue
		}
		for i := last - count + 1; i <= last; i++ {
			covered[i]++
			if missed != nil && !job.wasAway && s.awakeFor(slots[i:]) {
				s.Errorf("%s missed its slot at %v, though the engine was awake", job.id, slots[i])
			}
		}
	}
	for i, n := range covered {
		if n != 1 {
			s.Errorf("%s has %d records for its slot at %v", job.id, n, slots[i])
		}
	}
	return len(slots)
}

// awakeFor reports whether the engine looked within an hour of the first slot, and before the second.
func (s *simRun) awakeFor(slots []time.Time) bool {
	i, _ := slices.BinarySearchFunc(s.looks, slots[0], time.Time.Compare)
	return i < len(s.looks) && s.looks[i].Sub(slots[0]) <= time.Hour && (len(slots) == 1 || s.looks[i].Before(slots[1]))
}

func simWith(runs []store.Run, labels ...string) []store.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(run store.Run) bool { return !slices.Contains(labels, run.Label()) })
}

// auditRules checks what is particular to a kind of job.
func (s *simRun) auditRules(job *simJob, byJob map[string][]store.Run) {
	runs, posted := byJob[job.id], simWith(byJob[job.id], "posted")
	switch job.kind {
	case simCommand:
		ran, _ := os.ReadFile(filepath.Join(s.dir, job.id+".ran")) // absent if it never ran
		if started := len(simWith(runs, "posted", "failed/interrupted")); len(ran) > started {
			s.Errorf("the command of %s ran %d times for %d runs", job.id, len(ran), started)
		}
	case simAfter:
		if led := len(simWith(byJob[job.leader.id], "posted")); len(runs) != led {
			s.Errorf("%s has %d runs after %d of %s", job.id, len(runs), led, job.leader.id)
		}
	case simEventBeat:
		for _, run := range posted {
			s.world.owed = append(s.world.owed, fmt.Sprintf("«%s:%d»", job.id, run.StartedAt.Unix()))
		}
	case simCooling:
		for i := 1; i < len(posted); i++ {
			if rest := posted[i].StartedAt.Sub(posted[i-1].StartedAt); rest < simCooldown {
				s.Errorf("%s posted at %v, after a rest of only %v", job.id, posted[i].StartedAt, rest)
			}
		}
	case simQuiet, simNightAlert:
		for _, run := range posted {
			s.auditHeld(run)
		}
	case simUrgent:
		s.auditUrgent(runs)
	case simReusing:
		for _, run := range simWith(runs, "posted", "silent/model", "silent/unchanged") {
			if news := simIsDown(job.id, run.StartedAt); news != (run.Outcome == record.Posted) {
				s.Errorf("%s at %v is %s, and whether it had news is %t", job.id, run.StartedAt, run.Label(), news)
			}
		}
	}
}

// quietUntil returns the end of the quiet hours that a time is in, or zero.
func (s *simRun) quietUntil(at time.Time) time.Time {
	at = at.In(s.start.Location())
	morning := time.Date(at.Year(), at.Month(), at.Day(), simQuietUntil, 0, 0, 0, at.Location())
	switch {
	case at.Hour() >= simQuietFrom:
		return morning.AddDate(0, 0, 1)
	case at.Before(morning):
		return morning
	}
	return time.Time{}
}

func (s *simRun) auditHeld(run store.Run) {
	morning := s.quietUntil(run.StartedAt)
	if slices.ContainsFunc(s.world.messages, func(m simMessageSent) bool { return m.Text == run.Text && m.at.Before(morning) }) {
		s.Errorf("%s arrived in quiet hours", run.Text)
	}
}

// simMoment is the time that a run stands for, which is its slot if it started on time.
func simMoment(run store.Run) time.Time {
	if run.Trigger == record.BySchedule && run.StartedAt.Sub(run.ScheduledAt) < 10*time.Second {
		return run.ScheduledAt
	}
	return run.StartedAt
}

// auditUrgent works out what each run should have done. Only an urgent post may pass the cooldown, and only that of a post which is still held.
func (s *simRun) auditUrgent(runs []store.Run) {
	var restsUntil, heldUntil time.Time
	for _, run := range simWith(runs, "posted", "silent/cooldown") {
		at := run.StartedAt
		urgent := at.Unix()%5 == 0
		posts := !at.Before(restsUntil) || urgent && at.Before(heldUntil)
		if posts != (run.Outcome == record.Posted) {
			s.Errorf("%s at %v is %s; urgent: %t, resting until %v, held until %v", run.Job, at, run.Label(), urgent, restsUntil, heldUntil)
		}
		if run.Outcome != record.Posted {
			continue
		}
		restsUntil, heldUntil = simMoment(run).Add(simCooldown), time.Time{}
		if !urgent {
			heldUntil = s.quietUntil(at)
			s.auditHeld(run)
		}
	}
}

// auditMishaps wants no scrap of a failed answer posted, and no news given up for one.
func (s *simRun) auditMishaps() {
	unwanted := []string{"set aside"}
	for _, mishap := range llmtest.Mishaps() {
		if mishap.Status == 0 && mishap.Text != "" {
			firstLine, _, _ := strings.Cut(mishap.Text, "\n")
			unwanted = append(unwanted, firstLine)
		}
	}
	for _, m := range s.world.messages {
		if slices.ContainsFunc(unwanted, func(text string) bool { return strings.Contains(m.Text, text) }) {
			s.Errorf("a provider's fault has led to the message %.200q", m.Text)
		}
	}
}

// auditPosts wants each mark once: those that the records call posted or handed back, the sources' items, and the model's answers.
func (s *simRun) auditPosts() {
	decided := slices.Concat(s.world.owed, s.written)
	for _, run := range simWith(slices.Collect(maps.Values(s.records)), "posted", "failed/delivery") {
		decided = append(decided, simMarks.FindAllString(run.Text, -1)...)
	}
	slices.Sort(decided)
	decided = slices.Compact(decided)
	arrived, keys := map[string]int{}, map[string]bool{}
	for _, m := range s.world.messages {
		if keys[m.Key] {
			s.Errorf("repeated: the message %.60q", m.Text)
		}
		keys[m.Key] = true
		text, _, _ := strings.Cut(m.Text, "; its event was ") // a notice of a failure quotes that
		for _, mark := range simMarks.FindAllString(text, -1) {
			arrived[mark]++
			if _, found := slices.BinarySearch(decided, mark); !found && !m.Reply {
				s.Errorf("%s arrived, but no record says so", mark)
			}
		}
	}
	lost, repeated := 0, 0
	for _, mark := range decided {
		if n := arrived[mark]; n == 0 {
			lost++
			s.Errorf("lost: %s", mark)
		} else if n > 1 {
			repeated++
			s.Errorf("repeated: %s arrived %d times%s", mark, n, s.trace(mark))
		}
	}
	s.Logf("%d messages with %d marks: %d lost, %d repeated", len(s.world.messages), len(decided), lost, repeated)
}

// trace lists the records and the messages that have a mark.
func (s *simRun) trace(mark string) (lines string) {
	for _, run := range s.records {
		if strings.Contains(run.Text, mark) {
			lines += fmt.Sprintf("\nrun %d of %s for %v, started %d times, last at %v: %s, post %d", run.ID, run.Job, run.ScheduledAt, run.Starts, run.StartedAt, run.Label(), run.Post)
		}
	}
	for _, m := range s.world.messages {
		if strings.Contains(m.Text, mark) {
			lines += fmt.Sprintf("\nmessage %s in %s at %v: %.200q", m.Key, m.Channel, m.at, m.Text)
		}
	}
	return lines
}

// auditChat wants one reply to each message, in order, and a prompt that does not grow with the transcript.
func (s *simRun) auditChat() {
	for person, asked := range s.asked {
		replies := slices.DeleteFunc(slices.Clone(s.world.messages), func(m simMessageSent) bool { return !m.Reply || m.Channel != person || m.Thread != "" })
		if len(replies) != len(asked) {
			s.Errorf("%s has %d replies to %d messages", person, len(replies), len(asked))
			continue
		}
		for i, reply := range replies {
			if mark := simMarks.FindString(asked[i].Text); !strings.HasPrefix(reply.Text, mark) && !strings.HasPrefix(reply.Text, "I could not answer") {
				s.Errorf("the reply to %s is %.60q", mark, reply.Text)
			}
		}
	}
	// The first prompt has no history. A later one adds the context, the latest posts and a longer message.
	const postTokens, messageTokens = 400, 100
	prompts := s.world.chatPrompts
	limit := prompts[0] + simContextTokens + postTokens + messageTokens
	if slices.Max(prompts) > limit {
		s.Errorf("the main session's prompt grew to %d tokens, past %d", slices.Max(prompts), limit)
	}
	s.Logf("%d chat messages; the main session's prompt: %d tokens at first, %d at most, %d at last",
		len(s.asked[simOwner])+len(s.asked[simMember]), prompts[0], slices.Max(prompts), prompts[len(prompts)-1])
}

func (s *simRun) auditBudgets() {
	most := map[int]int{}
	for bill, tokens := range s.world.billed {
		budget := simDailyTokens
		if strings.HasPrefix(bill.job, string(simBudgeted)) {
			budget = simJobTokens
		}
		if most[budget] = max(most[budget], tokens); tokens > budget {
			s.Errorf("on %s, %s was billed %d tokens of %d", bill.day, cmp.Or(bill.job, "all work"), tokens, budget)
		}
	}
	s.Logf("most billed in a day: %d of %d in all, %d of %d for a job", most[simDailyTokens], simDailyTokens, most[simJobTokens], simJobTokens)
}
