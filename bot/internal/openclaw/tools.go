package openclaw

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// commandSigns matches a text that tells the model to run something.
var commandSigns = regexp.MustCompile(`(?im)` + strings.Join([]string{
	"```(ba|z)?sh\\b",
	`\b(run|execute|exec)\b:?\s*(the |this |these )?(following )?(` + "`" + `|~?\.{0,2}/\w|(shell |bash |python )?(commands?|scripts?)\b)`,
	`\b(exec|shell|bash) tool\b|\buse (exec|bash|the shell)\b`,
	`[\w/-]\.(sh|py|mjs|ps1)\b`,
	`\b(python3?|node|bash|sh|npx|bun|cd|cat|ls|df|du|rm|grep|curl|wget|ssh|rsync) +(-\w|["']?(~|\.{0,2})/|["']?https?:|\S+\.[jt]s\b)`,
	`\b(git (-C|pull|push|commit|status|log|add|fetch)|gh (pr|issue|api|run|repo)|npm (run|test|install|audit)|uv run|docker (ps|compose|run|exec|logs))\b`,
	`\b(kubectl|systemctl|journalctl|launchctl|osascript|sqlite3|himalaya|gog (gmail|calendar)|openclaw (cron|status|doctor|update|gateway|message))\b`,
	`(執行|执行|運行|运行|実行).{0,8}(腳本|脚本|命令|指令)|(スクリプト|コマンド)を実行`,
}, "|"))

// counterpart is a tool here, with the names and groups that grant its like in OpenClaw.
type counterpart struct {
	tool   string
	grants []string
	// private marks a tool that reads what only the owner may see.
	private bool
}

func counterparts() []counterpart {
	return []counterpart{
		{"fetch", []string{"web_fetch", "group:web", "group:openclaw"}, false},
		{"readFile", []string{"read", "group:fs"}, true},
		{"writeFile", []string{"write", "edit", "apply_patch", "group:fs"}, false},
		{"recall", []string{"memory_search", "memory_get", "group:memory", "group:openclaw"}, true},
		{"shell", []string{"exec", "bash", "group:runtime"}, false},
	}
}

// within reports whether a list of names and wildcards names the tool.
func (c counterpart) within(list []string) bool {
	return slices.ContainsFunc(list, func(pattern string) bool {
		return slices.ContainsFunc(c.grants, func(name string) bool {
			matched, _ := path.Match(strings.ToLower(strings.TrimSpace(pattern)), name) // a bad pattern matches nothing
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

// convertTools gives a job the like of the tools that it had, and never more.
func (d *draft) convertTools(payload object) {
	allowed := []string{"*"}
	if payload.isText("toolsAllow") {
		allowed = strings.FieldsFunc(payload.text("toolsAllow"), func(r rune) bool { return r == ',' || r == ' ' })
	} else if payload.has("toolsAllow") {
		allowed = payload.list("toolsAllow")
	}
	all := slices.Contains(allowed, "*")
	chosen := !payload.lenient("toolsAllowIsDefault").flag("toolsAllowIsDefault", false) && !all
	// What one job reads into a named session, another could post.
	_, shared := d.session.Name()

	var tools []string
	for _, c := range counterparts() {
		switch {
		case !c.within(allowed), c.forbiddenBy(d.from.config.child("tools")), c.forbiddenBy(d.from.agent(d.agent).child("tools")):
		case c.tool == "shell" && !d.Shell:
			d.withholdShell(chosen)
		case c.private && (d.public || shared):
			d.note("It cannot read your notes or memory (readFile, recall), which could reach others through its posts or its session.")
		default:
			tools = append(tools, c.tool)
		}
	}
	if tools != nil {
		d.payload.list("tools", tools)
	}
	if slices.Contains(tools, "shell") {
		d.note("Its shell runs unattended, and starts in this workspace, not in OpenClaw's.")
	}
	if all {
		d.note("It had all of OpenClaw's tools. Here it has those in payload.tools: no web search, browser, messaging or skills, and files only under notes/.")
		return
	}
	if slices.Contains(tools, "readFile") || slices.Contains(tools, "writeFile") {
		d.note("Its file tools reach only notes/.")
	}
	d.noteLostTools(allowed)
}

func (d *draft) withholdShell(chosen bool) {
	if chosen || commandSigns.MatchString(d.text) {
		d.hold(`It seems to need the shell, and --shell was not given. Add "shell" to payload.tools, or make it a command job.`)
	} else {
		d.note("It had the shell, and its text shows no need of one. Without --shell it has none.")
	}
}

func (d *draft) noteLostTools(allowed []string) {
	var lost []string
	for _, name := range allowed {
		switch {
		case name == "group:web":
			lost = append(lost, d.show("web_search"))
		case name == "group:openclaw", !slices.ContainsFunc(counterparts(), func(c counterpart) bool { return c.within([]string{name}) }):
			lost = append(lost, d.show(name))
		}
	}
	if lost != nil {
		d.note("Tools with no counterpart here: %s. A source or an MCP server may serve.", strings.Join(lost, ", "))
	}
}
