// Package search asks a web search service: Brave, Tavily or SearXNG. What it returns is outside text.
package search

import (
	"cmp"
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/web"
)

// The bounds on what a search returns.
const (
	maxResults  = 10
	longestLink = 2000
)

// Hit is a page that a search found.
type Hit struct {
	Title   string
	Link    string
	Summary string
}

// Kind is the API that a service speaks.
type Kind string

// The APIs.
const (
	Brave   Kind = "brave"
	Tavily  Kind = "tavily"
	SearXNG Kind = "searxng"
)

// Service is a server that searches the web.
type Service struct {
	Kind Kind
	// URL is its address, with or without the API's path.
	URL string
	// Key is the value of the variable KeyEnv. Both are empty for a server that needs no key.
	Key, KeyEnv string
}

// Search returns the results for a query, as the service gave them. Every error is a *fault.Error.
func (s Service) Search(ctx context.Context, client *web.Client, query string) ([]Hit, error) {
	response, err := client.Do(ctx, s.request(query))
	if err != nil {
		return nil, s.explain(err, response)
	}
	type page struct{ Title, URL, Content, Description string }
	var answer struct {
		Results []page
		// Brave leaves Web out where it found nothing, and Type tells that from an answer of another kind.
		Type string
		Web  struct{ Results []page }
		// SearXNG answers 200 even if none of its engines did.
		Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	}
	err = json.Unmarshal(response.Body, &answer)
	if err != nil || answer.Results == nil && answer.Web.Results == nil && answer.Type != "search" {
		return nil, fault.New(message.New("websearch.notResults", "service", s.Kind), message.New("websearch.cure.address"))
	}
	var results []Hit
	for _, p := range slices.Concat(answer.Results, answer.Web.Results) {
		result := Hit{Title: p.Title, Link: p.URL, Summary: cmp.Or(p.Content, p.Description)}
		if s.Kind == Brave {
			result.Title = withoutMarkup(result.Title)
			result.Summary = withoutMarkup(result.Summary)
		}
		results = append(results, result)
	}
	if len(results) == 0 && len(answer.Unresponsive) > 0 {
		return nil, fault.Error{Retryable: true}.Saying(message.New("websearch.enginesDown"), message.New("websearch.cure.engines"))
	}
	return results, nil
}

func (s Service) request(query string) web.Request {
	r := web.Request{Headers: map[string]string{"Accept": "application/json"}}
	if s.Key != "" && s.Kind != Brave {
		r.Headers["Authorization"] = "Bearer " + s.Key
	}
	switch s.Kind {
	case Brave:
		r.URL = s.address("/res/v1/web/search", url.Values{"q": {query}, "count": {strconv.Itoa(maxResults)}})
		r.Headers["X-Subscription-Token"] = s.Key
	case Tavily:
		body, _ := json.Marshal(map[string]any{"query": query, "max_results": maxResults}) // A string and a number always encode.
		r.Method = http.MethodPost
		r.URL = s.address("/search", nil)
		r.Body = string(body)
		r.Headers["Content-Type"] = "application/json"
	case SearXNG:
		r.URL = s.address("/search", url.Values{"q": {query}, "format": {"json"}})
	}
	return r
}

// address adds the API's path and these parameters to the service's URL, which keeps its own.
func (s Service) address(path string, parameters url.Values) string {
	u, err := url.Parse(s.URL)
	if err != nil {
		return s.URL // The client says what is wrong with it.
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), path) + path
	query := u.Query()
	for name, values := range parameters {
		query[name] = values
	}
	u.RawQuery = query.Encode()
	return u.String()
}

// explain gives a failure the hint that fits this service.
func (s Service) explain(err error, response web.Response) error {
	// Tavily has statuses of its own for a plan that is used up.
	const planLimit, payAsYouGoLimit = 432, 433
	failure := *fault.Of(err)
	failure.Shared = true
	cause, hint := failure.Cause, failure.Hint
	status := response.Status
	// Brave answers 422 to a bad key and to a bad query, and only the code tells which.
	var answer struct{ Error struct{ Code string } }
	_ = json.Unmarshal(response.Body, &answer) // Another body has no code.
	switch {
	case status == http.StatusUnprocessableEntity && answer.Error.Code != "SUBSCRIPTION_TOKEN_INVALID":
		failure.Shared = false
		hint = message.New("websearch.cure.query")
	case s.Kind == SearXNG && status == http.StatusForbidden:
		hint = message.New("websearch.cure.json")
	case status == http.StatusPaymentRequired, status == planLimit, status == payAsYouGoLimit:
		hint = message.New("websearch.cure.plan")
	case s.KeyEnv == "":
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusUnprocessableEntity:
		hint = message.New("websearch.cure.key", "name", s.KeyEnv)
		failure.Err = secret.Refused{Name: s.KeyEnv}
	}
	return failure.Saying(cause, hint)
}

// withoutMarkup removes the markup with which Brave highlights the query's words.
func withoutMarkup(text string) string {
	return html.UnescapeString(strings.NewReplacer("<strong>", "", "</strong>", "").Replace(text))
}

// Tidy returns at most ten results, each with a web address of its own, and with its whole title and summary, each on one line.
// redact removes secrets.
func Tidy(found []Hit, redact func(string) string) []Hit {
	var results []Hit
	for _, r := range found {
		r.Link = redact(r.Link)
		u, err := url.Parse(r.Link)
		isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && len(r.Link) <= longestLink
		if !isWeb || slices.ContainsFunc(results, func(kept Hit) bool { return kept.Link == r.Link }) {
			continue
		}
		r.Title = cmp.Or(plain.Line(redact(r.Title)), u.Host)
		r.Summary = plain.Line(redact(r.Summary))
		results = append(results, r)
		if len(results) == maxResults {
			break
		}
	}
	return results
}
