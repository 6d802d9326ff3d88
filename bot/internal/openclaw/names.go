package openclaw

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// markerPrefix starts the comment by which a later import knows a job.
	markerPrefix  = "# Imported from OpenClaw, id "
	promptsFolder = "prompts/openclaw"
	maxIDRunes    = 40
)

var (
	marker    = regexp.MustCompile(`(?m)^` + markerPrefix + `(\S+)`)
	plainKey  = regexp.MustCompile(`^[\w.:-]{1,64}$`)
	idLetters = regexp.MustCompile(`[\pL\pN][\pL\pM\pN]*`)
)

// names knows which jobs a workspace has already, and which paths are free.
type names struct {
	// imported holds the manifests that an earlier import wrote, by key.
	imported map[string]string
	// twins holds by behaviour the manifests that run, and those whose marker may have been deleted.
	twins map[string]string
	// sessions are the named ones that the workspace's own jobs use.
	sessions map[manifest.Session]bool
	taken    map[string]bool
	keys     map[string]int
}

func newNames(s *workspace.Snapshot) *names {
	n := &names{
		imported: map[string]string{}, twins: map[string]string{}, sessions: map[manifest.Session]bool{}, keys: map[string]int{},
		taken: map[string]bool{fold(workspace.SettingsPath): true, fold(manifestPath(workspace.All)): true},
	}
	for path, file := range s.Files {
		n.taken[fold(path)] = true
		if _, isJob := workspace.JobID(path); isJob && markerOf(file.Text) != "" {
			n.imported[markerOf(file.Text)] = path
		}
	}
	for _, job := range s.Jobs {
		own := markerOf(job.Inputs[job.Path]) == ""
		if job.Spec.Payload.Kind != manifest.Heartbeat && (own || job.Spec.Enabled) {
			n.twins[behaviour(job)] = job.Path
		}
		if own {
			n.sessions[job.Spec.SessionTarget] = true
		}
		if job.Spec.Payload.File != "" {
			n.taken[fold("prompts/"+job.Spec.Payload.File)] = true
		}
	}
	// These hold what a snapshot does not: test cases, folders, and files newer than it.
	for _, folder := range []string{"manifests", "manifests/tests", "prompts", promptsFolder} {
		entries, _ := os.ReadDir(filepath.Join(s.Dir, folder)) // a folder may be missing
		for _, entry := range entries {
			n.taken[fold(folder+"/"+entry.Name())] = true
		}
	}
	return n
}

func markerOf(text string) string { return cmp.Or(namesIn(marker, text)...) }

// behaviour is the same for jobs that do the same thing at the same times.
func behaviour(job *workspace.Job) string {
	p := job.Spec.Payload
	if p.Kind != manifest.Command {
		p.Cwd = "" // A model's job that was written by hand may have no folder.
	}
	var timing, text string
	if job.Schedule != nil {
		timing = job.Schedule.Key()
	}
	if job.Text != nil {
		text = job.Text.Literal()
	}
	return digest(fmt.Sprintf("%q", []string{timing, string(p.Kind), text, p.Run.String(), p.Cwd, fmt.Sprint(p.Env), string(job.Spec.Delivery.Mode), job.Target()}))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

// distinctKey tells apart the jobs of one store that share an id.
func (n *names) distinctKey(key string) string {
	n.keys[key]++
	if n.keys[key] > 1 {
		return fmt.Sprintf("%s#%d", key, n.keys[key])
	}
	return key
}

// freeID returns an id that is like name, and has neither a manifest nor test cases.
func (n *names) freeID(name string) string {
	return numbered(slug(name), func(id string) bool { return n.free(manifestPath(id)) && n.free("manifests/tests/"+id+".toml") })
}

// freePrompt returns a path for the text of the job with this id.
func (n *names) freePrompt(id string) string {
	return numbered(promptsFolder+"/"+id, func(stem string) bool { return n.free(stem + ".md") }) + ".md"
}

func (n *names) free(path string) bool { return !n.taken[fold(path)] }

func numbered(stem string, free func(string) bool) string {
	name := stem
	for i := 2; !free(name); i++ {
		name = fmt.Sprintf("%s-%d", stem, i)
	}
	return name
}

func manifestPath(id string) string { return "manifests/" + id + ".toml" }

// fold is the same for names that macOS takes for one file.
func fold(name string) string { return strings.ToLower(strings.ToUpper(norm.NFC.String(name))) }

// slug keeps a name's letters and digits, in any script.
func slug(name string) string {
	id := []rune(strings.Join(idLetters.FindAllString(norm.NFC.String(strings.ToLower(name)), -1), "-"))
	return cmp.Or(strings.TrimRight(string(id[:min(len(id), maxIDRunes)]), "-"), "job")
}
