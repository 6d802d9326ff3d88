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

// counterpart is a tool here, with the names and groups that grant its like in OpenClaw.
type counterpart struct {
	tool   string
	grants []string
}

func (im *importer) counterparts() []counterpart {
	all := []counterpart{
		{"fetch", []string{"web_fetch", "group:web", "group:openclaw"}},
		{"search", []string{"web_search", "group:web", "group:openclaw"}},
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

	var tools, lost []string
	counterparts := d.counterparts()
	for _, c := range counterparts {
		forbidden := c.forbiddenBy(d.from.config.child("tools")) || c.forbiddenBy(d.from.agent(d.agent).child("tools"))
		if c.within(allowed) && !forbidden && d.keeps(c.tool, chosen) {
			tools = append(tools, c.tool)
		}
	}
	for _, name := range allowed {
		server, tool, _ := strings.Cut(name, "__")
		switch {
		case slices.ContainsFunc(counterparts, func(c counterpart) bool { return c.within([]string{name}) }):
		case slices.Contains(d.servers(), server) && plainKey.MatchString(tool):
			tools = append(tools, "mcp:"+server+"/"+tool)
		default:
			lost = append(lost, d.show(name))
		}
	}
	if lost != nil {
		d.note("Tools with no counterpart here: %s. A source or an MCP server may serve.", strings.Join(lost, ", "))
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

func (d *draft) keepsSearch(chosen bool) bool {
	key, known := d.searchKey()
	switch {
	case !d.needs.search:
		return chosen || known && (key == "" || d.before.Env.Get(key) != "")
	case !known:
		d.lack("web search", "It searches the web, and the settings have no way to. Add [search] to them.")
	case key != "":
		d.needKey(key)
	}
	return true
}

// keepsPrivate decides on a tool that reads the owner's files or memory, which its posts or its session could pass on.
func (d *draft) keepsPrivate(tool string) bool {
	needed := tool != "recall" && d.cwd != "" && (d.needs.reads || d.needs.writes)
	switch shared := d.sharesSession(); {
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

// sharesSession reports whether another job of the store has this job's named session.
func (d *draft) sharesSession() bool {
	if _, named := d.session.Name(); !named {
		return false
	}
	jobs := 0
	for _, job := range d.from.jobs {
		if peek(job).word("sessionTarget") == d.source.word("sessionTarget") {
			jobs++
		}
	}
	return jobs > 1
}
