package command

import (
	"context"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
)

// Language is the one that the caller is answered in. The shell and the model read English.
func (c Caller) Language() message.Language {
	if c.Shell || c.Turn != nil {
		return message.English
	}
	return c.Snapshot().Language()
}

// say puts a message into words. Secrets are redacted later, where the whole view leaves the program.
func (c Caller) say(m message.Message) string { return m.In(c.Language()) }

func (c Caller) heading(m message.Message) view.Heading { return view.Heading(c.say(m)) }
func (c Caller) text(m message.Message) view.Text       { return view.Text(c.say(m)) }
func (c Caller) note(m message.Message) view.Note       { return view.Note(c.say(m)) }

func (c Caller) field(label, value message.Message) view.Field {
	return view.Field{Label: c.say(label), Value: c.say(value)}
}

func (c Caller) moment(t time.Time) message.Message { return message.Moment(t, c.Now()) }

// titled says "title: detail".
func titled(title, detail message.Message) message.Message {
	return message.New("cmd.titled", "title", title, "detail", detail)
}

// modelCost says what was spent, and on which model.
func modelCost(model string, usage record.Usage) message.Message {
	return titled(message.Quote(model), view.CostWords(usage))
}

// inShell is recorded for whoever gives a command in the shell, who may be anyone.
const inShell = "shell"

// actor is who is recorded as having given the command.
func (c Caller) actor() string {
	if c.Shell {
		return inShell
	}
	return c.User
}

// by adds to what was done who did it, if that was recorded.
func (c Caller) by(ctx context.Context, what message.Message, actor string) message.Message {
	switch actor {
	case "":
		return what
	case inShell:
		return message.New("cmd.by", "what", what, "name", message.New("cmd.shell"))
	}
	return message.New("cmd.by", "what", what, "name", c.NameOf(ctx, actor))
}

// roughly says a time to the minute, unless it is so near that the seconds matter.
func (c Caller) roughly(t time.Time) message.Message {
	if t.Sub(c.Now()).Abs() < 5*time.Minute {
		return c.moment(t.Truncate(time.Second))
	}
	return c.moment(t.Truncate(time.Minute))
}
