package source

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/secret"
)

// Portable reports whether a worker can read the source. The other kinds need the leader's database, Slack or MCP servers.
func (s *Source) Portable() bool {
	return s.kind.portable
}

// BacksOff reports whether the site has asked for a wait that still holds. Read then fails at once, and reaches nothing.
func (s *Source) BacksOff(state State, now time.Time) bool {
	return state.Signature == s.signature && state.Backoff.holdsAt(now)
}

// ForReading returns the part of a state that Read needs when the source does not back off.
func (s *Source) ForReading(state State) State {
	if state.Signature != s.signature {
		return State{}
	}
	return State{Format: state.Format, Signature: state.Signature, Compared: state.Compared, Listed: state.Listed, Memo: state.Memo}
}

// packedLook is a Look with what gob leaves out of its items, by their places.
type packedLook struct {
	Look   Look
	Stale  []int
	Former map[int]Item
}

// Pack encodes a look from Read for another process, byte for byte, which JSON would not do.
// That process does not know env's secrets, so those that Read has left in JSON are hidden too.
func (l Look) Pack(env *secret.Env) ([]byte, error) {
	packed := packedLook{Look: l, Former: map[int]Item{}}
	packed.Look.JSON = redactedValues(l.JSON, env)
	packed.Look.Items = redactedItems(l.Items, env)
	packed.Look.Memo.Items = redactedItems(l.Memo.Items, env)
	packed.Look.Memo.ETag = env.Redact(l.Memo.ETag)
	for i, item := range l.Items {
		if item.stale {
			packed.Stale = append(packed.Stale, i)
		}
		if item.former != nil {
			former := *item.former
			former.Data = redactedValues(former.Data, env)
			packed.Former[i] = former
		}
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(packed)
	return data.Bytes(), err
}

// Unpack decodes what Pack made, and redacts this process's secrets in it.
func Unpack(data []byte, env *secret.Env) (Look, error) {
	var packed packedLook
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&packed); err != nil {
		return Look{}, err
	}
	look := packed.Look
	for i := range look.Items {
		look.Items[i].stale = slices.Contains(packed.Stale, i)
		if former, found := packed.Former[i]; found {
			look.Items[i].former = &former
		}
	}
	look.Error = env.Redact(look.Error)
	return look.redacting(env), nil
}

func redactedItems(items []Item, env *secret.Env) []Item {
	items = slices.Clone(items)
	for i := range items {
		items[i].Data = redactedValues(items[i].Data, env)
	}
	return items
}

// jsonValue matches a string or a number in JSON.
var jsonValue = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

// redactedValues redacts secrets in JSON. A value that this would break, such as a number, becomes a string.
func redactedValues(raw json.RawMessage, env *secret.Env) json.RawMessage {
	if text := string(raw); env.Redact(text) == text {
		return raw
	}
	return jsonValue.ReplaceAllFunc(raw, func(value []byte) []byte {
		if redacted := []byte(env.Redact(string(value))); redacted[0] == value[0] && json.Valid(redacted) {
			return redacted
		}
		return []byte(`"` + secret.Redacted + `"`)
	})
}
