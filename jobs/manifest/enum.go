package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/text/words"
)

// enum is a string type with a closed set of values, which the decoder
// enforces and the JSON Schema lists.
type enum interface{ Choices() []string }

// PayloadKind says what a run does.
type PayloadKind string

// The kinds of payload.
const (
	AgentTurn   PayloadKind = "agentTurn"
	SystemEvent PayloadKind = "systemEvent"
	Heartbeat   PayloadKind = "heartbeat"
	Message     PayloadKind = "message"
	Command     PayloadKind = "command"
)

// Choices returns the values that a manifest may write.
func (PayloadKind) Choices() []string {
	return names(AgentTurn, SystemEvent, Heartbeat, Message, Command)
}

// UsesModel reports whether a payload of this kind is a model's turn.
func (k PayloadKind) UsesModel() bool { return k == AgentTurn || k == SystemEvent || k == Heartbeat }

// WakeMode says when the main session takes up a system event.
type WakeMode string

// The wake modes.
const (
	WakeNow           WakeMode = "now"
	WakeNextHeartbeat WakeMode = "next-heartbeat"
)

// Choices returns the values that a manifest may write.
func (WakeMode) Choices() []string { return names(WakeNow, WakeNextHeartbeat) }

// Thinking is a model's reasoning effort. Empty leaves it to the provider.
type Thinking string

// The efforts, least first.
const (
	ThinkingOff     Thinking = "off"
	ThinkingMinimal Thinking = "minimal"
	ThinkingLow     Thinking = "low"
	ThinkingMedium  Thinking = "medium"
	ThinkingHigh    Thinking = "high"
	ThinkingXHigh   Thinking = "xhigh"
)

// Choices returns the values that a manifest may write.
func (Thinking) Choices() []string {
	return names(ThinkingOff, ThinkingMinimal, ThinkingLow, ThinkingMedium, ThinkingHigh, ThinkingXHigh)
}

// FieldType is the type of an [output] field.
type FieldType string

// The field types.
const (
	StringField FieldType = "string"
	NumberField FieldType = "number"
	BoolField   FieldType = "bool"
)

// Choices returns the values that a manifest may write.
func (FieldType) Choices() []string { return names(StringField, NumberField, BoolField) }

// DeliveryMode says how a post leaves.
type DeliveryMode string

// The delivery modes.
const (
	Announce       DeliveryMode = "announce"
	DeliverWebhook DeliveryMode = "webhook"
	DeliverNone    DeliveryMode = "none"
)

// Choices returns the values that a manifest may write.
func (DeliveryMode) Choices() []string { return names(Announce, DeliverWebhook, DeliverNone) }

// SourceKind names a kind of source. The kinds, their keys and their defaults
// belong to package source.
type SourceKind string

// OnError says what becomes of a run when a source cannot be read.
type OnError string

// The answers to an unreadable source.
const (
	Fail   OnError = "fail"
	Warn   OnError = "warn"
	Ignore OnError = "ignore"
)

// Choices returns the values that a manifest may write.
func (OnError) Choices() []string { return names(Fail, Warn, Ignore) }

// Show says how much of a source the model sees.
type Show string

// The amounts shown.
const (
	ShowNew  Show = "new"
	ShowAll  Show = "all"
	ShowNone Show = "none"
)

// Choices returns the values that a manifest may write.
func (Show) Choices() []string { return names(ShowNew, ShowAll, ShowNone) }

// FirstRun says whether the items of a source's first look are news.
type FirstRun string

// The readings of a first look.
const (
	FirstRunNew FirstRun = "new"
	Baseline    FirstRun = "baseline"
)

// Choices returns the values that a manifest may write.
func (FirstRun) Choices() []string { return names(FirstRunNew, Baseline) }

// API is the protocol that a provider speaks.
type API string

// The protocols.
const (
	Responses       API = "responses"
	ChatCompletions API = "chat"
)

// Choices returns the values that a manifest may write.
func (API) Choices() []string { return names(Responses, ChatCompletions) }

// TokenCap is the Chat Completions parameter that caps a reply's length.
type TokenCap string

// The names that providers give the cap.
const (
	MaxTokens           TokenCap = "max_tokens"
	MaxCompletionTokens TokenCap = "max_completion_tokens"
)

// Choices returns the values that a manifest may write.
func (TokenCap) Choices() []string { return names(MaxTokens, MaxCompletionTokens) }

// Suggest returns the known name that word is a slip for, or "".
func Suggest(word string, known []string) string { return words.Closest(word, known) }

func names[T ~string](values ...T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}

// oneOf refuses a word that is not among the choices.
func oneOf(word string, choices []string) error {
	if slices.Contains(choices, word) {
		return nil
	}
	if meant := Suggest(word, choices); meant != "" {
		return fmt.Errorf("unknown value %q: did you mean %q?", word, meant)
	}
	return fmt.Errorf("unknown value %q: write %s", word, either(choices))
}

// either lists words as `"a", "b" or "c"`.
func either(words []string) string {
	list := strconv.Quote(words[len(words)-1])
	if len(words) > 1 {
		list = `"` + strings.Join(words[:len(words)-1], `", "`) + `" or ` + list
	}
	return list
}
