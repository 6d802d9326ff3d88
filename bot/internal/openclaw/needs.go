package openclaw

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/workspace"
)

// needs is what a job's text and skills ask of its tools.
type needs struct {
	// reads says that it names a file that is there, and writes one that it may make.
	reads, writes, shell, search bool
	skills, servers              []string
}

func (n needs) any() bool {
	return n.reads || n.writes || n.shell || n.search || len(n.skills)+len(n.servers) > 0
}

// findNeeds reads the job's text, and switches the job off for each thing that it asks for and that is not there.
func (d *draft) findNeeds() {
	text := d.plain(d.text)
	d.needs = needs{shell: commandSigns().MatchString(text), search: searchSigns().MatchString(text)}
	d.needs.servers = slices.DeleteFunc(d.servers(), func(server string) bool { return !namesWord(text, server) })
	d.findSkills(text)
	d.findFiles(mentionsIn(text))
	for _, program := range namesIn(commandSigns(), text) {
		d.needProgram(program)
	}
	for _, tool := range namesIn(ownTool(), text) {
		d.lackTool(tool)
	}
	for _, c := range callsIn(ownTool().ReplaceAllString(text, elided)) {
		d.findCalled(c)
	}
	// A heartbeat itself tells its owner which lines it cannot check.
	hasWay := d.needs.reads || d.needs.shell || len(d.needs.skills)+len(d.needs.servers) > 0 || strings.Contains(text, elided)
	if !hasWay && !d.isHeartbeat() {
		for _, account := range namesIn(accountUse(), text) {
			d.lack(account, "It uses %s, and has no skill, command or MCP server to reach it with. Give it one, or a source.", d.show(account))
		}
	}
}

// plain returns what a text asks, with paths in the job's folder made relative, since its name may hold spaces.
func (d *draft) plain(text string) string {
	if d.cwd != "" {
		text = strings.NewReplacer(d.cwd+"/", "./", d.cwd+" ", "./ ").Replace(text)
	}
	return asked(text)
}

// findCalled looks for a name among all that a job can have here.
func (d *draft) findCalled(c call) {
	name := strings.ToLower(c.name)
	tool := d.counterpartOf(name)
	isProgram := c.kind == "tool" && tool == "" && onPath(name)
	switch {
	case c.kind == "agent" && name != d.agent, c.kind == "" && name != d.agent && name != mainAgent && d.from.agent(name).present():
		d.lack("agent "+c.name, "It works with the agent %s, and there are no other agents here. Reword it to do that part itself.", d.show(c.name))
	case c.kind == "", c.kind == "agent":
	case tool == "shell", isProgram:
		d.needs.shell = true
	case tool != "" && c.kind != "skill", slices.ContainsFunc(d.from.skills(d.cwd), func(s skill) bool { return s.isCalled(name) }):
	case c.kind == "skill":
		d.lackSkill(c.name)
	case len(d.needs.servers) > 0: // What tools a server has is not known until it runs.
	case c.kind == "mcp":
		d.lack("an MCP server", `It uses an MCP server that is in neither OpenClaw's settings nor these. Add it under [mcp], and "mcp:NAME" to payload.tools.`)
	default:
		d.lackTool(c.name)
	}
}

func (d *draft) lackTool(name string) {
	d.lack(name, "It uses %s, which OpenClaw or a plugin gave it. Give it an MCP server that does the same, or reword it: its reply is what gets posted.", d.show(name))
}

func (d *draft) lackSkill(name string) {
	d.lack("skill "+name, "The skill %s was not found; those that come with OpenClaw are in its own package. Add its folder to payload.skills.", d.show(name))
}

// findSkills gives the job the skills that it names. OpenClaw also let the model choose from all the
// skills by their descriptions, so a job that names none gets the one that fits best, if that can work.
func (d *draft) findSkills(text string) {
	var best skill
	bestFit, terms := 0, termsOf(d.name+" "+text)
	accounts := termsOf(strings.Join(namesIn(accountUse(), text), " "))
	for _, s := range d.from.skills(d.cwd) {
		if slices.ContainsFunc(s.names, func(name string) bool { return namesSkill(text, name) }) {
			d.needSkill(s)
		} else if fit := s.fit(terms) + shared(accounts, s.terms); fit > bestFit {
			best, bestFit = s, fit
		}
	}
	switch {
	case bestFit == 0, d.needs.skills != nil, d.needs.servers != nil, isReminder(d.text):
	case shared(accounts, best.terms) > 0 || d.canUse(best):
		d.needSkill(best)
		d.note("It names no skill, and has %s, which seems to fit. Remove it from payload.skills if it does not.", d.show(best.names[0]))
	default:
		d.note("It may have used the skill %s, which lacks something here. Add its folder to payload.skills if it needs it.", d.show(best.names[0]))
	}
}

func (d *draft) canUse(s skill) bool {
	return s.dir != "" && (d.Shell || !s.shell) && (d.searchLacks == nil || !s.search) &&
		!slices.ContainsFunc(s.keys, d.isUnset) && !slices.ContainsFunc(s.programs, func(name string) bool { return !onPath(name) })
}

func (d *draft) needSkill(s skill) {
	if s.dir == "" {
		d.lackSkill(s.names[0])
		return
	}
	d.needs.skills = append(d.needs.skills, s.dir)
	d.needs.shell, d.needs.search = d.needs.shell || s.shell, d.needs.search || s.search
	for _, program := range s.programs {
		d.needProgram(program)
	}
	for _, key := range s.keys {
		d.needKey(key)
	}
}

func (d *draft) findFiles(named mentions) {
	d.needs.writes = len(named.optional) > 0
	// A relative path may start from the job's folder, from a skill's, or from one that the text names.
	starts := slices.Concat([]string{d.cwd}, d.needs.skills)
	for _, path := range slices.Concat(named.needed, named.others) {
		if path = resolve(d.cwd, path); isFolder(path) && !slices.Contains(starts, path) {
			starts = append(starts, path)
		}
	}
	for _, name := range slices.Concat(named.needed, named.optional) {
		var places []string
		// Each Han character at the start may belong to the words before the name.
		for i, r := range name {
			for _, start := range starts {
				places = append(places, resolve(start, name[i:]))
			}
			if !isHan(r) {
				break
			}
		}
		switch found := firstFile(places...); {
		case found != "":
			d.needs.reads = true
			d.needs.shell = d.needs.shell || !d.toolsReach(found)
		case slices.Contains(named.needed, name):
			d.lackFile(name)
		case places[0] != "" && !d.toolsReach(places[0]):
			d.needs.shell = true
		}
	}
}

// toolsReach reports whether the file tools reach a path, by its name alone.
func (d *draft) toolsReach(path string) bool {
	holds := func(dir string) bool {
		name, err := filepath.Rel(dir, path)
		return err == nil && (name == "." || !strings.Contains("/"+name, "/."))
	}
	inVigil := strings.HasPrefix(path, d.before.Dir+"/") && !holds(filepath.Join(d.before.Dir, "notes"))
	return holds(d.cwd) && !inVigil || slices.ContainsFunc(d.needs.skills, holds)
}

func (d *draft) lackFile(name string) {
	name = strings.TrimPrefix(name, "./")
	d.lack(name, "It names %s, which is not there. Put it there, correct the path, or import with --workspace DIR.", d.show(name))
}

// checkCommand switches a command job off if its folder, its program or a script that it names is not there.
func (d *draft) checkCommand(argv []string) {
	switch {
	case d.cwd != "" && !isFolder(d.cwd):
		d.lackFile(d.cwd)
		return
	case !strings.Contains(argv[0], "/"):
		d.needProgram(argv[0])
	case firstFile(resolve(d.cwd, argv[0])) == "":
		d.lackFile(argv[0])
	}
	// Any other argument may be a file that the program makes.
	named := mentionsIn(d.plain(strings.Join(argv[1:], " ")))
	named.others = slices.Concat(named.others, named.needed)
	named.needed = slices.DeleteFunc(named.needed, func(name string) bool { return !script().MatchString(name) })
	d.findFiles(named)
}

func onPath(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil || anyShellHas().MatchString(name)
}

func (d *draft) needProgram(name string) {
	if !onPath(name) {
		d.lack(name, "It runs the program %s, which is not on the PATH. Install it.", d.show(name))
	}
}

// needKey switches the job off if a variable is not set.
func (d *draft) needKey(name string) {
	if d.wantKey(name) {
		d.lack(name, "%[1]s is not set. Run `vigil secret set %[1]s`.", name)
	}
}

// checkKeys looks for the keys of the job's own model and MCP servers. That of the
// default model is for the whole workspace to have, and switches no job off.
func (d *draft) checkKeys(job *workspace.Job) {
	for _, name := range job.Needs(d.settings) {
		if name == d.settings.ChatModels[0].Provider.APIKeyEnv || slices.Contains(job.Secrets(), name) {
			d.wantKey(name)
		} else {
			d.needKey(name)
		}
	}
}
