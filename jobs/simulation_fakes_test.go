package jobs_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

const simClosedChannel = "#closed"

// simMarks finds the marks in a text. Each is made once, so it must arrive once.
var simMarks = regexp.MustCompile(`«[^«»]+»`)

type simMessageSent struct {
	post.Part
	ts string
	at time.Time
}

// simSlack is a messenger that, like Slack, takes a repeated message as a new one.
type simSlack struct{ *simWorld }

// Split makes a part of each paragraph, but leaves whole an escalation, which ends in its alert's text.
func (simSlack) Split(text string) []string {
	if strings.HasSuffix(text, "›") {
		return []string{text}
	}
	return strings.Split(text, "\n\n")
}

func (simSlack) Resolve(_ context.Context, target string) (string, error) { return target, nil }

func (s simSlack) Send(ctx context.Context, m post.Part) (ts string, err error) {
	err = s.request(ctx, m, func() {
		ts = strconv.Itoa(len(s.messages) + 1)
		if m.Thread == "" {
			s.tops[m.Channel] = append(s.tops[m.Channel], len(s.messages))
		}
		s.messages = append(s.messages, simMessageSent{m, ts, s.latest})
	})
	if err != nil {
		return "", err
	}
	return ts, nil
}

func (s simSlack) Update(ctx context.Context, ts string, m post.Part) error {
	return s.request(ctx, m, func() {
		s.seen["update"]++
		if n, err := strconv.Atoi(ts); err == nil && s.messages[n-1].Channel == m.Channel {
			m.Thread = s.messages[n-1].Thread
			s.messages[n-1].Part = m
		}
	})
}

// request meets Slack's faults. It calls arrive, with the lock held, if the request gets through.
func (s simSlack) request(ctx context.Context, m post.Part, arrive func()) (err error) {
	ambiguous := &fault.Error{Cause: message.Quote("no answer"), Retryable: true, Ambiguous: true}
	hangs := false
	s.locked(func() {
		switch {
		case s.slackOutages > 0 || s.strikes("Slack 5xx", 30):
			err = ambiguous
		case s.strikes("Slack 429", 30):
			err = &fault.Error{Cause: message.Quote("slow down"), Retryable: true, RetryAfter: 30 * time.Second}
		case s.strikes("proxy 403 or 404", 40):
			err = simProxyRefusal()
		case m.Channel == simClosedChannel:
			err = &fault.Error{Cause: message.Quote("the bot is not in the channel"), Hint: message.Quote("invite it")}
		case s.springs(simBeforeSend):
			hangs = true
		default:
			arrive()
			hangs = s.springs(simAfterSend)
			if !hangs && s.strikes("Slack's answer lost", 15) {
				err = ambiguous
			}
		}
	})
	if hangs {
		<-ctx.Done()
		return ambiguous
	}
	return err
}

// simProxyRefusal is what the Slack client makes of a 403 or a 404. The kill test has the real client meet them.
func simProxyRefusal() error {
	return &fault.Error{Cause: message.Quote("a proxy refused"), Retryable: true}
}

func (s simSlack) Find(_ context.Context, m post.Part, since time.Time) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.slackOutages > 0:
		return "", &fault.Error{Cause: message.Quote("no answer"), Retryable: true, Ambiguous: true}
	case s.strikes("Slack 429", 10):
		return "", &fault.Error{Cause: message.Quote("slow down"), Retryable: true}
	case s.strikes("proxy 403 or 404", 20):
		return "", simProxyRefusal()
	}
	for _, sent := range slices.Backward(s.messages) {
		if sent.at.Before(since) {
			break
		}
		if sent.Key == m.Key && sent.Channel == m.Channel && sent.Thread == m.Thread {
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
		if mishap := w.mishapFor(call); mishap != "" {
			w.seen["provider mishap"]++
			reply = llmtest.Mishaps()[mishap]
			return
		}
		w.seen["model call"]++
		if strings.HasPrefix(call.Model, string(simReusing)) && !call.AfterTool() {
			reply = llmtest.Use("readFile", map[string]string{"path": simWatchedPath(call.Model)})
			w.bill(call, "")
			return
		}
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

// mishapFor names the way in which a call goes wrong, or is "". The choice holds until the engine
// settles, since a fault that spares the meter's second call is rightly put down to the content.
// Chat has none, because it waits in real time before it tries again.
func (w *simWorld) mishapFor(call llmtest.Call) string {
	if call.Model == "chat" {
		return ""
	}
	if _, chosen := w.mishaps[call.Model]; !chosen {
		w.mishaps[call.Model] = w.longMishap
		if w.strikes("provider misbehaves for a run", 15) {
			w.mishaps[call.Model] = simSomeMishap(w.dice)
		}
	}
	return w.mishaps[call.Model]
}

func simSomeMishap(dice *rand.Rand) string {
	names := slices.Sorted(maps.Keys(llmtest.Mishaps()))
	return names[dice.IntN(len(names))]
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
	case strings.HasPrefix(call.Model, string(simReusing)):
		if !strings.Contains(call.Last(), simWatchedNews) {
			return "NO_REPLY"
		}
		return fmt.Sprintf("«%s:%d»", call.Model, w.seen["model call"])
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
