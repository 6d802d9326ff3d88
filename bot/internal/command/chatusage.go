package command

import (
	"slices"
	"strconv"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
)

// worthShortening is how many tokens a part of chat's prompt must have for a saving on it to be named.
const worthShortening = 1500

// chatUsage is what chat's tokens went on.
type chatUsage struct {
	Calls int `json:"calls"`
	record.Usage
	// ConversationTokens and ProfileTokens are what a call now reads of the caller's main session, and of USER.md and STYLE.md.
	ConversationTokens int      `json:"conversationTokens"`
	ProfileTokens      int      `json:"profileTokens"`
	Savings            []saving `json:"savings"`
}

// chatUsageOf returns nil if chat has called no model.
func (c Caller) chatUsageOf(u usageInfo) *chatUsage {
	at := slices.IndexFunc(u.ByKind, func(t record.Tally) bool { return t.Kind == record.ChatWork && t.Calls > 0 })
	if at < 0 {
		return nil
	}
	snapshot, tally := c.Snapshot(), u.ByKind[at]
	chat := &chatUsage{
		Calls: tally.Calls, Usage: tally.Usage, ConversationTokens: u.ContextTokens,
		ProfileTokens: llm.Estimate(snapshot.User() + snapshot.Style()), Savings: []saving{},
	}
	add := func(change, effect message.Message) {
		chat.Savings = append(chat.Savings, saving{Change: c.say(change), Effect: c.say(effect)})
	}
	if cheaper := c.byCheaperModel(&workspace.Job{Models: snapshot.Settings.ChatModels}, tally); cheaper.share > 0 {
		add(message.New("usage.inSettings", "change", cheaper.Change), message.Quote(cheaper.Effect))
	}
	if chat.ConversationTokens >= worthShortening {
		lower := message.New("usage.lessContext", "tokens", strconv.Itoa(u.ContextCap/2))
		add(lower, message.New("usage.eachCallCarries", "tokens", view.Tokens(chat.ConversationTokens)))
	}
	if chat.ProfileTokens >= worthShortening {
		add(message.New("usage.shorterProfile"), message.New("usage.eachCallCarries", "tokens", view.Tokens(chat.ProfileTokens)))
	}
	if snapshot.Settings.Chat.Tools.Any(func(tool manifest.Tool) bool { return tool.Server != "" }) {
		add(message.New("usage.fewerTools"), message.New("usage.toolsAreSent"))
	}
	return chat
}

func (c Caller) chatView(chat *chatUsage) view.View {
	if chat == nil {
		return nil
	}
	reading := message.New("usage.readIn", "tokens", view.Tokens(chat.InputTokens), "count", chat.Calls, "n", view.Number(chat.Calls),
		"each", view.Number(chat.InputTokens/chat.Calls), "cached", view.Number(chat.CachedTokens))
	carried := message.New("usage.carriedNow", "conversation", view.Tokens(chat.ConversationTokens), "profile", view.Number(chat.ProfileTokens))
	return view.View{c.heading(message.New("usage.chat")), view.Fields{
		c.field(message.New("usage.reading"), reading),
		c.field(message.New("usage.writing"), view.Tokens(chat.OutputTokens)),
		c.field(message.New("usage.carried"), carried),
	}}
}
