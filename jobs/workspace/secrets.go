package workspace

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
)

// This file says which variables the settings and the jobs name, and which of them they need.

// Secrets returns the variables that the settings and the manifests name, sorted.
func (s *Snapshot) Secrets() []string {
	keys, named := s.secrets()
	names := slices.Concat(keys, named)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// secrets returns the keys of the providers and the search service, and the other variables that are named.
func (s *Snapshot) secrets() (keys, named []string) {
	keys, named = s.Settings.providerSecrets(s.Jobs)
	if name := s.Settings.HTTP.MetricsTokenEnv; name != "" {
		named = append(named, name)
	}
	for _, server := range s.Settings.MCP {
		named = append(named, serverSecrets(server)...)
	}
	for _, job := range s.Jobs {
		named = append(named, job.Secrets()...)
	}
	slices.Sort(named)
	return keys, slices.Compact(named)
}

// MissingSecrets returns the variables that chat and the jobs that are on need, and that are not set.
func (s *Snapshot) MissingSecrets() []string {
	names := providerNeeds(s.Settings.ChatModels[0].Provider)
	for _, job := range s.Jobs {
		if job.Spec.Enabled {
			names = append(names, job.Needs(s.Settings)...)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return s.Env.Get(name) != "" })
}

// Secrets returns the variables that the job's own keys need, sorted.
func (j *Job) Secrets() []string {
	names := append(secret.References(j.Spec.Delivery.To), j.Command().Variables()...)
	for _, s := range j.Sources {
		names = append(names, s.Secrets...)
	}
	if j.Spec.Webhook != nil {
		names = append(names, j.Spec.Webhook.TokenEnv)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// LeaderSecrets returns Secrets, less those that only the job's workers need.
func (j *Job) LeaderSecrets() []string {
	onLeader := *j
	onLeader.Sources = slices.DeleteFunc(slices.Clone(j.Sources), j.OnWorker)
	if j.Spec.RunsOn != "" {
		onLeader.Spec.Payload.Env = nil
	}
	return onLeader.Secrets()
}

// Needs returns LeaderSecrets, and the variables that the job's model, searches and MCP servers need.
func (j *Job) Needs(s *Settings) []string {
	names := j.LeaderSecrets()
	if len(j.Models) > 0 {
		names = append(names, providerNeeds(j.Models[0].Provider)...)
	}
	if j.Searches() > 0 || j.Spec.Payload.Tools.Has(manifest.SearchWeb) {
		names = append(names, s.searchNeeds()...)
	}
	for name, server := range s.MCP {
		listed := func(tool manifest.Tool) bool { return tool.Server == name }
		read := func(s *source.Source) bool { return s.Server == name }
		if j.Spec.Payload.Tools.Any(listed) || slices.ContainsFunc(j.Sources, read) {
			names = append(names, serverSecrets(server)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func serverSecrets(s manifest.MCPServer) []string {
	return secret.References(slices.Concat(slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)), []string{s.URL})...)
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
