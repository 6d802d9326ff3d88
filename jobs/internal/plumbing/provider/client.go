package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
)

const (
	maxAnswer     = 10 << 20
	parallelCalls = 100
)

// Client calls any number of providers over shared connections. It is safe for
// concurrent use. A call's only deadline is its context's.
type Client struct {
	http *http.Client
}

// NewClient returns a Client. It takes no key, address or header from the environment.
func NewClient() *Client {
	return &Client{http: &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: parallelCalls,
		IdleConnTimeout:     90 * time.Second,
		// Pings find a connection that died while the machine slept.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}}}
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Complete asks a model for its next message.
func (c *Client) Complete(ctx context.Context, p Provider, r llm.Request) (llm.Reply, error) {
	complete := c.chat
	if p.Responses {
		complete = c.respond
	}
	reply, err := complete(ctx, p, r)
	if err != nil {
		return llm.Reply{}, err
	}
	reply.Message.Role = llm.Assistant
	reply.Message.Text = finalText(reply.Message.Text)
	reply.Message.Origin = p.origin(r.Model)
	return reply, nil
}

// Models lists the ids of a provider's models, sorted.
func (c *Client) Models(ctx context.Context, p Provider) ([]string, error) {
	var answer struct{ Data []struct{ ID string } }
	err := c.exchange(ctx, p, &answer, func(ctx context.Context, options []option.RequestOption) error {
		service := openai.NewModelService()
		_, err := service.List(ctx, options...)
		return err
	})
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(answer.Data))
	for i, model := range answer.Data {
		ids[i] = model.ID
	}
	slices.Sort(ids)
	return ids, nil
}

// exchange has send make one request with the given options, and decodes the answer.
// Answers go into small types of our own, since the library's are slow to
// prepare and to fill, and stay in memory as reflection caches.
func (c *Client) exchange(ctx context.Context, p Provider, answer any, send func(context.Context, []option.RequestOption) error) error {
	if p.KeyEnv != "" && p.Key == "" {
		return &fault.Error{Cause: fmt.Sprintf("provider %s has no key, as %s is not set", p.Name, p.KeyEnv), Cure: p.keyCure()}
	}
	var (
		sent     atomic.Bool
		response *http.Response
		body     []byte
	)
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	err := send(traced, []option.RequestOption{
		option.WithBaseURL(p.BaseURL),
		option.WithAPIKey(p.Key),
		option.WithHTTPClient(c.http),
		option.WithMaxRetries(0),
		option.WithMiddleware(limitAnswer),
		option.WithResponseInto(&response),
		option.WithResponseBodyInto(&body),
	})
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case response != nil && response.StatusCode >= http.StatusBadRequest:
		body, _ = io.ReadAll(response.Body) // Without a body, the status speaks alone.
		return p.refused(response.StatusCode, response.Header, complaintIn(body))
	case tooLarge:
		return p.unusable("more than 10 MiB")
	case err != nil:
		return p.unanswered(ctx, err, sent.Load())
	}
	if said := complaintIn(body); said != (complaint{}) {
		return p.refused(response.StatusCode, response.Header, said)
	}
	if json.Unmarshal(body, answer) != nil {
		return p.unusable("something other than the API's JSON")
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
