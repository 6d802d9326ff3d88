package openclaw

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// stateFolder matches the path of OpenClaw's own folder, under any of its names, as Unix or Windows writes it.
const stateFolder = `(?:~|\$HOME|%\w+%|\$env:\w+|[A-Za-z]:[\\/]+Users[\\/]+[\pL\pN .-]+|(?:[A-Za-z]:)?(?:[\\/]+[\pL\pN_.-]+)*)[\\/]+\.(?:openclaw|clawdbot|moltbot)[\w-]*[\\/]+`

var (
	statePrefix = lazyRegexp(`^` + stateFolder)
	// backslashed matches a relative path as Windows writes it.
	backslashed = lazyRegexp(`[\w.-]+(?:\\[\w.-]*[\w-])+`)
	backslashes = lazyRegexp(`\\+`)
)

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

func slashed(path string) string { return backslashes().ReplaceAllString(path, "/") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil || os.IsPermission(err)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func firstFile(paths ...string) string   { return first(paths, exists) }
func firstFolder(paths ...string) string { return first(paths, isFolder) }

func first(paths []string, fits func(string) bool) string {
	if at := slices.IndexFunc(paths, fits); at >= 0 {
		return paths[at]
	}
	return ""
}

// inside returns a path in OpenClaw's folder, or "" if there is none.
func (s *source) inside(name string) string { return resolve(s.folder, name) }

// places returns where a path from the config may be. The folder comes first, since it may be a copy from another machine.
func (s *source) places(path string) []string {
	if path == "" {
		return nil
	}
	return []string{s.inside(slashed(statePrefix().ReplaceAllString(path, ""))), s.inside(slashed(path))}
}

// workspace returns the folder in which an agent worked, or "" if it is not found.
func (s *source) workspace(id string) string {
	if id != s.defaultAgent {
		own := firstFolder(append(s.places(s.writtenWorkspace(id)), s.inside("workspace-"+slug(id)))...)
		if own != "" || s.agent(id).present() {
			return cmp.Or(own, s.givenWorkspace)
		}
	}
	folders := slices.Concat([]string{s.givenWorkspace}, s.places(s.writtenWorkspace(s.defaultAgent)), []string{s.inside("workspace")})
	// The folder may be the workspace itself. With a config in it, it also holds keys, which no job is to read.
	if !s.config.present() && firstFile(s.inside(checklistName), s.inside("AGENTS.md")) != "" {
		folders = append(folders, s.folder)
	}
	return firstFolder(folders...)
}

// writtenWorkspace is an agent's workspace as the config gives it, or "".
func (s *source) writtenWorkspace(id string) string {
	if id == s.defaultAgent {
		return cmp.Or(s.agent(id).word("workspace"), s.defaults().word("workspace"))
	}
	return s.agent(id).word("workspace")
}

// relocate corrects an agent's paths into OpenClaw's folder or into its workspace, if those are now elsewhere.
func (s *source) relocate(text, agent string) string {
	home := s.workspace(agent)
	roots := stateFolder + `([\w-]+)`
	old := strings.TrimRight(slashed(s.writtenWorkspace(agent)), "/")
	if !statePrefix().MatchString(old) && strings.Contains(old, "/") && old[0] != '.' {
		roots = strings.ReplaceAll(regexp.QuoteMeta(old), "/", `[\\/]+`) + `[\w-]*|` + roots
	}
	if s.pathForms[roots] == nil {
		// The groups take what comes before the path, the folder that may have moved, its name in OpenClaw's folder, and the rest.
		s.pathForms[roots] = regexp.MustCompile(`(^|[^\w/\\.~$-])(` + roots + `)((?:\\+[^\s\\"'\x60]*)*)`)
	}
	text = s.pathForms[roots].ReplaceAllStringFunc(text, func(match string) string {
		parts := s.pathForms[roots].FindStringSubmatch(match)
		now := s.inside(parts[3])
		switch parts[3] {
		case "":
			if slashed(parts[2]) != old {
				return match // Its name only starts like the workspace's.
			}
			now = home
		case "workspace":
			now = firstFolder(s.givenWorkspace, now, s.workspace(s.defaultAgent))
		}
		if !isFolder(now) || resolve("", strings.Replace(parts[2], "$HOME", "~", 1)) == now {
			return match
		}
		return parts[1] + now + slashed(parts[4])
	})
	return backslashed().ReplaceAllStringFunc(text, func(path string) string {
		if exists(resolve(home, slashed(path))) {
			return slashed(path)
		}
		return path
	})
}
