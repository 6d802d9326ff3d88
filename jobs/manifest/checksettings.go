package manifest

import (
	"encoding/json"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// DecodeSettings reads the settings, fills in their defaults and checks them.
// Empty text gives the defaults. Names of models are not resolved.
//
// The Settings are nil when there are problems. The Doc never is.
func DecodeSettings(path, text string) (*Settings, *Doc, []Problem) {
	settings := &Settings{
		Model:     "smart",
		Retention: Duration(30 * day),
		Providers: map[string]Provider{},
		Chat:      Chat{ContextTokens: 6000, MaxOutputTokens: 16_000, MaxSteps: 24},
		History:   History{Keep: Duration(14 * day), MaxMiB: 256},
		Budget:    Budget{DailyTokens: new(500_000)},
	}
	doc, problems := Decode(path, text, settings)
	if len(problems) > 0 {
		return nil, doc, problems
	}
	settings.fillProviders(doc)
	settings.Search.fillDefaults(doc)
	r := report{Doc: doc}
	r.settings(settings)
	if len(r.problems) > 0 {
		return nil, doc, r.sorted()
	}
	return settings, doc, nil
}

// hostAndPort matches a name or an IP address, with or without a port.
var hostAndPort = regexp.MustCompile(`^[\w.:%\[\]-]+$`)

func (r *report) settings(s *Settings) {
	for i, id := range s.Owners {
		r.userID(entry("owners", i), id)
	}
	for i, id := range s.Members {
		r.userID(entry("members", i), id)
	}
	for i, host := range s.AllowHosts {
		if !hostAndPort.MatchString(host) {
			r.addf(entry("allowHosts", i), `allowHosts takes hosts, not URLs, patterns or ranges: write each by itself, like "nas.local" or "192.168.1.5:8080"`)
		}
	}
	for name, provider := range s.Providers {
		r.provider(name, provider)
	}
	for name, model := range s.Models {
		r.model(name, model, s.Memory.EmbeddingModel)
	}
	for name, server := range s.MCP {
		r.mcpServer(name, server)
	}
	r.search(s.Search)
	for name := range s.Env {
		if !variableUse.MatchString("${" + name + "}") {
			r.addf(join("env", name), "env: %q cannot be a variable's name: write letters, digits and _, with no digit first", name)
		} else if strings.HasPrefix(name, "VIGIL_") || strings.HasPrefix(name, "SLACK_") {
			r.addf(join("env", name), "env: %s steers Vigil itself, so the settings may not set it: put it in .env", name)
		}
	}
	for name, id := range s.People {
		r.userID(join("people", name), id)
	}
	r.tools("chat.tools", s.Chat.Tools, ToolNames(func(t Tool) bool { return t.Optional }))
	if r.Has("git.pull") && s.Git.Pull.Std() < time.Second {
		r.addf("git.pull", `git.pull is too short: the least is "1s", and without it nothing is pulled`)
	}
	if s.HTTP.Listen != "" && !isListenAddress(s.HTTP.Listen) {
		r.addf("http.listen", `http.listen: %q is not a host and port: write it like "127.0.0.1:8080"`, s.HTTP.Listen)
	}
	if s.HTTP.MetricsTokenEnv != "" {
		r.variable("http.metricsTokenEnv", s.HTTP.MetricsTokenEnv)
	}
}

func isListenAddress(address string) bool {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return err == nil
}

// name checks a name that will stand before, or in place of, a slash, and
// returns its key.
func (r *report) name(table, name string) string {
	key := join(table, name)
	if name == "" || strings.ContainsAny(name, "/ \t\n") {
		r.addf(key, "%s: %q cannot be a name: write one word, with no slash", table, name)
	}
	return key
}

func (r *report) provider(name string, p Provider) {
	key := r.name("providers", name)
	r.url(key+".baseURL", p.BaseURL)
	if p.APIKeyEnv != "" {
		r.variable(key+".apiKeyEnv", p.APIKeyEnv)
	}
	if p.Headers == nil {
		return
	}
	for header, value := range *p.Headers {
		if !httpguts.ValidHeaderFieldName(header) || !httpguts.ValidHeaderFieldValue(value) {
			r.addf(join(key+".headers", header), "%s.headers: %q cannot be sent: a name takes letters, digits and hyphens, and a value is one line", key, header)
		}
	}
}

func (r *report) search(s Search) {
	switch {
	case s.Provider == "" && s != Search{}:
		r.addf("search", `search.provider is missing: add provider = "searxng", or "brave", "tavily" or "openai"`)
	case s.Provider == SearchSearXNG && s.URL == "":
		r.addf("search", `search.url is missing: add the address of the SearXNG server, like url = "http://127.0.0.1:8888"`)
	case s.URL != "":
		r.url("search.url", withoutVariables(s.URL))
	}
	if s.APIKeyEnv != "" {
		r.variable("search.apiKeyEnv", s.APIKeyEnv)
	}
}

func (r *report) model(name string, m Model, embeddingModel string) {
	key := r.name("models", name)
	if provider, id, _ := strings.Cut(m.ID, "/"); provider == "" || id == "" {
		r.addf(key+".id", `%s.id: %q needs the provider's name, a slash, then the model's id`, key, m.ID)
	}
	embeds := embeddingModel == name || embeddingModel == m.ID || strings.Contains(m.ID, "embed")
	if m.Price != nil && !embeds && !r.Has(key+".price.output") {
		r.addf(key+".price", "%s.price.output is missing: add it, or replies would count as free", key)
	}
	r.extra(key+".extra", m.Extra)
}

// extra refuses the fields on which the budgets and the reading of a reply depend.
func (r *report) extra(key string, fields map[string]any) {
	for name, value := range fields {
		switch name {
		case "model", "messages", "input", "tools", "stream", "background":
			r.addf(join(key, name), "%s cannot set %s, which Vigil sets itself: remove it", key, name)
		case "max_tokens", "max_completion_tokens", "max_output_tokens":
			r.addf(join(key, name), "%s cannot set %s: set maxOutputTokens in the job, or under [chat]", key, name)
		}
		if _, err := json.Marshal(value); err != nil {
			r.addf(join(key, name), "%s cannot be sent as JSON: write a finite number", join(key, name))
		}
	}
}

func (r *report) mcpServer(name string, s MCPServer) {
	key := r.name("mcp", name)
	local := s.Command != nil
	switch {
	case local == r.Has(key+".url"):
		r.addf(key, `%s takes either command = ["program", "argument"] or url = "https://…"`, key)
	case local && len(s.Headers) > 0:
		r.addf(key+".headers", "%s.headers goes only with url: a command takes env", key)
	case !local && len(s.Env) > 0:
		r.addf(key+".env", "%s.env goes only with command: a url takes headers", key)
	case !local:
		r.url(key+".url", withoutVariables(s.URL))
	}
}
