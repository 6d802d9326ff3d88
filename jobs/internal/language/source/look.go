package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/plumbing/secret"
)

// Look is what a source saw once. A kind fills in only its own fields.
type Look struct {
	Error    string `json:"error,omitempty"`
	Status   int    `json:"status,omitempty"`
	ExitCode int    `json:"exitCode,omitempty"`
	Text     string `json:"text,omitempty"`
	// JSON is set only where it is not Text itself.
	JSON  json.RawMessage `json:"json,omitempty"`
	Items []Item          `json:"items,omitempty"`

	Memo memo `json:"-"`
}

// memo is what a kind hands from one good look to the next.
type memo struct {
	// ETag and Modified let a request be conditional; Items is what "not modified" then means.
	ETag     string `json:"etag,omitempty"`
	Modified string `json:"modified,omitempty"`
	Items    []Item `json:"items,omitempty"`
	// IDs are those of all items, filtered out or not.
	IDs []string `json:"ids,omitempty"`
}

// Item is one thing in a list, as JSON.
type Item struct {
	ID   string          `json:"id"`
	Data json.RawMessage `json:"data"`

	// stale says that it is no news, even if this is the first look to reach back to it.
	stale bool
}

// Read looks once, within the source's timeout. Secrets are hidden in what it
// returns. With an error, the Look holds that error's text and what else was seen.
func (s *Source) Read(ctx context.Context, world World, state State) (Look, error) {
	limited, cancel := context.WithTimeout(ctx, s.Spec.Timeout.Std())
	defer cancel()
	if state.Signature != s.signature {
		state = State{}
	}
	look, err := s.kind.read(limited, request{World: world, spec: s.Spec, state: state})
	if err != nil && ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		err = &fault.Error{
			Cause:   fmt.Sprintf("no complete answer within %s", s.Spec.Timeout),
			Cure:    "if it needs longer, raise the source's timeout",
			Passing: true,
		}
	}
	if err != nil {
		err = hiddenFault(err, world.Env)
		look.Error = err.Error()
	}
	return look.hiding(world.Env), err
}

// hiddenFault returns err without secrets in its text, and classified as it was.
func hiddenFault(err error, env *secret.Env) error {
	if env.Hide(err.Error()) == err.Error() {
		return err
	}
	hidden := *fault.Of(err)
	hidden.Cause, hidden.Cure = env.Hide(hidden.Cause), env.Hide(hidden.Cure)
	return &hidden
}

func (l Look) hiding(env *secret.Env) Look {
	// A secret that is a bare number in JSON stays for conditions, since hiding it
	// would break the JSON. Prompts, posts and records hide it in their turn.
	hideJSON := func(raw json.RawMessage) json.RawMessage {
		if hidden := env.Hide(string(raw)); hidden != string(raw) && json.Valid([]byte(hidden)) {
			return json.RawMessage(hidden)
		}
		return raw
	}
	if hidden := env.Hide(l.Text); hidden != l.Text {
		if l.JSON == nil && json.Valid([]byte(l.Text)) {
			l.JSON = json.RawMessage(l.Text)
		}
		l.Text = hidden
	}
	l.JSON = hideJSON(l.JSON)
	for i := range l.Items {
		l.Items[i].Data = hideJSON(l.Items[i].Data)
	}
	return l
}

// parsed returns the look's JSON as values.
func (l Look) parsed() (any, error) {
	if l.JSON != nil {
		return ParseJSON(string(l.JSON))
	}
	return ParseJSON(l.Text)
}

// ParseJSON decodes JSON for conditions. Whole numbers become ints, so that long ids keep every digit.
func ParseJSON(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return nil, errors.New("more text follows the first value")
	}
	return withNumbers(value), nil
}

func withNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return int(whole)
		}
		number, _ := v.Float64()
		return number
	case []any:
		for i := range v {
			v[i] = withNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withNumbers(v[key])
		}
	}
	return value
}

// encode gives compact JSON that leaves <, > and & readable.
func encode(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// itemsOf returns a look with these items.
func itemsOf[T any](values []T, id func(T) string) (Look, error) {
	look := Look{Items: make([]Item, len(values))}
	for i, value := range values {
		data, err := encode(value)
		if err != nil {
			return Look{}, err
		}
		look.Items[i] = Item{ID: digest(id(value)), Data: data}
	}
	return look, nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}
