package openai

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/web"
)

const (
	maxAnswer    = 10 << 20
	maxRedirects = 10
	// begunAfter is how long a connection must have lasted for a model to have likely started on its request.
	begunAfter = 10 * time.Second
)

// Client calls any number of providers over shared connections. It is safe for
// concurrent use. A call's only deadline is its context's.
type Client struct {
	http *http.Client
	// uncached holds the origin of each model that has refused cache breakpoints.
	uncached sync.Map
}

// NewClient returns a Client. It takes no key, address or header from the environment.
func NewClient() *Client {
	return &Client{http: &http.Client{CheckRedirect: checkRedirect, Transport: web.NewTransport()}}
}

// checkRedirect keeps keys, in whatever header, from following a redirect to another host.
func checkRedirect(request *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	first := via[0].URL
	if request.URL.Hostname() != first.Hostname() || first.Scheme == "https" && request.URL.Scheme != "https" {
		request.Header = http.Header{"Content-Type": {"application/json"}}
	}
	return nil
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Complete asks a model for its next message. Beside an error, the reply holds only what usage was reported.
func (c *Client) Complete(ctx context.Context, p Provider, r llm.Request) (llm.Reply, error) {
	if err := p.checkFiles(r); err != nil {
		return llm.Reply{}, err
	}
	origin := p.origin(r.Model)
	r.Messages = adopt(r.Messages, origin)
	_, uncached := c.uncached.Load(origin)
	reply, err := c.complete(ctx, p, r, !uncached)
	if errors.Is(err, errNoCache) && !uncached {
		c.uncached.Store(origin, true)
		reply, err = c.complete(ctx, p, r, false)
	}
	if err == nil && p.cutPrompt(r, reply.Usage.Input) {
		err = fault.Error{Shared: true, Err: llm.ErrTooLong}.Saying(message.New("provider.cutPrompt", "provider", p.Name), message.New("provider.cure.context"))
	}
	if err != nil {
		return llm.Reply{Usage: reply.Usage}, blameFiles(err, r)
	}
	reply.Message.Role = llm.Assistant
	reply.Message.Origin = origin
	reply.Message.Text = p.withoutKey(finalText(reply.Message.Text))
	reply.Refusal = p.quote(reply.Refusal)
	for i, call := range reply.Message.Calls {
		reply.Message.Calls[i].Arguments = json.RawMessage(p.withoutKey(string(call.Arguments)))
	}
	return reply, nil
}

func (c *Client) complete(ctx context.Context, p Provider, r llm.Request, cache bool) (llm.Reply, error) {
	if !p.Responses {
		return c.chat(ctx, p, r, cache)
	}
	reply, _, err := c.respond(ctx, p, responseParams(r, cache))
	return reply, err
}

// withoutKey hides the key where a server has echoed it.
func (p Provider) withoutKey(text string) string {
	if len(p.Key) < shortestSecret {
		return text
	}
	return strings.ReplaceAll(text, p.Key, secret.Redacted)
}

// checkFiles refuses a file that the provider could not read, or would drop in silence.
func (p Provider) checkFiles(r llm.Request) error {
	vendor := p.vendor("")
	for _, m := range r.Messages {
		for _, f := range m.Files {
			switch {
			case !llm.CanSend(f.MediaType):
				return fault.New(message.New("provider.fileType", "name", f.Name), message.New("provider.cure.fileType"))
			case f.IsPDF() && (vendor == anthropic || vendor == groq || vendor == ollama):
				return fault.New(message.New("provider.noPDF", "provider", p.Name), message.New("provider.cure.files"))
			case f.MediaType == "image/gif" && vendor == ollama:
				return fault.New(message.New("provider.noGIF", "provider", p.Name), message.New("provider.cure.stillImage"))
			}
		}
	}
	return nil
}

// blameFiles gives the likeliest cure where a request with files is refused for no known reason.
func blameFiles(err error, r llm.Request) error {
	hasFiles := slices.ContainsFunc(r.Messages, func(m llm.Message) bool { return len(m.Files) > 0 })
	if !hasFiles || !errors.Is(err, ErrMaybeContent) && !errors.Is(err, errNotTaken) {
		return err
	}
	cause := fault.Of(err).Cause
	if errors.Is(err, llm.ErrTooLong) {
		return fault.Error{Err: llm.ErrTooLong}.Saying(cause, message.New("provider.cure.smallerFile"))
	}
	return fault.New(cause, message.New("provider.cure.files"))
}

// Models lists the ids of a provider's models, sorted.
func (c *Client) Models(ctx context.Context, p Provider) ([]string, error) {
	var answer struct{ Data []struct{ ID string } }
	err := c.exchange(ctx, p, &answer, func(ctx context.Context, options []option.RequestOption) error {
		service := openai.NewModelService()
		if p.vendor("") == anthropic { // The list belongs to its native API.
			options = append(options, option.WithHeader("anthropic-version", "2023-06-01"))
		}
		_, err := service.List(ctx, options...)
		return err
	})
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(answer.Data))
	for i, model := range answer.Data {
		ids[i] = p.withoutKey(model.ID)
	}
	slices.Sort(ids)
	return ids, nil
}

// exchange has send make one request with the given options, and decodes the answer.
// Answers go into small types of our own, since the library's are slow to
// prepare and to fill, and stay in memory as reflection caches.
func (c *Client) exchange(ctx context.Context, p Provider, answer any, send func(context.Context, []option.RequestOption) error) error {
	if p.KeyEnv != "" && p.Key == "" {
		return fault.Error{Shared: true}.Saying(message.New("provider.noKey", "provider", p.Name, "name", p.KeyEnv), p.keyHint())
	}
	var (
		sent     atomic.Bool
		response *http.Response
		body     []byte
	)
	options := []option.RequestOption{
		option.WithBaseURL(p.BaseURL),
		option.WithAPIKey(p.Key),
		option.WithHTTPClient(c.http),
		option.WithMaxRetries(0),
		option.WithMiddleware(limitAnswer),
		option.WithResponseInto(&response),
		option.WithResponseBodyInto(&body),
	}
	for name, value := range p.Headers {
		options = append(options, option.WithHeader(name, value))
	}
	start := time.Now()
	err := send(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}), options)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case response != nil && response.StatusCode >= http.StatusBadRequest:
		body, _ = io.ReadAll(response.Body) // Without a body, the status speaks alone.
		return p.refused(response.StatusCode, response.Header, complaintIn(body))
	case tooLarge:
		failure := p.unusable(message.New("provider.tooLarge", "provider", p.Name))
		failure.Ambiguous = true
		return failure
	case err != nil:
		return p.unanswered(ctx, err, sent.Load(), response != nil || time.Since(start) > begunAfter)
	}
	err = json.Unmarshal(body, answer) // An error's body may report usage too.
	if said := complaintIn(body); said != (complaint{}) {
		return p.refused(response.StatusCode, response.Header, said)
	}
	if err != nil {
		return p.unusable(message.New("provider.notJSON", "provider", p.Name))
	}
	return nil
}

func limitAnswer(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	response, err := next(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}
