package tool

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/prompts"
)

const searchTimeout = 2 * time.Minute

func (ts *Toolset) search() agent.Tool {
	return agent.NewTool("search", func(ctx context.Context, a struct{ Query string }) (agent.Output, error) {
		if strings.TrimSpace(a.Query) == "" {
			return agent.Output{}, errors.New("query is empty")
		}
		if ts.Search == nil {
			return agent.Output{}, errors.New("not run: nothing can be searched here")
		}
		ctx, cancel := context.WithTimeout(ctx, searchTimeout)
		defer cancel()
		results, err := ts.Search(ctx, a.Query)
		if err != nil {
			return agent.Output{}, err
		}
		var entries []string
		for _, result := range results {
			entries = append(entries, result.Title+"\n"+result.Link+"\n"+result.Summary)
		}
		return ts.Data("results", cmp.Or(agent.Join(entries...), prompts.Phrase("noMatch"))), nil
	})
}
