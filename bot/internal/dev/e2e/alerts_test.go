package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

const (
	alertJob                    = "flapping"
	alertChannel, onCallChannel = "C0ALERTS00", "C0ONCALL00"
	resolved                    = "It is back."
)

// writeAlert writes a job whose condition holds for three seconds in every five or, unless flapping, never.
func (l *load) writeAlert(flapping bool) {
	l.Slack.SetChannel(slacktest.Channel{ID: alertChannel, Name: "alerts", Joined: true})
	l.Slack.SetChannel(slacktest.Channel{ID: onCallChannel, Name: "oncall", Joined: true})
	l.must(l.Write("manifests/"+alertJob+".toml", fmt.Sprintf(`schedule.every = "1s"
when = "%t && now.Unix() %% 5 < 3"
payload = { kind = "message", text = "‹{{ now.UnixNano() }}›" }
delivery.to = %q
alert = { resolved = %q, escalate = { after = "1s", to = %q } }
`, flapping, alertChannel, resolved, onCallChannel)))
}

// lookTime matches the text of that job. All have as many digits, so they sort by time.
var lookTime = regexp.MustCompile(`‹\d+›`)

func offersAck(p slacktest.Post) bool {
	return slices.ContainsFunc(p.Buttons, func(b slacktest.Button) bool { return b.Action == string(post.Ack) })
}

func (l *load) untilAlertOpen() {
	l.Helper()
	l.until("an alert to open", func() bool { return slices.ContainsFunc(l.Slack.Posts(), offersAck) })
}

// auditAlerts wants each stretch of looks at which the condition held to be one post and at most
// one escalation, each of which shows that it is over, and has one reply. looks are newest first.
func (l *load) auditAlerts(looks []store.Run) {
	var opened []string
	isOpen := false
	for _, look := range slices.Backward(looks) {
		switch {
		case look.Outcome == record.Skipped, look.Reason == record.Running:
		case look.Reason == record.When:
			isOpen = false
		case look.Outcome == record.Posted && !isOpen:
			isOpen = true
			opened = append(opened, look.Text)
		case look.Reason != record.AlertOpen || !isOpen:
			l.Errorf("the look at %v is %s, and whether an alert was open is %t: %s", look.ScheduledAt, look.Label(), isOpen, look.Detail.String())
		}
	}

	posts := slices.DeleteFunc(l.Slack.Posts(), func(p slacktest.Post) bool { return p.Channel != alertChannel && p.Channel != onCallChannel })
	those := func(match func(slacktest.Post) bool) []slacktest.Post {
		return slices.DeleteFunc(slices.Clone(posts), func(p slacktest.Post) bool { return !match(p) })
	}
	escalated := 0
	for i, text := range opened {
		// A post follows its text, so it shows the time of some look between this opening and the next.
		isOfIt := func(p slacktest.Post) bool {
			shown := lookTime.FindString(p.Text)
			return shown >= text && (i == len(opened)-1 || shown < opened[i+1])
		}
		openings := those(func(p slacktest.Post) bool { return p.Channel == alertChannel && isOfIt(p) })
		escalations := those(func(p slacktest.Post) bool { return p.Channel == onCallChannel && isOfIt(p) })
		escalated += len(escalations)
		if len(openings) != 1 || len(escalations) > 1 {
			l.Errorf("the alert %s opened %d times, and escalated %d times", text, len(openings), len(escalations))
			continue
		}
		for _, p := range slices.Concat(openings, escalations) {
			ends := those(func(reply slacktest.Post) bool { return reply.Thread == p.TS && strings.Contains(reply.Text, resolved) })
			if len(ends) != 1 {
				l.Errorf("the alert %s ended %d times in %s", text, len(ends), p.Channel)
			}
			if offersAck(p) || !strings.Contains(p.Text, "Over") {
				l.Errorf("the alert %s is left showing %q and %v", text, p.Text, p.Buttons)
			}
		}
	}
	if want := 2 * (len(opened) + escalated); len(posts) != want {
		l.Errorf("the alerts' channels have %d messages, want %d", len(posts), want)
	}
	l.Logf("%d alerts opened and ended, and %d of them escalated", len(opened), escalated)
}
