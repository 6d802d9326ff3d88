package slack

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

func alert() post.Part {
	return post.Part{
		Key: "k", Channel: slacktest.General, Text: "It is down.", Footer: "site", Mention: []string{"@here"},
		Buttons: []post.Button{{Action: post.Ack, Label: "Take", Value: "t"}, {Action: post.Fewer, Label: "Fewer", Value: "t"}},
		Menu:    []post.Button{{Action: post.Snooze, Label: "Snooze", Value: "1h my site"}},
		Chart:   &post.Chart{Title: "ms", Points: []post.Point{{Label: "09:00", Value: 1}, {Label: "09:00", Value: 8}}},
	}
}

func TestAnUpdatePingsNobodyAndCanStillBeFound(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	m := alert()
	sent := r.send(m)
	equal(t, sent.Blocks, []string{"section", "markdown", "data_visualization", "context", "actions"})
	m.Footer, m.Buttons = "site · over", nil
	r.ok(r.client.Update(r.ctx, sent.TS, m))
	sent.Fallback = "It is down."
	sent.Content = slacktest.Content{
		Text:   "It is down.\nsite · over",
		Blocks: []string{"markdown", "data_visualization", "context", "actions"},
		Menu:   []slacktest.Button{{Action: "more", Label: "Snooze", Value: "snooze 1h my site"}},
		Chart:  []slacktest.Point{{Label: "09:00", Value: 1}, {Label: "09:00 (2)", Value: 8}},
	}
	equal(t, r.slack.Posts(), []slacktest.Post{sent})
	ts, err := r.client.Find(r.ctx, m, time.Now())
	r.ok(err)
	equal(t, ts, sent.TS)
	equal(t, faultOf(t, r.client.Update(r.ctx, "1.5", m)).Retryable, false)
}

func TestARefusedChartBecomesCharacters(t *testing.T) {
	r := newRig(t, slacktest.Options{NoCharts: true})
	m := alert()
	sent := r.send(m)
	assert.Contains(t, sent.Text, "▁█  8")
	m.Chart.Points[1].Value = 0
	r.ok(r.client.Update(r.ctx, sent.TS, m))
	equal(t, r.slack.Posts()[0].Blocks, []string{"markdown", "rich_text", "context", "actions"})
	assert.Contains(t, r.slack.Posts()[0].Text, "█▁  0")

	m.Text = strings.Repeat("long ", 2000)
	r.slack.Fail(slacktest.InvalidBlocks, slacktest.InvalidBlocks, slacktest.InvalidBlocks)
	r.ok(r.client.Update(r.ctx, sent.TS, m))
	assert.Contains(t, r.slack.Posts()[0].Text, "long", "█▁  0", "site")
}

func TestAPostKeepsToSlacksLimits(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	m := alert()
	long := strings.Repeat("字<@", 100)
	m.Chart.Title, m.Footer = long, strings.Repeat(long, 50)
	m.Menu = append(m.Menu, post.Button{Action: post.Why, Value: long})
	for i := range 500 {
		m.Chart.Points = append(m.Chart.Points, post.Point{Label: long, Value: float64(i)})
		m.Menu = append(m.Menu, post.Button{Action: post.Why, Label: long, Value: fmt.Sprint(i)})
	}
	for _, section := range []string{"## Title\ntext\n", "text\n\n---\n\n", "# Title\n"} {
		var shown string
		for _, part := range r.client.Split(strings.Repeat(section, 100)) {
			m.Text = part
			got := r.send(m)
			equal(t, []int{len(got.Menu), len(got.Chart), int(got.Chart[19].Value)}, []int{5, 20, 499})
			shown += got.Text
		}
		equal(t, strings.Count(shown, strings.Fields(section)[1]), 100)
	}
	equal(t, r.slack.Calls("chat.postMessage"), len(r.slack.Posts()))
	equal(t, len(r.client.Split("```\n"+strings.Repeat("# a comment\n", 100)+"```")), 1)
}

func TestEscapesNeverReachSlack(t *testing.T) {
	const red = "\x1b[31mred\x1b[0m"
	r := newRig(t, slacktest.Options{})
	r.listen(showing(view.View{view.Text(red), view.Table{Rows: [][]string{{red}}}}))
	sent := r.send(post.Part{Channel: slacktest.General, Text: "<\x1b[0m!here>" + red, Footer: red})
	equal(t, sent.Text+" "+sent.Fallback, "&lt;!here>red\nred &lt;!here&gt;red")
	answer, err := r.slack.Command(r.ctx, "U1", "why")
	r.ok(err)
	equal(t, answer.Text+" "+answer.Fallback, "red\nred red")
	home, err := r.slack.OpenHome(r.ctx, "U1")
	r.ok(err)
	equal(t, home.Text, "red\nred")
	equal(t, r.client.Split("\x1b[0m\n"), nil)
}

func TestChartsInViews(t *testing.T) {
	chart := view.Chart(*alert().Chart)
	for refused, spelled := range map[bool]int{false: 1, true: 3} {
		r := newRig(t, slacktest.Options{NoCharts: refused})
		r.listen(showing(view.View{view.Heading("Usage"), chart, chart, chart}))
		answer, err := r.slack.Command(r.ctx, "U1", "usage")
		r.ok(err)
		equal(t, []int{len(answer.Blocks), strings.Count(answer.Text, "▁█")}, []int{4, spelled})
		home, err := r.slack.OpenHome(r.ctx, "U1")
		r.ok(err)
		equal(t, strings.Count(home.Text, "▁█"), 3)
	}
}

func TestASettledClickTakesOnlyItsOwnButton(t *testing.T) {
	for _, bare := range []bool{false, true} {
		r := newRig(t, slacktest.Options{BareClicks: bare})
		r.listen(bot{click: settling})
		m := alert()
		m.Thread = r.say(slacktest.Message{Channel: slacktest.General, Text: "hi"})
		sent := r.send(m)
		r.ok(r.slack.Click(r.ctx, "U1", sent, "fewer"))
		answer, err := r.slack.WaitEphemeral(r.ctx, "Reloaded.")
		r.ok(err)
		equal(t, answer.Thread, m.Thread)
		sent.Text += "\nFewer t by U1"
		sent.Buttons = sent.Buttons[:1]
		sent.Blocks = []string{"section", "rich_text", "data_visualization", "context", "context", "actions"}
		equal(t, r.slack.Posts(), []slacktest.Post{sent})
	}
}

func TestAChoiceInTheMenuIsAClick(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	clicks := make(chan post.Button, 1)
	r.listen(bot{click: func(_ string, b post.Button) view.Clicked {
		clicks <- b
		return view.Clicked{Settled: "Snoozed."}
	}})
	sent := r.send(alert())
	r.ok(r.slack.Choose(r.ctx, "U1", sent, "snooze"))
	equal(t, <-clicks, alert().Menu[0])
	answer, err := r.slack.WaitEphemeral(r.ctx, "Snoozed.")
	r.ok(err)
	equal(t, answer.Thread, "")
	equal(t, r.slack.Posts(), []slacktest.Post{sent})
}

func TestOwnWordsFollowTheLanguage(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.client.Language = func() message.Language { return message.SimplifiedChinese }
	r.listen(showing(nil))
	home, err := r.slack.OpenHome(r.ctx, "U1")
	r.ok(err)
	equal(t, home.Text, "没有可显示的内容。")
}
