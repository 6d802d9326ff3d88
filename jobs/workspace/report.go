package workspace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vigil/vigil/jobs/manifest"
)

// report gathers one file's problems.
type report struct {
	*manifest.Doc
	problems []manifest.Problem
}

func (r *report) addf(key, format string, args ...any) {
	r.problems = append(r.problems, r.Problemf(key, format, args...))
}

func (r *report) models(key string, s *Settings, name string) []Model {
	chain, err := s.Chain(name)
	if err != nil {
		r.addf(key, "%v", err)
	}
	return chain
}

// pricedModels also refuses a model whose cost a budget in dollars could not count.
func (r *report) pricedModels(key string, s *Settings, name string, budgets ...manifest.Budget) []Model {
	chain := r.models(key, s, name)
	if !slices.ContainsFunc(budgets, func(b manifest.Budget) bool { return b.DailyUSD != nil }) {
		return chain
	}
	if !r.Has(key) {
		key = "budget.dailyUSD"
	}
	for _, model := range chain {
		if model.Price == nil {
			r.addf(key, "budget.dailyUSD cannot be kept, since %s has no price: give it one under [models.<alias>] in %s, or use dailyTokens", model.ID, SettingsPath)
		}
	}
	return chain
}

func (r *report) tools(key string, s *Settings, tools manifest.ToolList) {
	for _, tool := range tools.Describe() {
		if tool.Server != "" {
			r.server(key, s, tool.Server)
		}
	}
}

func (r *report) server(key string, s *Settings, name string) {
	if _, ok := s.MCP[name]; !ok {
		r.addf(key, "%v", unknown("MCP server", name, slices.Sorted(maps.Keys(s.MCP)), "add [mcp."+name+"] to "+SettingsPath))
	}
}

// unknown says that a name is not among those known, with the likely one or else the hint.
func unknown(what, name string, known []string, hint string) error {
	if meant := manifest.Suggest(name, known); meant != "" {
		return fmt.Errorf("unknown %s %q: did you mean %q?", what, name, meant)
	}
	return fmt.Errorf("unknown %s %q: %s", what, name, hint)
}
