package manifest

import (
	"cmp"
	"net/url"
	"strings"
)

const (
	openAI             = "openai"
	openAIHost         = "api.openai.com"
	defaultConcurrency = 64
)

// BuiltInProviders returns the providers that the settings need not define, by name.
func BuiltInProviders() map[string]Provider {
	providers := map[string]Provider{
		openAI:       {BaseURL: "https://" + openAIHost + "/v1", APIKeyEnv: "OPENAI_API_KEY"},
		"anthropic":  {BaseURL: "https://api.anthropic.com/v1", APIKeyEnv: "ANTHROPIC_API_KEY"},
		"gemini":     {BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", APIKeyEnv: "GEMINI_API_KEY"},
		"openrouter": {BaseURL: "https://openrouter.ai/api/v1", APIKeyEnv: "OPENROUTER_API_KEY"},
		"deepseek":   {BaseURL: "https://api.deepseek.com", APIKeyEnv: "DEEPSEEK_API_KEY"},
		"moonshot":   {BaseURL: "https://api.moonshot.ai/v1", APIKeyEnv: "MOONSHOT_API_KEY"},
		"groq":       {BaseURL: "https://api.groq.com/openai/v1", APIKeyEnv: "GROQ_API_KEY"},
		"mistral":    {BaseURL: "https://api.mistral.ai/v1", APIKeyEnv: "MISTRAL_API_KEY"},
		"ollama":     {BaseURL: "http://localhost:11434/v1"},
	}
	for name, p := range providers {
		providers[name] = p.withDefaults(name)
	}
	return providers
}

// fillProviders adds openai and the built-in providers that the settings use, and fills
// in every provider's defaults. The others stay out, so that commands still inherit their keys.
//
// A built-in provider's key goes to an address of the file's only when the file says so.
func (s *Settings) fillProviders(doc *Doc) {
	for name, builtIn := range BuiltInProviders() {
		p, defined := s.Providers[name]
		if !defined && name != openAI && !s.uses(name) {
			continue
		}
		usualAddress := p.BaseURL == "" || name == openAI && strings.TrimSuffix(p.BaseURL, "/") == builtIn.BaseURL
		if usualAddress && !doc.Has("providers."+name+".apiKeyEnv") {
			p.APIKeyEnv = builtIn.APIKeyEnv
		}
		p.BaseURL = cmp.Or(p.BaseURL, builtIn.BaseURL)
		s.Providers[name] = p
	}
	for name, p := range s.Providers {
		s.Providers[name] = p.withDefaults(name)
	}
}

// uses reports whether the settings name a model of this provider.
func (s *Settings) uses(provider string) bool {
	models := []string{s.Model, s.Chat.SummaryModel, s.Memory.EmbeddingModel}
	for _, alias := range s.Models {
		models = append(models, alias.ID)
		models = append(models, alias.Fallbacks...)
	}
	for _, model := range models {
		if strings.HasPrefix(model, provider+"/") {
			return true
		}
	}
	return false
}

func (p Provider) withDefaults(name string) Provider {
	if name == openAI {
		p.API = cmp.Or(p.API, Responses)
	}
	address, err := url.Parse(p.BaseURL)
	if name == openAI || err == nil && address.Hostname() == openAIHost {
		p.TokenCap = cmp.Or(p.TokenCap, MaxCompletionTokens)
	}
	p.TokenCap = cmp.Or(p.TokenCap, MaxTokens)
	p.API = cmp.Or(p.API, ChatCompletions)
	p.Concurrency = cmp.Or(p.Concurrency, defaultConcurrency)
	return p
}

// fillDefaults leaves openai's address and key empty, since they are those of [providers.openai].
func (s *Search) fillDefaults(doc *Doc) {
	usual := map[SearchProvider]Search{
		SearchBrave:  {URL: "https://api.search.brave.com", APIKeyEnv: "BRAVE_API_KEY"},
		SearchTavily: {URL: "https://api.tavily.com", APIKeyEnv: "TAVILY_API_KEY"},
	}[s.Provider]
	s.URL = cmp.Or(s.URL, usual.URL)
	if !doc.Has("search.apiKeyEnv") {
		s.APIKeyEnv = usual.APIKeyEnv
	}
}
