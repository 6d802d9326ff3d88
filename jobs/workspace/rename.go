package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/text/plain"
)

// Fingerprint stands for what the manifest says, less its comments and its description. It survives a rename of the file,
// and a change to the manifest's other instances.
func (j *Job) Fingerprint() string {
	if j.digest != "" {
		return j.instance() + " " + j.digest
	}
	digest := sha256.New()
	for line := range strings.Lines(strings.TrimPrefix(j.Inputs[j.Path], "\ufeff")) {
		line = plain.Line(line)
		if line != "" && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "description =") {
			_, _ = io.WriteString(digest, line+"\n") // A hash takes any write.
		}
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

// likenesses are what a job shares with its own earlier version under another name, though it has been edited too.
// Each is enough: the same sources, or the same description and task or, with no sources, either of those.
func (j *Job) likenesses() (likenesses []string) {
	add := func(parts ...string) {
		if !slices.Contains(parts, "") {
			likenesses = append(likenesses, fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", j.instance(), parts))))
		}
	}
	p := j.Spec.Payload
	task := p.Text + p.Message + p.File + p.Run.String()
	var sources []string
	for _, s := range j.Sources {
		sources = append(sources, s.Signature())
	}
	if sources == nil {
		add("task", task)
		add("description", j.Spec.Description)
	}
	add("sources", strings.Join(slices.Sorted(slices.Values(sources)), " "))
	add("both", j.Spec.Description, task)
	return likenesses
}

// Identity is what a job is known by under another name: its Fingerprint, and then its likenesses. It is stored.
func (j *Job) Identity() []string { return append([]string{j.Fingerprint()}, j.likenesses()...) }

// MatchRenames pairs each added job with one that has gone and said the same or, failing that, with the only one that is like it.
// gone has the Identity of each by its id. The result has each renamed job's old id by its new one.
func MatchRenames(gone map[string][]string, added []*Job) map[string]string {
	idsWith := map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(gone)) {
		for _, digest := range gone[id] {
			idsWith[digest] = append(idsWith[digest], id)
		}
	}
	oldIDs, taken := map[string]string{}, map[string]bool{}
	candidates := func(digest string) []string {
		idsWith[digest] = slices.DeleteFunc(idsWith[digest], func(id string) bool { return taken[id] })
		return idsWith[digest]
	}
	for _, job := range added {
		if same := candidates(job.Fingerprint()); len(same) > 0 {
			oldIDs[job.ID], taken[same[0]] = same[0], true
		}
	}
	for _, job := range added {
		for _, likeness := range job.likenesses() {
			if alike := candidates(likeness); len(alike) == 1 && oldIDs[job.ID] == "" {
				oldIDs[job.ID], taken[alike[0]] = alike[0], true
			}
		}
	}
	return oldIDs
}
