package source

import (
	"context"
	"reflect"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// searchHit is a page that a search of the web found.
type searchHit struct {
	Title   string `expr:"title" json:"title"`
	Link    string `expr:"link" json:"link"`
	Summary string `expr:"summary" json:"summary"`
}

type searchConfig struct {
	Query string `toml:"query" rule:"required" doc:"What to search the web for."`
}

func searchKind() kind {
	return kind{
		name:   "search",
		config: searchConfig{},
		item:   reflect.TypeFor[searchHit](),
		// A hosted search is a model's turn, which takes longer than a request.
		defaults: manifest.Source{Timeout: manifest.Duration(2 * time.Minute)},
	}
}

func (c searchConfig) access() Access {
	return Access{Reads: message.New("power.search", "query", post.Inline(c.Query)), Searches: true, subject: []string{c.Query}}
}

func (c searchConfig) check(complain complaint) {
	if strings.TrimSpace(c.Query) == "" {
		complain("query", "query is empty: write what to search for")
	}
}

func (c searchConfig) read(ctx context.Context, r request) (Look, error) {
	if r.Search == nil {
		return Look{}, message.Error("teams.noSearch")
	}
	results, err := r.Search(ctx, c.Query)
	if err != nil {
		return Look{}, err
	}
	hits := make([]searchHit, len(results))
	for i, result := range results {
		hits[i] = searchHit(result)
	}
	return itemsOf(hits, func(hit searchHit) string { return hit.Link })
}
