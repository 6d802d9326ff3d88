package openclaw

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// workingSteps is the maxSteps of a job that works on files, commands or searches. OpenClaw set it no limit.
const workingSteps = 20

// coreTool matches those of OpenClaw's own tools and groups that have no counterpart. Jobs often list them unused.
var coreTool = lazyRegexp(`^(?i:browser|message|canvas|nodes|cron|gateway|tts|pdf|process|subagents|image|(sessions?|agents|image)_.*|group:.*|\*|)$`)

// counterpart is a tool here, with the names and groups that grant its like in OpenClaw.
type counterpart struct {
	tool   string
	grants []string
}

func (im *importer) counterparts() []counterpart {
	all := []counterpart{
		{"fetch", []string{"web_fetch", "tavily_extract", "group:web", "group:openclaw"}},
		{"search", []string{"web_search", "tavily_search", "brave_search", "group:web", "group:openclaw"}},
		{"readFile", []string{"read", "group:fs"}},
		{"writeFile", []string{"write", "group:fs"}},
		{"editFile", []string{"edit", "apply_patch", "group:fs"}},
		{"recall", []string{"memory_search", "memory_get", "group:memory", "group:openclaw"}},
		{"shell", []string{"exec", "bash", "group:runtime"}},
	}
	for _, server := range im.servers() {
		all = append(all, counterpart{"mcp:" + server, []string{strings.ToLower(server) + "__", "bundle-mcp", "group:plugins"}})
	}
	return all
}

// counterpartOf returns the tool here that one of OpenClaw's names or wildcards grants, or "".
func (im *importer) counterpartOf(name string) string {
	for _, c := range im.counterparts() {
		if c.within([]string{name}) {
			return c.tool
		}
	}
	return ""
}

func (im *importer) servers() []string { return slices.Sorted(maps.Keys(im.settings.MCP)) }

// within reports whether a list of names and wildcards names the tool.
func (c counterpart) within(list []string) bool {
	return slices.ContainsFunc(list, func(pattern string) bool {
		return slices.ContainsFunc(c.grants, func(name string) bool {
			matched, _ := path.Match(strings.ToLower(strings.TrimSpace(pattern)), name) // A bad pattern matches nothing.
			return matched
		})
	})
}

// forbiddenBy reports whether a `tools` table of the config kept the tool from every job.
func (c counterpart) forbiddenBy(policy object) bool {
	allow, more, profile := policy.list("allow"), policy.list("alsoAllow"), policy.term("profile")
	narrowed := len(allow) > 0 || profile == "minimal" || profile == "messaging"
	return c.within(policy.list("deny")) || narrowed && !c.within(allow) && !c.within(more)
}

// convertTools gives a job its folder, its skills, and the like of the tools that it had, but never more.
func (d *draft) convertTools(payload object) {
	d.findNeeds()
	allowed := []string{"*"}
	if payload.isText("toolsAllow") {
		allowed = strings.FieldsFunc(payload.text("toolsAllow"), func(r rune) bool { return r == ',' || r == ' ' })
	} else if payload.has("toolsAllow") {
		allowed = payload.list("toolsAllow")
	}
	chosen := !payload.lenient("toolsAllowIsDefault").flag("toolsAllowIsDefault", false) && !slices.Contains(allowed, "*")

	var tools []string
	for _, c := range d.counterparts() {
		forbidden := c.forbiddenBy(d.from.config.child("tools")) || c.forbiddenBy(d.from.agent(d.agent).child("tools"))
		if c.within(allowed) && !forbidden && d.keeps(c.tool, chosen) {
			tools = append(tools, c.tool)
		}
	}
	for _, name := range allowed {
		server, tool, _ := strings.Cut(name, "__")
		switch {
		case d.counterpartOf(name) != "":
		case slices.Contains(d.servers(), server) && plainKey.MatchString(tool):
			tools = append(tools, "mcp:"+server+"/"+tool)
		case chosen && !coreTool().MatchString(name):
			d.lackTool(name)
		default:
			d.note("The tool %s has no counterpart here. A source or an MCP server may serve.", d.show(name))
		}
	}
	d.payload.text("cwd", d.cwd)
	d.payload.list("skills", d.needs.skills)
	d.payload.list("tools", tools)
	if d.needs.any() {
		d.top.set("maxSteps", strconv.Itoa(workingSteps))
	}
}

// keeps reports whether the job keeps a tool that it had. Chosen says that it listed its tools, and did not just have them all.
func (d *draft) keeps(tool string, chosen bool) bool {
	switch tool {
	case "shell":
		if !d.Shell && (chosen || d.needs.shell) {
			d.lack("the shell", `It seems to need the shell, and --shell was not given. Add "shell" to payload.tools, or make it a command job.`)
		}
		return d.Shell
	case "search":
		return d.keepsSearch(chosen)
	case "readFile", "editFile", "recall":
		return d.keepsPrivate(tool)
	}
	// An MCP server's tools are long in a prompt, so only a job that names the server gets them.
	server, served := strings.CutPrefix(tool, "mcp:")
	return !served || chosen || slices.Contains(d.needs.servers, server)
}

// keepsSearch takes a listed search for a needed one, unless the job has an address to fetch.
func (d *draft) keepsSearch(chosen bool) bool {
	if !d.needs.search && (!chosen || webAddress().MatchString(d.text)) {
		return d.searchLacks == nil
	}
	for _, key := range d.searchLacks {
		if d.settings.Search.Provider == "" {
			d.lack("web search", "It searches the web, and the settings have no way to. Add [search] to them, and \"search\" to payload.tools.")
			return false
		}
		d.needKey(key)
	}
	return true
}

// keepsPrivate decides on a tool that reads the owner's files or memory, which its posts or its session could pass on.
func (d *draft) keepsPrivate(tool string) bool {
	needed := tool != "recall" && d.cwd != "" && (d.needs.reads || d.needs.writes)
	_, named := d.session.Name()
	switch shared := named && d.from.sessions[d.source.word("sessionTarget")] > 1; {
	case !d.public && !shared:
		return true
	case !needed:
		d.note("It cannot read your files, notes or memory (readFile, recall), which could reach others through its posts or its session.")
		return false
	case shared:
		d.lack("readFile", `It reads files into a session that another job shares, and could post. Remove sessionTarget, and add "readFile" to payload.tools.`)
		return false
	}
	if tool == "readFile" {
		d.delivery.set("sharePrivate", "true")
		d.note("As in OpenClaw, it reads files in the workspace and posts to others. Here that takes sharePrivate, which is set.")
	}
	return true
}
