package console

import (
	"testing"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

func alert() post.Part {
	return post.Part{
		Job: "site", Channel: "#ops", Text: "It is down.\nStatus 503", Footer: "site · firing",
		Buttons: []post.Button{{Action: post.Ack, Value: "t1"}},
		Menu:    []post.Button{{Action: post.Snooze, Value: "1h site"}, {Action: post.Why, Value: "site"}},
		Chart:   &post.Chart{Title: "ms", Points: []post.Point{{Label: "08:00", Value: 0.3}, {Label: "08:30", Value: 7000}, {Label: "09:00", Value: 3000}}},
	}
}

func TestAnUpdatePrintsWhatChangedOnce(t *testing.T) {
	term, m := newTerminal(t), alert()
	ts, err := term.Send(t.Context(), m)
	equal(t, err, nil)
	m.Footer, m.Buttons = "site · over", nil
	for range 2 {
		equal(t, term.Update(t.Context(), ts, m), nil)
	}
	equal(t, term.screen.String(), `09:00:00 site → #ops
  It is down.
  Status 503
  ms
  ▁█▄  3,000
  08:00 – 09:00  ↓0.3 ↑7,000
  site · firing
  /ack t1
  /snooze 1h site   /why site

09:00:00 site → #ops (updated)
  It is down.
  site · over
  No longer offered: /ack t1

`)
	equal(t, term.enter("/ack"), "U1: ack")
}

func TestChoices(t *testing.T) {
	for input, want := range map[string]string{
		"/ack":             "U1 chose ack t1",
		"/ack t1":          "U1 chose ack t1",
		"/ack site":        "U1: ack site",
		"ack":              "",
		"/snooze":          "U1 chose snooze 1h site",
		"/snooze 2h other": "U1 chose snooze 2h other",
		"/why site":        "U1: why site",
		"/fewer":           "No post offers /fewer now. For an earlier post, type it as it was shown.",
	} {
		term := newTerminal(t)
		_, err := term.Send(t.Context(), alert())
		equal(t, err, nil)
		equal(t, term.enter(input), want)
	}
}

func TestSecretsAreAskedForAndGoNowhereElse(t *testing.T) {
	term := newTerminal(t)
	term.Language = func() message.Language { return message.TraditionalChinese }
	equal(t, term.enter("/secret edit-1\n/hunter2\n\nhello"), "請輸入 `A`；直接按 Enter 則略過。輸入的內容不會顯示。\n\n"+
		"請輸入 `B`；直接按 Enter 則略過。輸入的內容不會顯示。\n\nU1 set A for edit-1, of length 8")
	equal(t, (<-term.bot.heard).Text, "hello")
}

func TestButtonsThatCarryAPostCanBeTyped(t *testing.T) {
	m := post.Part{
		Channel: "#ops", Text: "It is down.",
		Buttons: []post.Button{{Action: post.Done, Value: "t1"}, {Action: post.Later, Value: "t1"}, {Action: post.JobAction("restart"), Value: "t1"}},
		Menu:    []post.Button{{Action: post.Mute, Value: "1h t1"}},
	}
	for input, want := range map[string]string{
		"/done":              "U1 chose done t1",
		"/later t0":          "U1 chose later t0",
		"/action.restart t1": "U1 chose action.restart t1",
		"/mute 1h t1":        "U1 chose mute 1h t1",
		"/mute site 1h":      "U1: mute site 1h",
	} {
		term := newTerminal(t)
		_, err := term.Send(t.Context(), m)
		equal(t, err, nil)
		equal(t, term.enter(input), want)
	}
}
