package slack

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/view"
)

const (
	mention   = "<@" + slacktest.Bot + ">"
	forwarded = `[{"is_share":true,"author_name":"Accounts","text":"It is &lt;overdue&gt;.","ts":"1.5"}]`
	table     = `{"type":"table","rows":[[{"type":"raw_text","text":"item"},{"type":"raw_text","text":"price"}],
		[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"tea"}]}]},{"type":"raw_text","text":"3"}]]}`
)

func TestWhatIsHeard(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	heard := make(chan view.Incoming, 10)
	r.listen(bot{hear: func(m view.Incoming) error { heard <- m; return nil }})
	for name, test := range map[string]struct {
		said  slacktest.Message
		times int
		want  view.Incoming
	}{
		"DM":           {slacktest.Message{Text: "a &amp; b"}, 1, view.Incoming{Text: "a & b", Direct: true}},
		"forward":      {slacktest.Message{Text: "see", Attachments: forwarded}, 1, view.Incoming{Text: "see", Quoted: "Accounts: It is <overdue>.", Direct: true}},
		"table":        {slacktest.Message{Attachments: `[{"blocks":[` + table + `]}]`}, 1, view.Incoming{Quoted: "item | price\ntea | 3", Direct: true}},
		"table block":  {slacktest.Message{Blocks: "[" + table + "]"}, 1, view.Incoming{Quoted: "item | price\ntea | 3", Direct: true}},
		"link preview": {slacktest.Message{Text: "see", Attachments: `[{"from_url":"https://x.test","text":"Buy"}]`}, 1, view.Incoming{Text: "see", Direct: true}},
		"for another":  {slacktest.Message{Channel: slacktest.General, Thread: "1.1", Text: "<@U1> look"}, 1, view.Incoming{Text: "@U1 look", NamesOthers: true}},
		"other bot":    {said: slacktest.Message{Channel: slacktest.General, Thread: "1.1", OtherBot: "CI", Text: mention}},
		"mention":      {slacktest.Message{Channel: slacktest.General, Text: mention + " hi"}, 2, view.Incoming{Text: "hi", Mentioned: true}},
		"reply":        {slacktest.Message{Channel: slacktest.Private, Thread: "1.1", Text: "why?"}, 1, view.Incoming{Text: "why?"}},
		"broadcast":    {slacktest.Message{Channel: slacktest.General, Thread: "1.1", Text: "all", Subtype: "thread_broadcast"}, 1, view.Incoming{Text: "all"}},
		"chatter":      {said: slacktest.Message{Channel: slacktest.General, Text: "lunch?"}},
		"own":          {said: slacktest.Message{User: slacktest.Bot, Text: "echo"}},
		"edit":         {said: slacktest.Message{Text: "oops", Subtype: "message_changed"}},
		"join":         {said: slacktest.Message{Channel: slacktest.General, Text: mention + " joined", Subtype: "channel_join"}},
	} {
		want := test.want
		want.User, want.Channel, want.Thread = slacktest.Owner, test.said.Channel, test.said.Thread
		if want.Direct {
			want.Channel = slacktest.DM(slacktest.Owner)
		}
		want.TS = r.say(test.said)
		if len(heard) != test.times {
			t.Fatalf("%s was heard %d times before its acknowledgement, want %d", name, len(heard), test.times)
		}
		for range test.times {
			equal(t, <-heard, want)
		}
	}
}

func TestAMessageThatIsNotStoredIsNotAcknowledged(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	refused := make(chan struct{})
	r.listen(bot{hear: func(m view.Incoming) error {
		if m.Text == "first" {
			close(refused)
			return errors.New("the disk is full")
		}
		return nil
	}})
	first := make(chan error)
	go func() {
		_, err := r.slack.Say(r.ctx, slacktest.Message{Text: "first"})
		first <- err
	}()
	<-refused
	r.say(slacktest.Message{Text: "second"}) // acknowledgements are in order, so the first's would be here by now
	r.slack.Cut()
	if err := <-first; !errors.Is(err, slacktest.ErrUndelivered) {
		t.Errorf("got %v, want no acknowledgement", err)
	}
}

func TestUnknownEventsAreAcknowledged(t *testing.T) {
	type object = map[string]any
	r := newRig(t, slacktest.Options{})
	r.listen(bot{}) // any call would panic
	for _, event := range []object{
		{"type": "not_yet_invented", "user": object{"id": "U1"}},
		{"type": "message", "user": 7},
		{"type": "app_home_opened", "user": "U1", "tab": "messages"},
		{"type": "app_mention", "user": "U1", "channel": "C1", "edited": object{"ts": "1.1"}},
	} {
		r.ok(r.slack.Push(r.ctx, "events_api", object{"type": "event_callback", "event": event}))
	}
	r.ok(r.slack.Push(r.ctx, "interactive", object{"type": "view_closed"}))
	r.ok(r.slack.Push(r.ctx, "new_envelope", object{}))
}

func TestReconnects(t *testing.T) {
	for name, disturb := range map[string]func(*rig){
		"cut":     func(r *rig) { r.slack.Cut() },
		"refresh": func(r *rig) { r.slack.Refresh() },
		"outage": func(r *rig) {
			r.slack.Offline(true)
			r.ok(r.slack.Wait(r.ctx, func() bool { return r.slack.Calls("apps.connections.open") > 3 }))
			equal(r, r.client.State().Connected, false)
			assert.Contains(r, r.client.State().Problem, "503")
			r.slack.Offline(false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			connections := make(chan context.Context, 10)
			r.start(bot{command: echo}, func(ctx context.Context) { connections <- ctx })
			first := <-connections
			disturb(r)
			second := <-connections
			equal(t, []bool{first.Err() != nil, second.Err() != nil}, []bool{true, false})
			state := r.client.State()
			equal(t, state, State{Connected: true, Since: state.Since})
			answer, err := r.slack.Command(r.ctx, "U1", "list")
			r.ok(err)
			equal(t, answer.Text, "U1 typed list")
		})
	}
}

func TestOtherSocketsAreToldOfButNotOurOwnLast(t *testing.T) {
	for others, want := range map[int]int{0: 0, 1: 0, 2: 1} {
		r := newRig(t, slacktest.Options{})
		r.slack.SetOthers(others)
		states := make(chan State, 1)
		r.start(bot{}, func(context.Context) { states <- r.client.State() })
		state := <-states
		equal(t, state.Others, want)
		equal(t, strings.Contains(state.Problem, "other connections"), want > 0)
	}
}

// logLines hands over each line of a log.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestOneOtherSocketIsToldOfWhileItLasts(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	log := make(logLines, 100)
	r.client.log = slog.New(slog.NewTextHandler(log, nil))
	r.client.timing.recount = 5 * time.Millisecond
	r.slack.SetOthers(1)
	r.start(bot{}, nil)
	assert.Contains(t, <-log, "connected")
	assert.Contains(t, <-log, "other connections", "others=1")
	assert.Contains(t, r.client.State().Problem, "other connections")
	r.slack.SetOthers(0)
	for line := range log {
		if strings.Contains(line, "no other connection") {
			break
		}
	}
	equal(t, r.client.State().Problem, "")
}

func TestASocketWithoutPingsIsReplaced(t *testing.T) {
	r := newRig(t, slacktest.Options{NoPings: true})
	r.client.timing.ping = 10 * time.Millisecond
	r.start(bot{}, nil)
	r.ok(r.slack.Wait(r.ctx, func() bool { return r.slack.Calls("apps.connections.open") > 1 }))
}

func TestKeepsTryingWhenSlackIsAwayAtTheStart(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.slack.Offline(true)
	r.start(bot{}, nil)
	r.ok(r.slack.Wait(r.ctx, func() bool { return r.slack.Calls("apps.connections.open") > 2 }))
	r.slack.Offline(false)
	r.ok(r.slack.WaitConnected(r.ctx))
}

func TestARefusedTokenEndsListen(t *testing.T) {
	for name, test := range map[string]struct{ bot, app, variable string }{
		"no bot token":     {"", slacktest.AppToken, "SLACK_BOT_TOKEN"},
		"wrong bot token":  {"xoxb-wrong", slacktest.AppToken, "SLACK_BOT_TOKEN"},
		"app token as bot": {slacktest.AppToken, slacktest.AppToken, "SLACK_BOT_TOKEN"},
		"no app token":     {slacktest.BotToken, "", "SLACK_APP_TOKEN"},
		"wrong app token":  {slacktest.BotToken, "xapp-wrong", "SLACK_APP_TOKEN"},
		"bot token as app": {slacktest.BotToken, slacktest.BotToken, "SLACK_APP_TOKEN"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			r.use(test.bot, test.app)
			f := faultOf(t, r.client.Listen(r.ctx, bot{}, nil))
			equal(t, f.Retryable, false)
			assert.Contains(t, f.Hint.String(), test.variable)
			equal(t, r.client.State().Problem, f.Error())
		})
	}
}

func TestWorking(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	ts := r.say(slacktest.Message{Text: "hi"})
	begin := func() (done func()) {
		done = r.client.Working(r.ctx, slacktest.DM(slacktest.Owner), ts)
		r.ok(r.slack.Wait(r.ctx, func() bool { return len(r.slack.Reactions(ts)) > 0 }))
		equal(t, r.slack.Reactions(ts), []string{"eyes"})
		return done
	}
	begin()()
	r.ok(r.slack.Wait(r.ctx, func() bool { return len(r.slack.Reactions(ts)) == 0 }))

	defer begin()()
	r.client.Close()
	equal(t, len(r.slack.Reactions(ts)), 0)
}
