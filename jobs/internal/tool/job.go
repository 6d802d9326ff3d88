package tool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// frontMatter matches the head of a SKILL.md. It serves to choose a skill, and the job has chosen already.
var frontMatter = regexp.MustCompile(`(?s)\A---[ \t]*\n(?:.*?\n)??---[ \t]*(?:\n|\z)`)

// ForJob points the file tools and the shell at the job's cwd, and lets readFile read the
// folders of its skills. It returns the skills' instructions for the prompt, or an error
// that names the cwd or skill that is missing. Call it before Tools.
func (ts *Toolset) ForJob(job *workspace.Job) (instructions string, err error) {
	payload := job.Spec.Payload
	ts.job, ts.cwd, ts.skills = job, "", nil
	if payload.Cwd != "" {
		ts.cwd = ts.absolute(payload.Cwd)
		if ts.cwd == ts.ownNotes() {
			_ = os.MkdirAll(ts.cwd, 0o700) // Vigil makes this folder on first use. A failure shows below.
		}
		if info, err := os.Stat(ts.cwd); err != nil || !info.IsDir() {
			return "", message.Error("files.noCwd", "path", payload.Cwd)
		}
	}
	for _, skill := range payload.Skills {
		dir := ts.absolute(skill)
		if slices.Contains(ts.skills, dir) {
			continue
		}
		if _, err := os.Stat(filepath.Join(dir, "SKILL.md")); errors.Is(err, fs.ErrNotExist) {
			return "", message.Error("files.noSkill", "path", skill)
		}
		text, err := ts.readSkill(dir)
		if err != nil {
			return "", message.Error("files.unreadableSkill", "path", skill, "cause", err)
		}
		ts.skills = append(ts.skills, dir)
		instructions = agent.Join(instructions, prompts.Phrase("skill", filepath.Base(dir), dir, text))
	}
	ts.Trail.Show(instructions)
	return instructions, nil
}

// readSkill returns the instructions of the skill in dir, as the model is shown them.
func (ts *Toolset) readSkill(dir string) (string, error) {
	file, err := ts.confine(dir, "SKILL.md", "SKILL.md", true)
	if err != nil {
		return "", err
	}
	defer file.close()
	text, err := file.read()
	if err != nil {
		return "", err
	}
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	text = strings.TrimSpace(frontMatter.ReplaceAllString(text, ""))
	text = strings.ReplaceAll(text, "{baseDir}", dir)
	if size := llm.Estimate(text); size > workspace.SkillTokens {
		return "", message.Error("files.longSkill", "size", size, "limit", workspace.SkillTokens)
	}
	return ts.Snapshot.Env.Redact(text), nil
}
