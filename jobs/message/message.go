// Package message is what Vigil tells a person: an id and arguments, which are
// put into words, in the reader's language, where they leave the program.
//
// The words are in catalogue/, a file for each language. Messages are stored, so
// a sentence whose arguments change needs a new id.
package message

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/vigil/vigil/jobs/text/plain"
)

// ID names an entry of the catalogue, as in "run.timeout".
type ID string

// Message is an id with its arguments. It is immutable, and two are equal if they
// say the same. The zero Message says nothing.
type Message struct {
	// encoded is a content as JSON, which is what makes messages comparable.
	encoded string
}

// content is a Message taken apart. Without an ID it is a quotation of Text.
type content struct {
	ID   ID                 `json:"id,omitempty"`
	Args map[string]Message `json:"args,omitempty"`
	// Parts are joined with the words of ID between them.
	Parts []Message `json:"parts,omitempty"`
	Text  string    `json:"-"`
}

// New returns the message with this id. The arguments are pairs of a name and a
// value, as in log/slog. A value is a Message, an error, or anything that fmt can
// print. The one named "count" also chooses between singular and plural.
//
// Write the id and the names as literals: a test holds them against the catalogue.
func New(id ID, arguments ...any) Message {
	c := content{ID: id, Args: make(map[string]Message, len(arguments)/2)}
	for pair := range slices.Chunk(arguments, 2) {
		c.Args[fmt.Sprint(pair[0])] = fromValue(pair[len(pair)-1])
	}
	return encode(c)
}

func fromValue(value any) Message {
	switch v := value.(type) {
	case Message:
		return v
	case error:
		return Of(v)
	default:
		return Quote(fmt.Sprint(v))
	}
}

// Quote returns a message that is this text in every language. It is for what a
// file, a library, a server or a model said.
func Quote(text string) Message {
	if text == "" {
		return Message{}
	}
	return encode(text)
}

// List joins names or short phrases, as with commas. Empty ones are left out.
func List(parts ...Message) Message { return join("join.list", parts) }

// Clauses joins the clauses of a sentence, as with semicolons. Empty ones are left out.
func Clauses(parts ...Message) Message { return join("join.clauses", parts) }

// Lines puts each part on a line of its own. Empty ones are left out.
func Lines(parts ...Message) Message { return join("join.lines", parts) }

func join(separator ID, parts []Message) Message {
	parts = slices.DeleteFunc(slices.Clone(parts), Message.IsZero)
	switch len(parts) {
	case 0:
		return Message{}
	case 1:
		return parts[0]
	}
	return encode(content{ID: separator, Parts: parts})
}

func encode[T string | content](value T) Message {
	encoded, _ := json.Marshal(value) // Strings and messages always encode.
	return Message{string(encoded)}
}

// decode returns empty content for what is not a message.
func (m Message) decode() content {
	var c content
	if m.IsZero() {
		return c
	}
	if m.encoded[0] == '"' {
		_ = json.Unmarshal([]byte(m.encoded), &c.Text)
	} else {
		_ = json.Unmarshal([]byte(m.encoded), &c)
	}
	return c
}

// ID returns the message's id, which is empty for a quotation.
func (m Message) ID() ID { return m.decode().ID }

// IsZero reports whether the message says nothing.
func (m Message) IsZero() bool { return m.encoded == "" }

// Equal reports whether both say the same.
func (m Message) Equal(other Message) bool { return m == other }

// String returns the message in English, as the log and the shell show it.
func (m Message) String() string { return m.In(English) }

// MarshalJSON gives the form in which a message is stored.
func (m Message) MarshalJSON() ([]byte, error) {
	if m.IsZero() {
		return []byte(`""`), nil
	}
	return []byte(m.encoded), nil
}

// UnmarshalJSON reads what MarshalJSON wrote. Any JSON string is a quotation.
func (m *Message) UnmarshalJSON(data []byte) error {
	m.encoded = string(data)
	if m.encoded == `""` || m.encoded == "null" {
		m.encoded = ""
	}
	return nil
}

// Text is a Message that JSON shows as its English words, for the output that programs read.
type Text struct{ Message }

// MarshalJSON gives the message in English.
func (t Text) MarshalJSON() ([]byte, error) { return plain.JSON(t.String()) }
