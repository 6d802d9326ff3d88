package source

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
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

	// URL is the address after redirects, and Elapsed is how long the answer took.
	URL     string        `json:"url,omitempty"`
	Elapsed time.Duration `json:"elapsed,omitempty"`
	// More says that a next page was left unread.
	More bool `json:"more,omitempty"`

	// Reread says that the first release may have made other text of the same answer.
	Reread bool `json:"-"`
	Memo   memo `json:"-"`

	// givenDiff is set if a test case gives `added` or `removed`.
	givenDiff *diff
}

// memo is what a kind hands from one good look to the next.
type memo struct {
	// ETag and Modified let a request be conditional; Items is what "not modified" then means.
	ETag     string `json:"etag,omitempty"`
	Modified string `json:"modified,omitempty"`
	Items    []Item `json:"items,omitempty"`
	// Charset is the key by which Items were read.
	Charset string `json:"charset,omitempty"`
	// IDs are those of all items, filtered out or not.
	IDs []string `json:"ids,omitempty"`
	// HadText says that the answer was not blank.
	HadText bool `json:"hadText,omitempty"`
	// Unread is how far back the next look at results must reach, so that it misses none.
	Unread time.Time `json:"unread,omitzero"`
}

// Read looks once, within the source's timeout, unless the site has asked for a wait.
// Secrets are redacted in what it returns. With an error, the Look holds that error's
// text and what else was seen. A panic in the kind's reader is such an error.
func (s *Source) Read(ctx context.Context, world World, state State) (Look, error) {
	limited, cancel := context.WithTimeout(ctx, s.Spec.Timeout.Std())
	defer cancel()
	if state.Signature != s.signature {
		state = State{}
	}
	look, err := s.read(limited, request{World: world, spec: s.Spec, state: state, visit: &visit{}, needsBody: s.needsBody})
	if err != nil && ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		err = fault.Error{Retryable: true}.Saying(message.New("reading.timeout", "timeout", s.Spec.Timeout), message.New("reading.timeoutCure"))
	}
	if err != nil {
		err = RedactedFault(err, world.Env)
		look.Error = err.Error()
	}
	return look.redacting(world.Env), err
}

func (s *Source) read(ctx context.Context, r request) (look Look, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			look, err = Look{}, panicked(cause)
		}
	}()
	if wait := r.state.Backoff; wait.holdsAt(r.Now) {
		return Look{Status: wait.Status, URL: wait.URL}, wait.fault(r.Now)
	}
	look, err = s.kind.read(ctx, r)
	look.URL, look.Elapsed = r.visit.url, r.visit.elapsed
	return look, err
}

func panicked(cause any) error {
	return fault.New(message.New("reading.panic", "cause", cause), message.New("reading.panicCure"))
}

// RedactedFault returns err without secrets in its words, and classified as it was.
func RedactedFault(err error, env *secret.Env) error {
	if env.Redact(err.Error()) == err.Error() {
		return err
	}
	original := fault.Of(err)
	cause, hint := original.Cause, original.Hint
	return original.Saying(redactedMessage(cause, env), redactedMessage(hint, env))
}

// redactedMessage redacts secrets in a message's arguments. If that leaves one, it quotes the English without it.
func redactedMessage(m message.Message, env *secret.Env) message.Message {
	stored, _ := m.MarshalJSON() // It never fails.
	var redacted message.Message
	err := json.Unmarshal([]byte(env.Redact(string(stored))), &redacted)
	want := env.Redact(m.String())
	if err != nil || redacted.String() != want {
		return message.Quote(want)
	}
	return redacted
}

func (l Look) redacting(env *secret.Env) Look {
	// A secret that is a bare number in JSON stays for conditions, since hiding it
	// would break the JSON. Prompts, posts and records hide it in their turn.
	redactJSON := func(raw json.RawMessage) json.RawMessage {
		if redacted := env.Redact(string(raw)); redacted != string(raw) && json.Valid([]byte(redacted)) {
			return json.RawMessage(redacted)
		}
		return raw
	}
	if redacted := env.Redact(l.Text); redacted != l.Text {
		if l.JSON == nil && json.Valid([]byte(l.Text)) {
			l.JSON = json.RawMessage(l.Text)
		}
		l.Text = redacted
		// The first release hid fewer forms of a secret, so its digest of this text may differ with no change.
		l.Reread = true
	}
	l.URL = env.Redact(l.URL)
	l.JSON = redactJSON(l.JSON)
	for i, item := range l.Items {
		l.Items[i].Data = redactJSON(item.Data)
		if item.former != nil {
			item.former.Data = redactJSON(item.former.Data)
		}
	}
	return l
}
