package source

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source/change"
	"github.com/vigil/vigil/jobs/source/page"
)

// Look is what a source saw once, less secrets. A kind fills in only its own fields.
// As JSON it goes from a worker to the leader, and into a run's stored inputs.
type Look struct {
	// At is when it was taken.
	At time.Time `json:"at,omitzero"`
	// Failure says why the source could not be read, and Error is its text. Other fields may still say what was seen.
	Failure *fault.Error `json:"failure,omitempty"`
	Error   string       `json:"error,omitempty"`
	// Lacks names the secret without which it could not be read, if that is why.
	Lacks string `json:"lacks,omitempty"`

	Status   int    `json:"status,omitempty"`
	ExitCode int    `json:"exitCode,omitempty"`
	Text     string `json:"text,omitempty"`
	// JSON is set only where it is not Text itself.
	JSON  json.RawMessage `json:"json,omitempty"`
	Items []Item          `json:"items,omitempty"`
	// URL is the address after redirects, and Elapsed is how long the answer took.
	URL     string        `json:"url,omitempty"`
	Elapsed time.Duration `json:"elapsed,omitempty"`
	// Headers are an http answer's. Certificate is nil if no server showed one.
	Headers     map[string]string `json:"headers,omitempty"`
	Certificate *Certificate      `json:"certificate,omitempty"`
	// More says that a part was left unread.
	More bool `json:"more,omitempty"`

	// IsPage says that Text was read from HTML. Answer is then that HTML, and Product what its structured data gives.
	IsPage  bool          `json:"isPage,omitempty"`
	Answer  *Answer       `json:"answer,omitempty"`
	Product *page.Product `json:"product,omitempty"`

	// Remarks go into the run's record. Warnings do too, and the owner is told of them.
	Remarks  []message.Message `json:"remarks,omitempty"`
	Warnings []record.Warning  `json:"warnings,omitempty"`
	Memo     Memo              `json:"memo,omitzero"`
	// Session is set if the look was taken in a browser. Assess moves it into the State. See WithoutCookies.
	Session *Session `json:"session,omitempty"`

	// givenChange is set if a test case gives `added` or `removed`.
	givenChange *change.Change
}

// Memo is what a kind hands from one good look to the next.
type Memo struct {
	// ETag and Modified let a request be conditional; Items is what "not modified" then means.
	ETag     string `json:"etag,omitempty"`
	Modified string `json:"modified,omitempty"`
	Items    []Item `json:"items,omitempty"`
	// IDs are those of all items, filtered out or not.
	IDs []string `json:"ids,omitempty"`
	// HadText says that the answer was neither blank nor a sign-in form.
	HadText bool `json:"hadText,omitempty"`
	// Unread is how far back the next look must reach, so that it misses nothing.
	Unread time.Time `json:"unread,omitzero"`
}

// Read looks once, within the source's timeout, unless the site has asked for a wait.
// A panic in the kind's reader is a failed look, as any error is.
func (s *Source) Read(ctx context.Context, world World, state State) Look {
	limited, cancel := context.WithTimeout(ctx, s.Spec.Timeout.Std())
	defer cancel()
	look, err := s.read(limited, request{World: world, source: s, state: s.current(state)})
	// The browser says itself what it was waiting for.
	if err != nil && ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded) && look.Session == nil {
		err = fault.Error{Retryable: true}.Saying(message.New("reading.timeout", "timeout", s.Spec.Timeout), message.New("reading.timeoutCure"))
	}
	look.At = world.Now
	return look.Failing(err).Redacted(world.Env)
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
	return s.config.read(ctx, r)
}

func panicked(cause any) error {
	return fault.New(message.New("reading.panic", "cause", cause), message.New("reading.panicCure"))
}

// Failing returns the look with err as its failure, or with none if that is nil.
func (l Look) Failing(err error) Look {
	missing, _ := errors.AsType[secret.Missing](err)
	l.Failure, l.Error, l.Lacks = fault.Flatten(err), "", missing.Name
	if err != nil {
		l.Error = l.Failure.Error()
	}
	return l
}

// Redacted returns the look without env's secrets.
// It is the door through which all that a source gives comes in, on a worker and again on the leader.
func (l Look) Redacted(env *secret.Env) Look {
	if l.Failure != nil {
		l.Failure = env.RedactError(l.Failure)
		l.Error = l.Failure.Error()
	}
	l.Text = redactText(l.Text, env)
	l.JSON = env.RedactJSON(l.JSON)
	l.Items = redactItems(l.Items, env)
	l.URL = env.Redact(l.URL)
	l.Headers = maps.Clone(l.Headers)
	for name, value := range l.Headers {
		l.Headers[name] = env.Redact(strings.ToValidUTF8(value, "\uFFFD"))
	}
	if l.Answer != nil {
		l.Answer = l.Answer.redacted(env)
	}
	if l.Product != nil {
		product := *l.Product
		product.Name, product.Currency = env.Redact(product.Name), env.Redact(product.Currency)
		l.Product = &product
	}
	l.Remarks = slices.Clone(l.Remarks)
	for i, remark := range l.Remarks {
		l.Remarks[i] = env.RedactMessage(remark)
	}
	l.Memo.Items, l.Memo.ETag, l.Memo.Modified = redactItems(l.Memo.Items, env), env.Redact(l.Memo.ETag), env.Redact(l.Memo.Modified)
	return l
}

// redactText keeps a text that is JSON valid.
func redactText(text string, env *secret.Env) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	redacted := env.Redact(text)
	if redacted != text && json.Valid([]byte(text)) {
		return string(env.RedactJSON([]byte(text)))
	}
	return redacted
}

func redactItems(items []Item, env *secret.Env) []Item {
	items = slices.Clone(items)
	for i := range items {
		items[i].Data = env.RedactJSON(items[i].Data)
	}
	return items
}

// readable is the look's text or, if it has none, its JSON.
func (l Look) readable() string {
	if l.Text == "" {
		return string(l.JSON)
	}
	return l.Text
}

func (l Look) version() change.Version {
	return change.Version{Text: l.readable(), At: l.At, Page: l.IsPage}
}
