package openclaw

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// skill is a folder with a SKILL.md.
type skill struct {
	// dir is "" for a skill that only the config names.
	dir string
	// names are the folder's, and the one in the front matter. Terms are those of its names and description.
	names, terms []string
	// programs and keys are what it declares that it needs. Its text says whether it uses the shell or a search.
	programs, keys []string
	shell, search  bool
}

func (s skill) isCalled(name string) bool {
	return slices.ContainsFunc(s.names, func(own string) bool { return strings.EqualFold(own, name) })
}

// fit counts the terms that the skill shares with a text. It is 0 unless they
// include its whole name, or are a third of all that the shorter of the two has.
func (s skill) fit(terms []string) int {
	name, common := termsOf(s.names[0]), shared(s.terms, terms)
	if len(name) > 0 && shared(name, terms) == len(name) || common >= min(2, len(terms)) && 3*common >= min(len(terms), len(s.terms)) {
		return common
	}
	return 0
}

// skills returns those that an agent with this workspace had. Of two with one name, OpenClaw takes the first.
func (s *source) skills(workspace string) []skill {
	if found, read := s.skillsOf[workspace]; read {
		return found
	}
	var found []skill
	entries := s.config.child("skills").child("entries")
	add := func(next skill) {
		name := next.names[0]
		if name != "" && entries.child(name).flag("enabled", true) && !slices.ContainsFunc(found, func(s skill) bool { return s.isCalled(name) }) {
			found = append(found, next)
		}
	}
	folders := []string{resolve(workspace, "skills"), resolve(workspace, ".agents/skills"), resolve("", "~/.agents/skills"), s.inside("skills")}
	for _, extra := range s.config.child("skills").child("load").list("extraDirs") {
		folders = append(folders, firstFolder(s.places(extra)...))
	}
	for _, folder := range folders {
		dirs, _ := os.ReadDir(folder) // Most of these folders do not exist.
		for _, dir := range dirs {
			if next, err := readSkill(filepath.Join(folder, dir.Name())); err == nil {
				add(next)
			}
		}
	}
	for _, name := range entries.keys() {
		add(skill{names: []string{name}, terms: termsOf(name)})
	}
	s.skillsOf[workspace] = found
	return found
}

func readSkill(dir string) (skill, error) {
	text, err := readText(filepath.Join(dir, "SKILL.md"))
	var front map[string]any
	_ = yaml.Unmarshal([]byte(text), &front) // This reads the first document. A skill without one declares nothing.
	s := skill{dir: dir, names: []string{strings.ToValidUTF8(filepath.Base(dir), "")}}
	if name := peek(front).word("name"); name != "" {
		s.names = append(s.names, name)
	}
	for _, product := range []string{"openclaw", "clawdbot", "moltbot"} {
		requires := peek(front).child("metadata").child(product).child("requires")
		s.programs = append(s.programs, requires.list("bins")...)
		s.keys = append(s.keys, requires.list("env")...)
	}
	s.keys = slices.DeleteFunc(s.keys, func(name string) bool { return !variableName.MatchString(name) })
	s.terms = termsOf(strings.Join(s.names, " ") + " " + peek(front).word("description"))
	text = asked(text)
	s.shell, s.search = len(s.programs) > 0 || commandSigns().MatchString(text), searchSigns().MatchString(text)
	return s, err
}
