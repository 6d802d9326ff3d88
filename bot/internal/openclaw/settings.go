package openclaw

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

var (
	// keyReference matches a key that is given as a variable's name.
	keyReference = regexp.MustCompile(`^\$\{([A-Z_][A-Z0-9_]*)\}$|^([A-Z][A-Z0-9_]*_(?:KEY|TOKEN))$`)
	// standInKey matches what is written for a local server, which asks for no key.
	standInKey = regexp.MustCompile(`(?i)^(|none|empty|dummy|n/?a|no-?key|not-(needed|required)|lm-?studio|ollama|(\w+-)?local)$`)
	variables  = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)
	keyUse     = regexp.MustCompile(variables.String() + `|(?m)^apiKeyEnv = "(\w+)"`)
	// passedOn matches a variable that a command reads, or hands to a container. PATH, HOME and the like have no underscore.
	passedOn   = regexp.MustCompile(`\$([A-Z]\w*_\w+)|(?:-e|--env) ([A-Z]\w*)(?: |$)`)
	authScheme = regexp.MustCompile(`^(Bearer|Basic|Token) `)
)

// convertSettings adds the providers, models, MCP servers and search that the settings lack.
func (im *importer) convertSettings() {
	if _, exists := im.settings.Providers["google"]; !exists {
		im.renamed["google"] = "gemini"
	}
	providers := im.from.config.child("models").child("providers")
	for _, name := range providers.keys() {
		im.convertProvider(name, providers.child(name))
	}
	im.convertModels(providers)
	// Older versions used MCP servers through mcporter, whose file may be absent.
	mcporter, _ := parse(resolve(im.from.workspace(im.from.defaultAgent), "config/mcporter.json"))
	for _, servers := range []object{im.from.config.child("mcp").child("servers"), im.from.config.child("mcpServers"), peek(mcporter.value).child("mcpServers")} {
		for _, name := range servers.keys() {
			if !slices.Contains(im.servers(), name) && servers.child(name).flag("enabled", true) {
				im.convertServer(name, servers.child(name))
			}
		}
	}
	im.convertSearch()
}

// addSetting appends a table to the settings if they still load with it, and names the keys that it uses.
func (im *importer) addSetting(name string, keys table) {
	text := im.settingsText
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	text += keys.under(name)
	files := workspace.FilesOf(map[string]string{workspace.SettingsPath: text})
	after := workspace.Compile(workspace.Origin{Files: files}, workspace.Past{})
	if len(after.Problems) > 0 {
		im.remark("[%s] was not added, since the settings would not load with it: %s.", name, after.Problems[0].Message)
		return
	}
	im.settings, im.settingsText = after.Settings, text
	im.report.Settings = append(im.report.Settings, im.secrets.redact(name))
	for _, key := range namesIn(keyUse, strings.Join(keys, "\n")) {
		im.wantKey(key)
	}
}

func (im *importer) isUnset(name string) bool { return name != "" && im.before.Env.Get(name) == "" }

// wantKey names a variable in the report, and returns true, if it is not set.
func (im *importer) wantKey(name string) bool {
	unset := im.isUnset(name)
	if unset && !slices.Contains(im.report.Keys, name) {
		im.report.Keys = append(im.report.Keys, name)
	}
	return unset
}

func (im *importer) convertProvider(name string, from object) {
	written := from.word("baseUrl", "baseURL")
	address, api := strings.TrimSuffix(written, "/"), from.term("api")
	if api == "ollama" {
		address, api = strings.TrimSuffix(address, "/v1")+"/v1", ""
	}
	here := cmp.Or(im.renamed[name], name)
	known, exists := im.settings.Providers[here]
	builtIn, isBuiltIn := manifest.BuiltInProviders()[here]
	if isBuiltIn && (!exists || known.BaseURL == builtIn.BaseURL) {
		if written == "" || hostOf(address) == hostOf(builtIn.BaseURL) {
			im.wantKey(builtIn.APIKeyEnv)
			return
		}
		// A built-in provider keeps its address, since chat may use it.
		here += "-openclaw"
		im.renamed[name] = here
		_, exists = im.settings.Providers[here]
	}
	protocol, spoken := map[string]manifest.API{"": manifest.ChatCompletions, "openai-completions": manifest.ChatCompletions, "openai-responses": manifest.Responses}[api]
	switch {
	case exists:
	case !spoken, im.secrets.inAddress(address):
		im.remark("The provider %s was not added, since it speaks no OpenAI API or its address may hold a key. Add it by hand if you can.", name)
	default:
		var keys table
		keys.text("baseURL", address)
		keys.text("apiKeyEnv", keyVariable(here, from, hostOf(address)))
		keys.text("api", string(protocol))
		im.convertHeaders(&keys, here, from.child("headers"))
		im.addSetting("providers."+tomlKey(here), keys)
	}
}

// keyVariable returns the variable that is to hold a provider's key, or "" if it needs none.
func keyVariable(provider string, from object, host string) string {
	written := from.word("apiKey")
	if reference := from.child("apiKey"); reference.present() {
		written = "${" + reference.word("id") + "}" // Only a variable's name will match below.
	}
	if names := namesIn(keyReference, written); names != nil {
		return names[0]
	}
	host = (&url.URL{Host: host}).Hostname()
	local := !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || net.ParseIP(host).IsPrivate() || net.ParseIP(host).IsLoopback()
	if local && standInKey.MatchString(written) {
		return ""
	}
	return variableFor(provider + " api key")
}

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.Replace(parsed.Host, "127.0.0.1", "localhost", 1)
}

// convertModels adds an alias for each model that had one, or whose price is known.
func (im *importer) convertModels(providers object) {
	aliases, prices := map[string]string{}, map[string]string{}
	for _, provider := range providers.keys() {
		models, _ := providers.child(provider).values["models"].([]any)
		for _, model := range models {
			id := peek(model).word("id")
			if price := priceOf(peek(model).child("cost")); price != "" {
				aliases[provider+"/"+id], prices[provider+"/"+id] = slug(id), price
			}
		}
	}
	named := im.from.defaults().child("models")
	for _, id := range named.keys() {
		if alias := named.child(id).word("alias"); alias != "" {
			aliases[id] = slug(alias)
		}
	}
	for _, written := range slices.Sorted(maps.Keys(aliases)) {
		id := im.modelHere(written)
		_, err := im.settings.Chain(id)
		has := slices.ContainsFunc(slices.Collect(maps.Values(im.settings.Models)), func(m manifest.Model) bool { return m.ID == id })
		if err != nil || has || im.secrets.within(id) {
			continue
		}
		keys := table{"id = " + quote(id)}
		if prices[written] != "" {
			keys.set("price", prices[written])
		}
		alias := numbered(aliases[written], func(name string) bool { return im.settings.Models[name].ID == "" })
		im.addSetting("models."+tomlKey(alias), keys)
	}
}

// modelHere returns OpenClaw's "provider/id" with the provider's name here.
func (im *importer) modelHere(id string) string {
	if provider, rest, found := strings.Cut(id, "/"); found {
		return cmp.Or(im.renamed[provider], provider) + "/" + rest
	}
	return id
}

// priceOf writes a model's cost as a price, or returns "". A cost of zero is what people write when they do not know.
func priceOf(cost object) string {
	switch input, output, cached := cost.number("input"), cost.number("output"), cost.number("cacheRead"); {
	case input <= 0 || output <= 0:
		return ""
	case cached > 0:
		return fmt.Sprintf("{ input = %v, cachedInput = %v, output = %v }", input, cached, output)
	default:
		return fmt.Sprintf("{ input = %v, output = %v }", input, output)
	}
}

func (im *importer) convertServer(name string, from object) {
	var keys table
	if address := from.word("url", "baseUrl"); address != "" {
		if im.secrets.inAddress(address) {
			address = "${" + variableFor(name+" mcp url") + "}"
		}
		keys.text("url", address)
		im.convertHeaders(&keys, name, from.child("headers"))
	} else {
		im.convertServerCommand(&keys, name, from)
	}
	im.addSetting("mcp."+tomlKey(name), keys)
}

// convertServerCommand goes through the shell only for a server that has a folder of its own, or a secret among its arguments.
func (im *importer) convertServerCommand(keys *table, name string, from object) {
	argv := append([]string{from.word("command")}, from.list("args")...)
	if !from.has("args") && firstFile(argv[0]) == "" {
		argv = strings.Fields(argv[0])
	}
	env := map[string]any{}
	words, home := make([]string, len(argv)), im.from.defaultAgent
	for i, safe := range im.secrets.redactArguments(argv) {
		argv[i] = im.from.relocate(safe, home)
		words[i] = manifest.Argv{argv[i]}.String()
		variable := fmt.Sprintf("%s_%d", variableFor(name+" mcp argument"), i)
		if strings.Contains(safe, hidden) {
			safe = "${" + variable + "}"
			im.remark("%s is for the whole of argument %d of the MCP server %s, which held a secret.", variable, i, name)
		}
		if variables.MatchString(safe) {
			env[variable], words[i] = safe, `"$`+variable+`"`
		}
	}
	if cwd := im.from.relocate(from.word("cwd", "workingDirectory"), home); cwd != "" {
		env["MCP_FOLDER"] = resolve(im.from.folder, cwd)
		keys.text("command", `cd "$MCP_FOLDER" && exec `+strings.Join(words, " "))
	} else if len(env) > 0 {
		keys.text("command", "exec "+strings.Join(words, " "))
	} else {
		keys.list("command", argv)
	}
	// A server gets only the variables that its table names, so those that it inherited are named too.
	inherited := slices.DeleteFunc(peek(im.from.env).keys(), func(variable string) bool { return !strings.HasPrefix(variable, variableFor(name)+"_") })
	for _, variable := range append(inherited, namesIn(passedOn, strings.Join(argv, " "))...) {
		env[variable] = "${" + variableFor(variable) + "}"
	}
	maps.Copy(env, from.child("env").values)
	for _, variable := range peek(env).keys() {
		value, isText := asText(env[variable])
		if !isText || !isReference(value) && im.secrets.isSecretVariable(variable, value) {
			value = "${" + variableFor(variable) + "}"
		}
		keys.text("env."+tomlKey(variable), value)
	}
}

// convertHeaders copies the headers that can hold no secret, and puts a variable in place of each other.
func (im *importer) convertHeaders(keys *table, owner string, headers object) {
	for _, name := range headers.keys() {
		value := headers.text(name)
		harmless := slices.Contains([]string{"accept", "content-type", "user-agent", "http-referer", "x-title"}, strings.ToLower(name))
		if scheme := authScheme.FindString(value); !harmless && !isReference(strings.TrimPrefix(value, scheme)) {
			value = scheme + "${" + variableFor(owner+" "+name) + "}"
		}
		keys.text("headers."+tomlKey(name), value)
	}
}

func isReference(value string) bool { return value != "" && variables.FindString(value) == value }

// convertSearch carries over a search provider that Vigil has too, unless the settings choose one.
func (im *importer) convertSearch() {
	search := im.from.config.child("tools").child("web").child("search")
	provider := search.term("provider")
	if provider == "" && search.has("apiKey") {
		provider = "brave"
	}
	if provider == "" || im.settings.Search.Provider != "" || !search.flag("enabled", true) {
		return
	}
	plugin := im.from.config.child("plugins").child("entries").child(provider).child("config").child("webSearch")
	keys := table{"provider = " + quote(provider)}
	address := cmp.Or(plugin.word("baseUrl"), search.child(provider).word("baseUrl"))
	if !slices.Contains([]string{"brave", "tavily", "searxng"}, provider) || im.secrets.inAddress(address) {
		im.remark("OpenClaw searched with %s, which was not carried over. Choose a provider under [search].", provider)
		return
	}
	keys.text("url", address)
	keys.text("apiKeyEnv", cmp.Or(namesIn(keyReference, cmp.Or(plugin.word("apiKey"), search.word("apiKey")))...))
	im.addSetting("search", keys)
}

// findSearchLacks asks a job that only searches which of its variables are not set.
func (im *importer) findSearchLacks() error {
	job, err := im.probe(`sources.found = { kind = "search", query = "probe" }`)
	if err != nil {
		return err
	}
	for _, key := range job.Needs(im.settings) {
		if im.isUnset(key) {
			im.searchLacks = append(im.searchLacks, key)
		}
		if slices.Contains(im.report.Settings, "search") {
			im.wantKey(key)
		}
	}
	return nil
}

// variableFor makes a variable's name of some words. It differs for different words, in any script.
func variableFor(words string) string {
	name := notVariable.ReplaceAllString(strings.ToUpper(words), "_")
	if len(name) != len(words) {
		name = strings.Trim(name, "_") + "_" + strings.ToUpper(digest(words)[:6])
	}
	if !variableName.MatchString(name) {
		return "_" + name
	}
	return name
}
