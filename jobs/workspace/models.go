package workspace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/manifests"
)

// Model is one model at one provider.
type Model struct {
	// ID is "provider/id".
	ID       string
	Provider manifest.Provider
	// Price is nil if it is unknown.
	Price *manifest.Price
	// Thinking applies where a job sets none.
	Thinking manifest.Thinking
	// Extra is a JSON object of more fields for the request, or empty.
	Extra string
}

// shippedAliases serve settings that name no model at all.
func shippedAliases() map[string]manifest.Model {
	text, _ := manifests.Files.ReadFile("settings.toml") // a test holds that it loads
	shipped, _, _ := manifest.DecodeSettings(SettingsPath, string(text))
	return shipped.Models
}

// Chain returns the model that an alias or "provider/id" names, followed by its fallbacks.
func (s *Settings) Chain(name string) ([]Model, error) {
	var chain []Model
	for _, each := range append([]string{name}, s.Models[name].Fallbacks...) {
		model, err := s.model(each)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(chain, func(m Model) bool { return m.ID == model.ID }) {
			chain = append(chain, model)
		}
	}
	return chain, nil
}

func (s *Settings) model(name string) (Model, error) {
	aliases := slices.Sorted(maps.Keys(s.Models))
	spec := s.Models[name]
	model := Model{ID: cmp.Or(spec.ID, name), Price: spec.Price, Thinking: spec.Thinking}
	if len(spec.Extra) > 0 {
		extra, _ := json.Marshal(spec.Extra) // DecodeSettings has checked that it encodes.
		model.Extra = string(extra)
	}
	provider, id, _ := strings.Cut(model.ID, "/")
	if id == "" {
		return model, unknown("model", name, aliases, fmt.Sprintf(`write "provider/id", or add [models.%s] to %s`, name, SettingsPath))
	}
	providers := manifest.BuiltInProviders()
	maps.Copy(providers, s.Providers)
	var known bool
	model.Provider, known = providers[provider]
	if !known {
		return model, unknown("provider", provider, slices.Sorted(maps.Keys(providers)), fmt.Sprintf("add [providers.%s] to %s", provider, SettingsPath))
	}
	for _, alias := range aliases {
		if s.Models[alias].ID == model.ID {
			model.Price = cmp.Or(model.Price, s.Models[alias].Price)
		}
	}
	return model, nil
}

// SearchModel returns the model that makes OpenAI's hosted search: the cheapest
// of that provider's among the aliases, or else the shipped cheap one.
func (s *Settings) SearchModel() Model {
	shipped := shippedAliases()["cheap"]
	best := Model{ID: shipped.ID, Provider: s.Providers["openai"], Price: shipped.Price}
	found := false
	for _, alias := range slices.Sorted(maps.Keys(s.Models)) {
		model, _ := s.model(alias) // Every alias resolved when the settings were compiled.
		if !strings.HasPrefix(model.ID, "openai/") || model.Price == nil || model.Price.Output == 0 {
			continue // It is another's, has no price to compare, or makes embeddings.
		}
		if !found || model.Price.Input < best.Price.Input {
			best = model
			found = true
		}
	}
	return best
}

// SearchIsHosted reports whether a search is a call of SearchModel, which the budgets count.
func (s *Settings) SearchIsHosted() bool {
	return s.Search.Provider == "" || s.Search.Provider == manifest.SearchOpenAI
}

// Cheaper returns the alias of the cheapest model, or "" unless that is cheaper than the job's.
// Where prices do not tell, an alias named cheap is taken at its word.
func (s *Settings) Cheaper(job *Job) string {
	if len(job.Models) == 0 {
		return ""
	}
	best, lowest := "", job.Models[0].Price
	for _, alias := range slices.Sorted(maps.Keys(s.Models)) {
		m := s.Models[alias]
		if m.Price != nil && m.Price.Output > 0 && lowest != nil && m.Price.Input < lowest.Input {
			best, lowest = alias, m.Price
		}
	}
	cheap, defined := s.Models["cheap"]
	if best == "" && defined && cheap.ID != job.Models[0].ID && (cheap.Price == nil || lowest == nil) {
		return "cheap"
	}
	return best
}

// AnsweringModels returns those that write chat's answers and summaries, and the posts of the jobs that are on. One may come twice.
func (s *Snapshot) AnsweringModels() []Model {
	models := slices.Concat(s.Settings.ChatModels, s.Settings.SummaryModels)
	for _, job := range s.Jobs {
		if job.Spec.Enabled {
			models = append(models, job.Models...)
		}
	}
	return models
}

// HelperModels returns those for embeddings and transcripts, which cannot be asked a question.
func (s *Settings) HelperModels() (models []Model) {
	for _, model := range []*Model{s.EmbeddingModel, s.TranscriptionModel} {
		if model != nil {
			models = append(models, *model)
		}
	}
	return models
}
