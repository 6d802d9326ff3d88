package jobs_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/post"
)

const simClosedChannel = "#closed"

// simMarks finds the marks in a text. Each is made once, so it must arrive once.
var simMarks = regexp.MustCompile(`«[^«»]+»`)

type simMessageSent struct {
	post.Message
	ts string
	at time.Time
}

// simSlack is a messenger that, like Slack, takes a repeated message as a new one.
type simSlack struct{ *simWorld }

func (simSlack) Split(text string) []string { return strings.Split(text, "\n\n") }

func (simSlack) Resolve(_ context.Context, target string) (string, error) { return target, nil }

func (s simSlack) Send(ctx context.Context, m post.Message) (ts string, err error) {
	unclear := &fault.Error{Cause: "no answer", Passing: true, Unclear: true}
	hangs := false
	s.locked(func() {
		switch {
		case s.slackOutages > 0 || s.strikes("Slack 5xx", 30):
			err = unclear
		case s.strikes("Slack 429", 30):
			err = &fault.Error{Cause: "slow down", Passing: true, RetryAfter: 30 * time.Second}
		case m.Channel == simClosedChannel:
			err = &fault.Error{Cause: "the bot is not in the channel", Cure: "invite it"}
		case s.springs(simBeforeSend):
			hangs = true
		default:
			ts = strconv.Itoa(len(s.messages) + 1)
			s.messages = append(s.messages, simMessageSent{m, ts, s.latest})
			if hangs = s.springs(simAfterSend); !hangs && s.strikes("Slack's answer lost", 15) {
				ts, err = "", unclear
			}
		}
	})
	if hangs {
		<-ctx.Done()
		return "", unclear
	}
	return ts, err
}

func (s simSlack) Find(_ context.Context, m post.Message, since time.Time) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.slackOutages > 0:
		return "", &fault.Error{Cause: "no answer", Passing: true, Unclear: true}
	case s.strikes("Slack 429", 10):
		return "", &fault.Error{Cause: "slow down", Passing: true}
	}
	for _, sent := range slices.Backward(s.messages) {
		if sent.Key == m.Key && sent.Channel == m.Channel && sent.Thread == m.Thread && !sent.at.Before(since) {
			return sent.ts, nil
		}
	}
	return "", nil
}

type simBill struct{ day, job string }

// answer is the provider. It bills every call that it takes on, but for one whose connection breaks at once, which no budget counts.
func (w *simWorld) answer(call llmtest.Call) (reply llmtest.Reply) {
	hangs := false
	w.locked(func() {
		// A chat turn waits in real time before its second try, unless it is told to wait long.
		busy := llmtest.Reply{Status: http.StatusServiceUnavailable, RetryAfter: time.Minute}
		if call.Authorization != "Bearer "+w.key() || w.modelOutages > 0 || w.strikes("provider 5xx", 30) {
			reply = busy
			return
		}
		if w.strikes("provider 429", 30) {
			reply, reply.Status = busy, http.StatusTooManyRequests
			return
		}
		w.seen["model call"]++
		reply.Text = w.compose(call)
		slow := strings.HasPrefix(call.Model, string(simSlow))
		hangs = w.springs(simInModelCall) || slow && w.strikes("provider hangs", 3)
		reply.Drop = hangs || call.Model != "chat" && w.strikes("provider's answer lost", 30)
		if hangs || !reply.Drop {
			w.bill(call, reply.Text)
		}
		if !reply.Drop && !slow { // a short timeout may pass in real time
			w.unsettled = append(w.unsettled, simMarks.FindAllString(reply.Text, -1)...)
		}
	})
	if hangs {
		<-call.Gone
	}
	return reply
}

func simIsSummary(call llmtest.Call) bool {
	return strings.Contains(call.Messages[0].Text, "running summary")
}

// compose repeats the marks that a call was given to pass on. With none it is silent, or makes new ones.
func (w *simWorld) compose(call llmtest.Call) string {
	given := ""
	switch {
	case simIsSummary(call):
		w.seen["summary"]++
		return simProse(60)
	case call.Model == "chat":
		marks := simMarks.FindAllString(call.Last(), -1)
		return marks[len(marks)-1] + " " + simProse(40)
	case call.Model == "heartbeat":
		_, given, _ = strings.Cut(call.Last(), "Queued events:")
	case strings.HasPrefix(call.Model, string(simFeed)):
		given = call.Last()
	}
	paragraphs := simMarks.FindAllString(given, -1)
	if paragraphs == nil {
		for part := range w.dice.IntN(4) {
			paragraphs = append(paragraphs, fmt.Sprintf("«%s:%d:%d» %s", call.Model, w.seen["model call"], part, simProse(10)))
		}
	}
	if paragraphs == nil {
		return "NO_REPLY"
	}
	return strings.Join(paragraphs, "\n\n")
}

func (w *simWorld) bill(call llmtest.Call, answer string) {
	if call.Model == "chat" && !simIsSummary(call) && strings.Contains(answer, simOwner) {
		w.chatPrompts = append(w.chatPrompts, call.Tokens)
		return
	}
	tokens, day := call.Tokens+(2*len(answer)+8)/9, w.clock.Format(time.DateOnly)
	w.billed[simBill{day, ""}] += tokens
	w.billed[simBill{day, call.Model}] += tokens
}
