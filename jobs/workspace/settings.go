package workspace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/schedule"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/manifests"
)

// Settings are the settings with their names resolved.
type Settings struct {
	manifest.Settings
	Zone *time.Location
	// ChatModels and SummaryModels are a model followed by its fallbacks. EmbeddingModel is nil if there is none.
	ChatModels, SummaryModels []Model
	EmbeddingModel            *Model
	// TranscriptionModel is nil if the settings name none.
	TranscriptionModel *Model

	text string
}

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

// FirstOwner is whose a job is by default. While there are no owners it is post.Owner, whom the console plays.
func (s *Settings) FirstOwner() string {
	if len(s.Owners) == 0 {
		return post.Owner
	}
	return s.Owners[0]
}

// IsOwner reports whether the user is an owner.
func (s *Settings) IsOwner(user string) bool {
	return user == s.FirstOwner() || slices.Contains(s.Owners, user)
}

// Admits reports whether the user is an owner or a member.
func (s *Settings) Admits(user string) bool {
	return s.IsOwner(user) || slices.Contains(s.Members, user)
}

func compileSettings(file File) (*Settings, []manifest.Problem) {
	if file.Unreadable != "" {
		return nil, []manifest.Problem{{Path: SettingsPath, Message: file.Unreadable}}
	}
	spec, doc, problems := manifest.DecodeSettings(SettingsPath, file.Text)
	if problems != nil {
		return nil, problems
	}
	s := &Settings{Settings: *spec, Zone: spec.Timezone.Or(time.Local), text: file.Text}
	if !doc.Has("model") && !doc.Has("models") {
		s.Models = shippedAliases()
	}
	r := &report{Doc: doc}
	for _, alias := range slices.Sorted(maps.Keys(s.Models)) {
		key := "models." + alias
		r.models(key+".id", s, s.Models[alias].ID)
		for _, fallback := range s.Models[alias].Fallbacks {
			if _, isAlias := s.Models[fallback]; !isAlias {
				r.models(key+".fallbacks", s, fallback)
			}
		}
	}
	if r.problems != nil {
		return nil, r.problems
	}
	s.ChatModels = r.pricedModels("model", s, s.Model, s.Budget)
	s.SummaryModels = s.ChatModels
	if s.Chat.SummaryModel != "" {
		s.SummaryModels = r.pricedModels("chat.summaryModel", s, s.Chat.SummaryModel, s.Budget)
	}
	if s.Memory.EmbeddingModel != "" {
		if chain := r.pricedModels("memory.embeddingModel", s, s.Memory.EmbeddingModel, s.Budget); chain != nil {
			s.EmbeddingModel = &chain[0]
		}
	}
	if name := s.Chat.TranscriptionModel; name != "" {
		if chain := r.models("chat.transcriptionModel", s, name); chain != nil {
			s.TranscriptionModel = &chain[0]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Days)) {
		if err := s.days(name).Check(); err != nil {
			r.addf("days."+name, "%v", err)
		}
	}
	r.tools("chat.tools", s, s.Chat.Tools)
	if r.problems != nil {
		return nil, r.problems
	}
	return s, nil
}

// days returns the table of this name.
func (s *Settings) days(name string) schedule.Days {
	table, days := s.Days[name], schedule.Days{Name: name}
	if table.Weekdays != nil {
		days.Weekdays = []time.Weekday{}
	}
	for _, weekday := range table.Weekdays {
		days.Weekdays = append(days.Weekdays, weekday.Std())
	}
	for _, date := range table.Closed {
		days.Closed = append(days.Closed, schedule.DateOf(date.Time))
	}
	for _, date := range table.Open {
		days.Open = append(days.Open, schedule.DateOf(date.Time))
	}
	return days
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

// searchNeeds returns the variables that a search needs.
func (s *Settings) searchNeeds() []string {
	var provider manifest.Provider
	if s.SearchIsHosted() {
		provider = s.Providers["openai"]
	}
	provider.APIKeyEnv = cmp.Or(s.Search.APIKeyEnv, provider.APIKeyEnv)
	return append(providerNeeds(provider), secret.References(s.Search.URL)...)
}

// providerNeeds returns the variable of a provider's key, and those that its headers name.
func providerNeeds(provider manifest.Provider) (names []string) {
	if provider.APIKeyEnv != "" {
		names = append(names, provider.APIKeyEnv)
	}
	if provider.Headers != nil {
		names = append(names, secret.References(slices.Collect(maps.Values(*provider.Headers))...)...)
	}
	return names
}

// providerSecrets returns the variables that reach the search service and the providers in use: their
// keys, and those that headers and addresses name. A job may use a provider that the settings do not hold.
func (s *Settings) providerSecrets(jobs []*Job) (keys, named []string) {
	providers := map[manifest.Provider]bool{}
	for _, provider := range s.Providers {
		providers[provider] = true
	}
	for _, job := range jobs {
		for _, model := range job.Models {
			providers[model.Provider] = true
		}
	}
	keys = []string{s.Search.APIKeyEnv}
	named = secret.References(s.Search.URL)
	for provider := range providers {
		keys = append(keys, provider.APIKeyEnv)
		if provider.Headers != nil {
			named = append(named, secret.References(slices.Collect(maps.Values(*provider.Headers))...)...)
		}
	}
	return keys, named
}

// unknown says that a name is not among those known, with the likely one or else the hint.
func unknown(what, name string, known []string, hint string) error {
	if meant := manifest.Suggest(name, known); meant != "" {
		return fmt.Errorf("unknown %s %q: did you mean %q?", what, name, meant)
	}
	return fmt.Errorf("unknown %s %q: %s", what, name, hint)
}
