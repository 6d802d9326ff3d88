package workspace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/post"
)

const aliases = `
providers.local.baseURL = "http://localhost/v1"
models.smart = { id = "openai/big", price = { input = 2, output = 8 }, fallbacks = ["cheap", "smart", "openai/small"] }
models.cheap = { id = "openai/small", price = { input = 1, output = 4 }, fallbacks = ["local/org/llama"] }
models.twin.id = "openai/big"
`

// describe gives each model's id, its key's variable and its price of input.
func describe(models ...Model) string {
	var parts []string
	for _, m := range models {
		part := strings.TrimSpace(m.ID + " " + m.Provider.APIKeyEnv)
		if m.Price != nil {
			part += fmt.Sprint(" $", m.Price.Input)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func TestSettingsProblems(t *testing.T) {
	const unpriced = "budget.dailyUSD cannot be kept, since %s has no price: give it one under [models.<alias>] in manifests/settings.toml, or use dailyTokens"
	for text, want := range map[string]string{
		`model = "smrat"`:                  `6: unknown model "smrat": did you mean "smart"?`,
		`chat.summaryModel = "tiny"`:       `6: unknown model "tiny": write "provider/id", or add [models.tiny] to manifests/settings.toml`,
		`memory.embeddingModel = "acme/e"`: `6: unknown provider "acme": add [providers.acme] to manifests/settings.toml`,
		`models.twin.fallbacks = ["chep"]`: `6: unknown model "chep": did you mean "cheap"?`,
		`chat.tools = ["mcp:jira"]`:        `6: unknown MCP server "jira": add [mcp.jira] to manifests/settings.toml`,

		"models.x.id = 'locl/x'\nmodels.twin.fallbacks = ['x']":   `6: unknown provider "locl": did you mean "local"?`,
		"budget.dailyUSD = 1\nmodel = 'cheap'":                    "7: " + fmt.Sprintf(unpriced, "local/org/llama"),
		"budget.dailyUSD = 1\nchat.summaryModel = 'local/x'":      "7: " + fmt.Sprintf(unpriced, "local/x"),
		"budget.dailyUSD = 1\nmemory.embeddingModel = 'openai/e'": "7: " + fmt.Sprintf(unpriced, "openai/e"),
	} {
		hasProblems(t, texts{SettingsPath: aliases + text}.compile(), SettingsPath+":"+want)
	}
}

func TestModels(t *testing.T) {
	for name, want := range map[string]string{
		"":             "openai/big OPENAI_API_KEY $2, openai/small OPENAI_API_KEY $1",
		"cheap":        "openai/small OPENAI_API_KEY $1, local/org/llama",
		"twin":         "openai/big OPENAI_API_KEY $2",
		"openai/small": "openai/small OPENAI_API_KEY $1",
		"local/other":  "local/other",
	} {
		s := hasProblems(t, texts{SettingsPath: aliases, aPath: ask + "model = '" + name + "'", bPath: say}.compile())
		equal(t, "the models of "+name, describe(jobOf(t, s, "a").Models...), want)
		equal(t, "the models of a job that calls none", describe(jobOf(t, s, "b").Models...), "")
		equal(t, "the summary's models", describe(s.Settings.SummaryModels...), describe(s.Settings.ChatModels...))
	}
	s := texts{SettingsPath: aliases + "model = 'twin'\nchat.summaryModel = 'local/s'\nmemory.embeddingModel = 'local/e'"}.compile().Settings
	equal(t, "models", describe(s.ChatModels[0], s.SummaryModels[0], *s.EmbeddingModel), "openai/big OPENAI_API_KEY $2, local/s, local/e")
}

func TestDollarsNeedPrices(t *testing.T) {
	const dollars, unpriced = "budget.dailyUSD = 1\n", "budget.dailyUSD cannot be kept, since local/org/llama has no price…"
	for _, c := range []struct{ settings, job, want string }{
		{dollars, ask + "model = 'cheap'", "manifests/a.toml:2: " + unpriced},
		{"", ask + dollars + "model = 'cheap'", "manifests/a.toml:3: " + unpriced},
		{"model = 'cheap'", ask + dollars, "manifests/a.toml:2: " + unpriced},
		{dollars, ask, ""},
		{dollars, ask + "model = 'cheap'\nenabled = false", ""},
		{"model = 'cheap'", say + dollars, ""},
	} {
		hasProblems(t, texts{SettingsPath: aliases + c.settings, aPath: c.job}.compile(), c.want)
	}
}

func TestShippedAliasesServeSettingsThatNameNoModel(t *testing.T) {
	hasProblems(t, texts{aPath: ask + "model = 'cheap'"}.compile())
	hasProblems(t, texts{SettingsPath: "model = 'openai/x'", aPath: ask + "model = 'cheap'"}.compile(), `manifests/a.toml:2: unknown model "cheap"…`)
}

func TestWhoIsLetIn(t *testing.T) {
	s := texts{SettingsPath: twoOwners + "members = ['U3']"}.compile().Settings
	for user, want := range map[string][]bool{"U2": {true, true}, "U3": {false, true}, "U4": {false, false}, post.Owner: {false, false}, "": {false, false}} {
		equal(t, user+" is an owner, and is admitted", []bool{s.IsOwner(user), s.Admits(user)}, want)
	}
	equal(t, "the console owns a workspace with no owners", texts{}.compile().Settings.IsOwner(post.Owner), true)
}

func TestTheKeysOfSearchAndOfProvidersInUseAreSecrets(t *testing.T) {
	s := hasProblems(t, texts{
		SettingsPath: "search.provider = 'brave'\nproviders.groq.headers.X-Team = '${TEAM}'",
		aPath:        ask + "model = 'gemini/m'",
	}.compile())
	keys, named := s.Settings.providerSecrets(s.Jobs)
	slices.Sort(keys)
	equal(t, "keys", keys, []string{"BRAVE_API_KEY", "GEMINI_API_KEY", "GROQ_API_KEY", "OPENAI_API_KEY"})
	equal(t, "named", named, []string{"TEAM"})
}
