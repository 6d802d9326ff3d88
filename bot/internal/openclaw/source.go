package openclaw

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/joho/godotenv"
)

const mainAgent = "main"

// source is all that was read of an OpenClaw installation. Its paths are absolute.
type source struct {
	// folder is "" when only a job store was given.
	folder string
	// givenWorkspace is the workspace that the user named, or the one beside a store that was given alone.
	givenWorkspace string
	jobs           []any
	// sessions counts the jobs of each sessionTarget.
	sessions map[string]int
	// config is openclaw.json. It may be absent.
	config object
	// agents holds the config's entry for each agent, by id.
	agents       map[string]any
	defaultAgent string
	// env holds the variables that OpenClaw's .env and config set.
	env map[string]any
	// skillsOf holds the skills that were read, by workspace, and pathForms the patterns that relocate has compiled.
	skillsOf  map[string][]skill
	pathForms map[string]*regexp.Regexp
	notes     []string
}

func readSource(path, workspace string) (*source, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	s := &source{
		config: peek(nil), sessions: map[string]int{}, agents: map[string]any{}, defaultAgent: mainAgent,
		env: map[string]any{}, skillsOf: map[string][]skill{}, pathForms: map[string]*regexp.Regexp{},
	}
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
	text, _ := readText(s.inside(".env")) // There may be none.
	dotenv, _ := godotenv.Unmarshal(text)
	for name, value := range dotenv {
		s.env[name] = value
	}
	maps.Copy(s.env, s.config.child("env").values)
	maps.Copy(s.env, s.config.child("env").child("vars").values)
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
	for _, job := range s.jobs {
		s.sessions[peek(job).word("sessionTarget")]++
	}
	return err
}

func (s *source) readConfig(path string) error {
	doc, err := parse(path)
	if err != nil {
		return err
	}
	if s.config = peek(doc.value); !s.config.present() {
		return doc.errorAt(0, "this is not an object, as OpenClaw's settings are: mend it, or import cron/jobs.json alone")
	}
	s.readRoster()
	s.notes = append(s.notes, "Keys, channels, history and persona files are not imported. Put language and tone in prompts/STYLE.md.")
	if strings.Contains(doc.text, "$include") {
		s.notes = append(s.notes, filepath.Base(path)+" uses $include. The files that it names were not read, nor any heartbeat in them.")
	}
	return nil
}

func (s *source) defaults() object { return s.config.child("agents").child("defaults") }

// readRoster reads the agents, which are a list in older versions and a table in newer ones.
func (s *source) readRoster() {
	roster := s.config.child("agents")
	add := func(id string, entry object) {
		if len(s.agents) == 0 || entry.flag("default", false) {
			s.defaultAgent = id
		}
		s.agents[id] = entry.values
	}
	list, _ := roster.values["list"].([]any)
	for _, entry := range list {
		add(cmp.Or(peek(entry).term("id"), mainAgent), peek(entry))
	}
	for _, id := range roster.child("entries").keys() {
		add(strings.ToLower(id), roster.child("entries").child(id))
	}
}

func (s *source) agent(id string) object { return peek(s.agents[id]) }
