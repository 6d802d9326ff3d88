package openclaw

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// statePath matches a path into OpenClaw's own folder. Its groups take what comes before it, the path, and its last name.
var statePath = lazyRegexp(`(^|[^\w/.~$-])((?:~|\$HOME|(?:/[\w.-]+)*)/\.(?:openclaw|clawdbot|moltbot)[\w-]*/([\w-]+))`)

// workspace returns the folder in which an agent worked, or "" if it is not found.
func (s *source) workspace(id string) string {
	entry := s.agent(id)
	if id != s.defaultAgent() {
		own := firstFolder(append(s.places(entry.word("workspace")), s.inside("workspace-"+slug(id)))...)
		if own != "" || entry.present() {
			return cmp.Or(own, s.givenWorkspace)
		}
	}
	folders := slices.Concat([]string{s.givenWorkspace}, s.places(s.writtenWorkspace()), []string{s.inside("workspace")})
	// The folder may be the workspace itself. With a config in it, it also holds keys, which no job is to read.
	if !s.config.present() && firstFile(s.inside(checklistName), s.inside("AGENTS.md")) != "" {
		folders = append(folders, s.folder)
	}
	return firstFolder(folders...)
}

// writtenWorkspace is the default agent's workspace as the config gives it.
func (s *source) writtenWorkspace() string {
	return cmp.Or(s.agent(s.defaultAgent()).word("workspace"), s.defaults().word("workspace"))
}

func firstFolder(paths ...string) string {
	if at := slices.IndexFunc(paths, isFolder); at >= 0 {
		return paths[at]
	}
	return ""
}

// checklistPath finds an agent's HEARTBEAT.md, or returns "".
func (s *source) checklistPath(id string) string {
	path := firstFile(resolve(s.workspace(id), checklistName))
	if path == "" && id == s.defaultAgent() {
		return firstFile(s.inside(checklistName))
	}
	return path
}

// relocate corrects the paths that lead into OpenClaw's folders where those were, if they are now elsewhere.
func (s *source) relocate(text string) string {
	home := s.workspace(s.defaultAgent())
	moved := func(old, now string) bool {
		return isFolder(now) && resolve("", strings.Replace(old, "$HOME", "~", 1)) != now
	}
	if old := strings.TrimSuffix(s.writtenWorkspace(), "/"); resolve("", old) != "" && !statePath().MatchString(old) && moved(old, home) {
		text = strings.ReplaceAll(text, old+"/", home+"/")
	}
	return statePath().ReplaceAllStringFunc(text, func(match string) string {
		parts := statePath().FindStringSubmatch(match)
		now := s.inside(parts[3])
		if parts[3] == "workspace" {
			now = cmp.Or(s.givenWorkspace, now)
		}
		if moved(parts[2], now) {
			return parts[1] + now
		}
		return match
	})
}

// skill is a folder with a SKILL.md.
type skill struct {
	dir, text string
	// names are the folder's, and the one in the front matter.
	names []string
	// programs and keys are what it declares that it needs.
	programs, keys []string
}

func (s skill) isCalled(name string) bool {
	return slices.ContainsFunc(s.names, func(own string) bool { return strings.EqualFold(own, name) })
}

// skills returns those that an agent with this workspace had. Of two with one name, OpenClaw takes the first.
func (s *source) skills(workspace string) []skill {
	if found, read := s.skillsOf[workspace]; read {
		return found
	}
	folders := []string{resolve(workspace, "skills"), resolve(workspace, ".agents/skills"), resolve("", "~/.agents/skills"), s.inside("skills")}
	for _, extra := range s.config.child("skills").child("load").list("extraDirs") {
		folders = append(folders, firstFolder(s.places(extra)...))
	}
	var found []skill
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // Max of these folders do not exist.
		for _, entry := range entries {
			next, err := readSkill(filepath.Join(folder, entry.Name()))
			if err == nil && !slices.ContainsFunc(found, func(s skill) bool { return s.isCalled(entry.Name()) }) {
				found = append(found, next)
			}
		}
	}
	s.skillsOf[workspace] = found
	return found
}

func readSkill(dir string) (skill, error) {
	text, err := readText(filepath.Join(dir, "SKILL.md"))
	s := skill{dir: dir, text: text, names: []string{strings.ToValidUTF8(filepath.Base(dir), "")}}
	var front map[string]any
	_ = yaml.Unmarshal([]byte(text), &front) // This reads the first document. A skill without one declares nothing.
	if name := peek(front).word("name"); name != "" {
		s.names = append(s.names, name)
	}
	for _, product := range []string{"openclaw", "clawdbot", "moltbot"} {
		requires := peek(front).child("metadata").child(product).child("requires")
		s.programs = append(s.programs, requires.list("bins")...)
		s.keys = append(s.keys, requires.list("env")...)
	}
	s.keys = slices.DeleteFunc(s.keys, func(name string) bool { return !variableName.MatchString(name) })
	return s, err
}
