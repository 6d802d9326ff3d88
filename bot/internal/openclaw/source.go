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

// source is all that was read of an OpenClaw installation.
type source struct {
	// folder is "" when only a job store was given.
	folder string
	jobs   []any
	// config is openclaw.json. It may be absent.
	config object
	notes  []string
}

func readSource(path string) (*source, error) {
	s := &source{config: peek(nil)}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return s, s.readStore(path)
	}
	s.folder = path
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
	s.notes = append(s.notes, "Providers, keys, channels, skills, memory and persona files are not imported. Set models in manifests/settings.toml, and language and tone in prompts/USER.md.")
	if strings.Contains(doc.text, "$include") {
		s.notes = append(s.notes, filepath.Base(path)+" uses $include. The files that it names were not read, nor any heartbeat in them.")
	}
	return nil
}

func (s *source) inside(name string) string { return filepath.Join(s.folder, name) }

// places returns where a path from the config may be. The folder comes first, since it may be a copy from another machine.
func (s *source) places(path string) (places []string) {
	if path == "" {
		return nil
	}
	path = strings.ReplaceAll(path, `\`, "/")
	if prefix := stateFolder.FindString(path); prefix != "" {
		places = append(places, s.inside(path[len(prefix):]))
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir() // without one, the path is tried inside the folder
		path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) {
		path = s.inside(path)
	}
	return append(places, path)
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

// checklistPath finds an agent's HEARTBEAT.md, or returns "".
func (s *source) checklistPath(id string) string {
	if s.folder == "" {
		return ""
	}
	folders := s.places(s.agent(id).word("workspace"))
	if id == s.defaultAgent() {
		folders = append(append(folders, s.places(s.defaults().word("workspace"))...), s.inside("workspace"), s.folder)
	} else {
		folders = append(folders, s.inside("workspace-"+slug(id)))
	}
	for i, folder := range folders {
		folders[i] = filepath.Join(folder, checklistName)
	}
	return firstFile(folders...)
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
