package manifest

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const fullSettings = `timezone = "UTC"
owners = ["U012AB3CD"]
allowHosts = ["nas.local"]
providers.local.baseURL = "http://localhost:11434/v1"
models."gpt-4.1" = { id = "local/org/model", price = { input = 0, output = 2.5 } }
models.vectors = { id = "local/bge-m3", price = { input = 0.02 } }
memory.embeddingModel = "vectors"
chat.tools = ["shell", "mcp:github"]
budget.dailyUSD = 2.0
mcp.github.command = ["github-mcp-server", "stdio"]
mcp.remote.url = "https://example.com/${TOKEN}"
git.pull = "1m"
http.listen = ":8080"
`

func mustSettings(t *testing.T, text string) *Settings {
	t.Helper()
	settings, _, problems := DecodeSettings("settings.toml", text)
	if problems != nil {
		t.Fatalf("%s\nhas problems: %v", text, problems)
	}
	return settings
}

func TestDefaultSettings(t *testing.T) {
	want := &Settings{
		Model:     "smart",
		Retention: Duration(720 * time.Hour),
		Providers: map[string]Provider{"openai": {"https://api.openai.com/v1", "OPENAI_API_KEY", Responses, MaxCompletionTokens, nil, 64}},
		Chat:      Chat{ContextTokens: 6000, MaxSteps: 24, MaxOutputTokens: 16000},
		History:   History{Keep: Duration(14 * 24 * time.Hour), MaxMiB: 256},
		Budget:    Budget{DailyTokens: new(500000)},
	}
	if d := diff(want, mustSettings(t, "")); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
	got := mustSettings(t, fullSettings)
	if *got.Budget.DailyTokens != 500000 || got.Chat.ContextTokens != 6000 || got.Providers["openai"] != want.Providers["openai"] {
		t.Errorf("a table's other keys lost their defaults: %+v", got)
	}
}

func TestProviderDefaults(t *testing.T) {
	const official, other = "https://api.openai.com/v1", "https://example.com/v1"
	for _, tc := range []struct {
		name, keys string
		want       Provider
	}{
		{"openai", "api = 'chat'", Provider{official, "OPENAI_API_KEY", ChatCompletions, MaxCompletionTokens, nil, 64}},
		{"openai", "baseURL = '" + official + "/'", Provider{official + "/", "OPENAI_API_KEY", Responses, MaxCompletionTokens, nil, 64}},
		{"openai", "apiKeyEnv = ''", Provider{official, "", Responses, MaxCompletionTokens, nil, 64}},
		{"openai", "baseURL = '" + other + "'", Provider{other, "", Responses, MaxCompletionTokens, nil, 64}},
		{"openai", "baseURL = '" + other + "', apiKeyEnv = 'OPENAI_API_KEY', tokenCap = 'max_tokens'", Provider{other, "OPENAI_API_KEY", Responses, MaxTokens, nil, 64}},
		{"work", "baseURL = '" + official + "'", Provider{official, "", ChatCompletions, MaxCompletionTokens, nil, 64}},
		{"groq", "tokenCap = 'max_tokens'", Provider{"https://api.groq.com/openai/v1", "GROQ_API_KEY", ChatCompletions, MaxTokens, nil, 64}},
		{"groq", "baseURL = 'https://api.groq.com/openai/v1'", Provider{"https://api.groq.com/openai/v1", "", ChatCompletions, MaxTokens, nil, 64}},
		{"groq", "baseURL = '" + other + "'", Provider{other, "", ChatCompletions, MaxTokens, nil, 64}},
		{"local", "baseURL = '" + other + "'", Provider{other, "", ChatCompletions, MaxTokens, nil, 64}},
	} {
		if got := mustSettings(t, "providers."+tc.name+" = { "+tc.keys+" }").Providers[tc.name]; got != tc.want {
			t.Errorf("%s with %s = %+v, want %+v", tc.name, tc.keys, got, tc.want)
		}
	}
}

func TestABuiltInProviderJoinsTheSettingsThatUseIt(t *testing.T) {
	providers := mustSettings(t, "models.a = { id = 'gemini/m', fallbacks = ['ollama/m'] }").Providers
	if len(providers) != 3 || providers["gemini"].APIKeyEnv != "GEMINI_API_KEY" || providers["ollama"].BaseURL == "" {
		t.Errorf("the providers are %+v", providers)
	}
}

func TestProblemsWithModelsAndSearch(t *testing.T) {
	for text, want := range map[string]string{
		"providers.groq.concurrency = 0":                     "more than zero",
		"providers.groq.headers = { 'a b' = 'c' }":           "cannot be sent",
		"models.a = { id = 'a/b', extra.stream = true }":     "cannot set stream",
		"models.a = { id = 'a/b', extra.max_tokens = 9 }":    "set maxOutputTokens",
		"models.a = { id = 'a/b', extra.top_p = nan }":       "finite number",
		"search.provider = 'searxng'":                        "search.url is missing",
		"search.url = 'http://localhost'":                    "search.provider is missing",
		"search = { provider = 'brave', apiKeyEnv = 'b-1' }": "in capitals",
	} {
		if _, _, problems := DecodeSettings("settings.toml", text); !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("%s gives %v, want %q", text, problems, want)
		}
	}
}
