package openclaw

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const mainAgent = "main"

// stateFolder matches a path up to OpenClaw's own folder, under any of its names.
var stateFolder = regexp.MustCompile(`^.*/\.(openclaw|clawdbot|moltbot)[^/]*/`)

// source is all that was read of an OpenClaw installation. Its paths are absolute.
type source struct {
	// folder is "" when only a job store was given.
	folder string
	// givenWorkspace is the workspace that the user named, or the one beside a store that was given alone.
	givenWorkspace string
	jobs           []any
	// config is openclaw.json. It may be absent.
	config object
	// skillsOf holds the skills that were read, by workspace.
	skillsOf map[string][]skill
	notes    []string
}

func readSource(path, workspace string) (*source, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	s := &source{config: peek(nil), skillsOf: map[string][]skill{}}
	if workspace != "" {
		s.givenWorkspace = resolve(here, workspace)
		if !isFolder(s.givenWorkspace) {
			return nil, fmt.Errorf("--workspace: %s is no folder: give the one in which OpenClaw's agent worked, usually ~/.openclaw/workspace", workspace)
		}
	}
	if !isFolder(path) {
		if above, inCron := strings.CutSuffix(filepath.Dir(resolve(here, path)), "/cron"); inCron {
			s.givenWorkspace = firstFolder(s.givenWorkspace, above+"/workspace")
		}
		return s, s.readStore(path)
	}
	s.folder = resolve(here, path)
	config := firstFile(s.inside("openclaw.json"), s.inside("clawdbot.json"), s.inside("moltbot.json"))
	if config != "" {
		if err := s.readConfig(config); err != nil {
			return nil, err
		}
	}
	stores := append(s.places(s.config.child("cron").word("store")), s.inside("cron/jobs.json"), s.inside("jobs.json"))
	switch store := firstFile(stores...); {
	case store != "":
		return s, s.readStore(store)
	case config == "" && s.checklistPath(mainAgent) == "":
		return nil, fmt.Errorf("%s holds no openclaw.json, cron/jobs.json or HEARTBEAT.md: give OpenClaw's folder, usually ~/.openclaw", path)
	}
	s.notes = append(s.notes, "The folder has no cron/jobs.json. Newer versions of OpenClaw keep their jobs in a database: run "+exportCommand+" in the folder, and import it again.")
	return s, nil
}

func (s *source) readStore(path string) error {
	doc, err := parse(path)
	if err != nil {
		return err
	}
	if peek(doc.value).flag("hasMore", false) {
		s.notes = append(s.notes, "The export says that OpenClaw has more jobs than it lists. Export and import the rest too.")
	}
	s.jobs, err = doc.jobs()
	return err
}

func (s *source) readConfig(path string) error {
	doc, err := parse(path)
	if err != nil {
		return err
	}
	if s.config = peek(doc.value); !s.config.present() {
		return doc.errorAt(0, "this is "+typeOf(doc.value)+", where OpenClaw's settings are an object: mend it, or import cron/jobs.json alone")
	}
	s.notes = append(s.notes, "Keys, channels, history and persona files are not imported. Put language and tone in prompts/USER.md.")
	if strings.Contains(doc.text, "$include") {
		s.notes = append(s.notes, filepath.Base(path)+" uses $include. The files that it names were not read, nor any heartbeat in them.")
	}
	return nil
}

// inside returns a path in OpenClaw's folder, or "" if there is none.
func (s *source) inside(name string) string { return resolve(s.folder, name) }

// places returns where a path from the config may be. The folder comes first, since it may be a copy from another machine.
func (s *source) places(path string) (places []string) {
	if path == "" {
		return nil
	}
	path = strings.ReplaceAll(path, `\`, "/")
	if prefix := stateFolder.FindString(path); prefix != "" {
		places = append(places, s.inside(path[len(prefix):]))
	}
	return append(places, s.inside(path))
}

func firstFile(paths ...string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil || os.IsPermission(err) {
			return path
		}
	}
	return ""
}

func (s *source) defaults() object { return s.config.child("agents").child("defaults") }

// agent is one entry of the config's roster.
type agent struct {
	id string
	object
}

// agents reads the roster, which is a list in older versions and a table in newer ones.
func (s *source) agents() (agents []agent) {
	roster := s.config.child("agents")
	list, _ := roster.values["list"].([]any)
	for _, entry := range list {
		agents = append(agents, agent{cmp.Or(peek(entry).term("id"), mainAgent), peek(entry)})
	}
	entries := roster.child("entries")
	for _, id := range entries.keys() {
		agents = append(agents, agent{strings.ToLower(id), entries.child(id)})
	}
	return agents
}

func (s *source) agent(id string) object {
	for _, a := range s.agents() {
		if a.id == id {
			return a.object
		}
	}
	return peek(nil)
}

func (s *source) defaultAgent() string {
	id := mainAgent
	for i, a := range s.agents() {
		if a.flag("default", false) {
			return a.id
		} else if i == 0 {
			id = a.id
		}
	}
	return id
}

// serverTables returns the config's table of MCP servers, and that of mcporter, through which older versions used them.
func (s *source) serverTables() []object {
	tables := []object{s.config.child("mcp").child("servers"), s.config.child("mcpServers")}
	if doc, err := parse(resolve(s.workspace(s.defaultAgent()), "config/mcporter.json")); err == nil {
		tables = append(tables, peek(doc.value).child("mcpServers"))
	}
	return tables
}

// defaultModel returns the model of an agent's jobs that name none, or "".
func (s *source) defaultModel(id string) string {
	for _, from := range []object{s.agent(id), s.defaults()} {
		if name := cmp.Or(from.child("model").word("primary"), from.word("model")); name != "" {
			return name
		}
	}
	return ""
}

// modelID returns the "provider/id" for which name is an alias in the config, or else name.
func (s *source) modelID(name string) string {
	models := s.defaults().child("models")
	for _, id := range models.keys() {
		if strings.EqualFold(models.child(id).word("alias"), name) {
			return id
		}
	}
	return name
}
