package openclaw

import (
	"os"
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

// findNeeds reads the job's text, and switches the job off for each thing that it names and that is not there.
func (d *draft) findNeeds() {
	text := d.plain(d.text)
	d.needs = needs{shell: runsCommands(text), search: searchSigns().MatchString(text)}
	d.findSkills(text)
	d.findFiles(mentionsIn(text))
	for _, program := range namesIn(programCall(), text) {
		d.needProgram(program)
	}
	for _, tool := range namesIn(foreignTool(), text) {
		d.lack(tool, "It uses OpenClaw's %s, which has no counterpart here. Reword it: its reply is what gets posted.", d.show(tool))
	}
	for _, server := range d.servers() {
		if namesWord(text, server) {
			d.needs.servers = append(d.needs.servers, server)
		}
	}
	if d.needs.servers == nil && mcpSigns().MatchString(text) {
		d.lack("an MCP server", `It uses an MCP server that is in neither OpenClaw's settings nor these. Add it under [mcp], and "mcp:NAME" to payload.tools.`)
	}
}

// plain returns a text less its addresses, and with paths in the job's folder made relative, since its name may hold spaces.
func (d *draft) plain(text string) string {
	text = unsaid().ReplaceAllString(text, " ")
	if d.cwd != "" {
		text = strings.ReplaceAll(text, d.cwd+"/", "./")
	}
	return text
}

func (d *draft) findSkills(text string) {
	known := d.from.skills(d.cwd)
	for _, s := range known {
		if !slices.ContainsFunc(s.names, func(name string) bool { return namesSkill(text, name) }) {
			continue
		}
		d.needs.skills = append(d.needs.skills, s.dir)
		d.needs.shell = d.needs.shell || len(s.programs) > 0 || runsCommands(d.plain(s.text))
		d.needs.search = d.needs.search || searchSigns().MatchString(s.text)
		for _, program := range s.programs {
			d.needProgram(program)
		}
		for _, key := range s.keys {
			d.needKey(key)
		}
	}
	for _, name := range namesIn(skillCall(), text) {
		if !slices.ContainsFunc(known, func(s skill) bool { return s.isCalled(name) }) {
			d.lack("skill "+name, "The skill %s was not found; those that come with OpenClaw are in its own package. Add its folder to payload.skills.", d.show(name))
		}
	}
}

func (d *draft) findFiles(named mentions) {
	d.needs.writes = len(named.optional) > 0
	// A relative path may start from the job's folder, from a skill's, or from one that the text names.
	starts := slices.Concat([]string{d.cwd}, d.needs.skills)
	for _, path := range slices.Concat(named.needed, named.others) {
		if path = resolve(d.cwd, path); isFolder(path) {
			starts = append(starts, path)
		}
	}
	for _, name := range slices.Concat(named.needed, named.optional) {
		var places []string
		for _, start := range starts {
			for _, spelling := range spellings(name) {
				places = append(places, resolve(start, spelling))
			}
		}
		found := firstFile(places...)
		switch {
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
	if d.cwd == "" && resolve("", name) == "" {
		d.lack(name, "It names %s, and OpenClaw's workspace was not found. Import with --workspace DIR, or set payload.cwd.", d.show(name))
	} else {
		d.lack(name, "It names %s, which is not there. Put it there, or correct the path.", d.show(name))
	}
}

// checkCommand switches a command job off if its folder, its program or a script that it names is not there.
func (d *draft) checkCommand(argv []string) {
	if d.cwd != "" && !isFolder(d.cwd) {
		d.lackFile(d.cwd)
		return
	}
	if !strings.Contains(argv[0], "/") {
		d.needProgram(argv[0])
	} else if firstFile(resolve(d.cwd, argv[0])) == "" {
		d.lackFile(argv[0])
	}
	// Any other argument may be a file that the program makes.
	named := mentionsIn(d.plain(strings.Join(argv[1:], " ")))
	named.others = slices.Concat(named.others, named.needed)
	named.needed = slices.DeleteFunc(named.needed, func(name string) bool { return !script().MatchString(name) })
	d.findFiles(named)
}

func (d *draft) needProgram(name string) {
	if _, err := exec.LookPath(name); err != nil && !anyShellHas().MatchString(name) {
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
	// keepsSearch has looked for the key of a search, if the job's text asks for one.
	unsearching := *job
	unsearching.Spec.Payload.Tools = slices.DeleteFunc(slices.Clone(job.Spec.Payload.Tools), func(tool string) bool { return tool == "search" })
	for _, name := range unsearching.Needs(d.settings) {
		if name == d.settings.ChatModels[0].Provider.APIKeyEnv || slices.Contains(job.Secrets(), name) {
			d.wantKey(name)
		} else {
			d.needKey(name)
		}
	}
}

// resolve returns the absolute form of a path that starts from dir, or "" if it is relative and dir is "".
func resolve(dir, path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		dir, _ = os.UserHomeDir() // Without one, the path leads nowhere.
		path = rest
	}
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case dir == "":
		return ""
	}
	return filepath.Join(dir, path)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
