package edit

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

// powers lists what some configuration can run, reach or allow, each in words.
type powers []string

// add notes a power, unless its value is empty.
func (p *powers) add(words, value string) {
	if value != "" {
		*p = append(*p, words+" "+quote(value))
	}
}

func (p *powers) command(run manifest.Argv, cwd string, env map[string]string) {
	if run == nil {
		return
	}
	line := run.String()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		line = name + "=" + env[name] + " " + line
	}
	if cwd != "" {
		line = "cd " + cwd + "; " + line
	}
	p.add("runs the command", line)
}

func (p *powers) address(url string, headers map[string]string) {
	p.add("reaches", url)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if strings.Contains(headers[name], "${") {
			p.add("sends "+quote(headers[name])+" to", url)
		}
	}
}

func jobPowers(job *workspace.Job) []string {
	var p powers
	spec := job.Spec
	p.command(spec.Payload.Run, spec.Payload.Cwd, spec.Payload.Env)
	for _, name := range slices.Sorted(maps.Keys(spec.Sources)) {
		s := spec.Sources[name]
		p.command(s.Run, s.Cwd, s.Env)
		p.address(s.URL, s.Headers)
		if s.Body != "" || strings.EqualFold(s.Method, http.MethodPost) {
			p.add("posts "+quote(s.Body)+" to", s.URL)
		}
		p.add("reads the file", s.Path)
		if s.Host != "" {
			p.add("logs in with "+s.PasswordEnv+" to read the mail of", s.User+" at "+s.Host)
		}
		if s.Server != "" {
			p.add("calls the MCP tool", fmt.Sprint(s.Server, "/", s.Tool, " ", s.Arguments))
		}
	}
	for _, tool := range spec.Payload.Tools {
		p.add("lets the model use, unattended, the tool", tool)
	}
	for _, name := range job.Secrets() {
		p.add("uses the secret", name)
	}
	p.add("works for the owner", spec.Owner)
	p.add("posts to", spec.Delivery.To)
	p.add("pings", strings.Join(spec.Delivery.Mention, " "))
	if spec.Delivery.SharePrivate {
		p = append(p, "may post its owner's conversation and memory to others")
	}
	if spec.Webhook != nil {
		p.add("can be started by anyone who has", spec.Webhook.TokenEnv)
	}
	return p
}

func settingsPowers(s *workspace.Settings) []string {
	var p powers
	for _, user := range s.Owners {
		p.add("full control for the owner", user)
	}
	for _, user := range s.Members {
		p.add("chat for the member", user)
	}
	for _, host := range s.AllowHosts {
		p.add("lets the model fetch from the private host", host)
	}
	for _, tool := range s.Chat.Tools {
		p.add("gives chat the tool", tool)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		if provider := s.Providers[name]; provider.APIKeyEnv == "" {
			p.add("may send prompts to", provider.BaseURL)
		} else {
			p.add("may send prompts and the secret "+provider.APIKeyEnv+" to", provider.BaseURL)
		}
	}
	p.add("chat goes to the model", s.ChatModels[0].ID)
	for _, name := range slices.Sorted(maps.Keys(s.MCP)) {
		p.command(s.MCP[name].Command, "", s.MCP[name].Env)
		p.address(s.MCP[name].URL, s.MCP[name].Headers)
	}
	p.add("listens on", s.HTTP.Listen)
	if s.Git.Push {
		p = append(p, "pushes its commits")
	}
	if s.Git.Pull > 0 {
		p = append(p, "runs whatever is pushed to the upstream branch")
	}
	budget := fmt.Sprintf("a daily budget of %d tokens, with no limit in dollars", *s.Budget.DailyTokens)
	if s.Budget.DailyUSD != nil {
		budget = fmt.Sprintf("a daily budget of %d tokens and $%g", *s.Budget.DailyTokens, *s.Budget.DailyUSD)
	}
	return append(p, budget)
}
