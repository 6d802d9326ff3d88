package meter

import (
	"cmp"
	"context"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/llm/openai"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/search"
	"github.com/vigil/vigil/prompts"
)

const (
	// longestQuery is in characters. It is the most that Brave and Tavily take.
	longestQuery = 400
	// parallelSearches bounds the requests to a search service.
	parallelSearches = 8
	// foundTokens is a guess at the input that a hosted search adds.
	foundTokens = 8000
	// SearchOutput is the cap on a hosted search's answer.
	SearchOutput = 4000
)

// SearchUsage is a guess at what so many hosted searches use, if each answer has so many tokens.
func SearchUsage(searches, output int) llm.Usage {
	return llm.Usage{Input: searches * foundTokens, Output: searches * output, Searches: searches}
}

// Search searches the web with the settings' service. The results are outside text, with secrets redacted.
// Only OpenAI's hosted search is charged to the budgets. Its error is an *OverBudget or a *fault.Error.
func (a *Account) Search(ctx context.Context, query string) ([]search.Hit, error) {
	query = a.Snapshot.Env.Redact(strings.TrimSpace(query))
	if query == "" || len([]rune(query)) > longestQuery {
		return nil, fault.New(message.New("websearch.badQuery", "most", longestQuery))
	}
	settings := a.Snapshot.Settings
	find := a.searchService
	switch {
	case settings.Search.Provider == "" && a.Snapshot.Env.Get(settings.Providers["openai"].APIKeyEnv) == "":
		return nil, fault.Error{Shared: true}.Saying(message.New("websearch.none"), message.New("websearch.cure.getOne"))
	case settings.Search.Provider == "", settings.Search.Provider == manifest.SearchOpenAI:
		find = a.searchHosted
	}
	found, err := find(ctx, query)
	return search.Tidy(found, a.Snapshot.Env.Redact), err
}

func (a *Account) searchService(ctx context.Context, query string) ([]search.Hit, error) {
	spec := a.Snapshot.Settings.Search
	service := search.Service{Kind: search.Kind(spec.Provider), KeyEnv: spec.APIKeyEnv}
	var err error
	service.URL, err = a.Snapshot.Env.Expand(spec.URL)
	if err == nil && spec.APIKeyEnv != "" {
		service.Key, err = a.Snapshot.Env.Need(spec.APIKeyEnv)
	}
	if err != nil {
		return nil, err
	}
	if !a.Exempt {
		leave, err := a.searches.Enter(ctx, string(spec.Provider), parallelSearches)
		if err != nil {
			return nil, fault.Error{Retryable: true, Err: err}.Saying(message.New("websearch.noTurn", "service", spec.Provider))
		}
		defer leave()
	}
	return service.Search(ctx, a.web, query)
}

func (a *Account) searchHosted(ctx context.Context, query string) (found []search.Hit, err error) {
	settings := a.Snapshot.Settings
	model := settings.SearchModel()
	address, err := a.Snapshot.Env.Expand(settings.Search.URL)
	if err != nil {
		return nil, err
	}
	model.Provider.BaseURL = cmp.Or(address, model.Provider.BaseURL)
	model.Provider.APIKeyEnv = cmp.Or(settings.Search.APIKeyEnv, model.Provider.APIKeyEnv)
	zone := settings.Zone.String()
	if !strings.Contains(zone, "/") { // "Local" and "UTC" name no place.
		zone = ""
	}
	request := llm.Request{Messages: []llm.Message{
		{Role: llm.System, Text: prompts.Phrase("hostedSearch")},
		{Role: llm.User, Text: query},
	}}
	most := llm.Usage{Input: request.Tokens() + foundTokens, Output: SearchOutput, Searches: 1}
	err = a.call(ctx, model, most, func(p openai.Provider, id string, maxOutput int) (usage llm.Usage, err error) {
		request.Model = id
		request.MaxOutputTokens = maxOutput
		found, usage, err = a.client.Search(ctx, p, request, zone)
		if err == nil && usage.Input == 0 {
			usage.Input = most.Input
		}
		return usage, err
	})
	return found, err
}
