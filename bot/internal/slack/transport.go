package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/web"
)

const requestTimeout = 20 * time.Second

// newHTTPClient follows no redirect, which would drop a request's body or take its token elsewhere.
func newHTTPClient() *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     web.NewTransport(),
	}
}

// webAPI makes the library's requests, and fails a 200 that is not Slack's. The library
// would take a proxy's JSON for an empty success: no such post, no such channel.
type webAPI struct{ http *http.Client }

func (w webAPI) Do(request *http.Request) (*http.Response, error) {
	response, err := w.http.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close() // Only the read can fail in a way that matters.
	if err != nil {
		return nil, err
	}
	var answer struct {
		OK    *bool
		Error string
	}
	if json.Unmarshal(body, &answer) != nil || answer.OK == nil || !*answer.OK && answer.Error == "" {
		return nil, ambiguous(message.New("slack.notSlack"), message.New("slack.cureNetwork"))
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// call calls a method whose answer the library's types cannot hold. Its errors are of the library's types.
func (c *Client) call(ctx context.Context, method string, args url.Values, result any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.apiURL+method, strings.NewReader(args.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.botToken)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := webAPI{c.http}.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // Only the read can fail in a way that matters.
	if response.StatusCode == http.StatusTooManyRequests {
		return &slackapi.RateLimitedError{RetryAfter: web.RetryAfter(response.Header)}
	}
	if response.StatusCode != http.StatusOK {
		return slackapi.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	var answer struct{ Error, Needed string }
	if json.Unmarshal(body, &answer) == nil && answer.Error != "" {
		return slackapi.SlackErrorResponse{Err: answer.Error, Needed: answer.Needed}
	}
	return json.Unmarshal(body, result)
}
