package source

import (
	"context"
	"reflect"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
)

// searchHit is a page that a search of the web found.
type searchHit struct {
	Title   string `expr:"title" json:"title"`
	Link    string `expr:"link" json:"link"`
	Summary string `expr:"summary" json:"summary"`
}

func searchKind() kind {
	return kind{
		required: []string{"query"},
		item:     reflect.TypeFor[searchHit](),
		// A hosted search is a model's turn, which takes longer than a request.
		defaults: manifest.Source{Timeout: manifest.Duration(2 * time.Minute)},
		check: func(spec manifest.Source, complain complaint) {
			if strings.TrimSpace(spec.Query) == "" {
				complain("query", "query is empty: write what to search for")
			}
		},
		read: readSearch,
	}
}

func readSearch(ctx context.Context, r request) (Look, error) {
	if r.Search == nil {
		return Look{}, message.Error("teams.noSearch")
	}
	results, err := r.Search(ctx, r.spec.Query)
	if err != nil {
		return Look{}, err
	}
	hits := make([]searchHit, len(results))
	for i, result := range results {
		hits[i] = searchHit(result)
	}
	return itemsOf(hits, func(hit searchHit) string { return hit.Link })
}
