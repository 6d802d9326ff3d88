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
func (k *Toolset) ForJob(job *workspace.Job) (instructions string, err error) {
	payload := job.Spec.Payload
	k.job, k.cwd, k.skills = job, "", nil
	if payload.Cwd != "" {
		k.cwd = k.absolute(payload.Cwd)
		if k.cwd == k.ownNotes() {
			_ = os.MkdirAll(k.cwd, 0o700) // Vigil makes this folder on first use. A failure shows below.
		}
		if info, err := os.Stat(k.cwd); err != nil || !info.IsDir() {
			return "", message.Error("files.noCwd", "path", payload.Cwd)
		}
	}
	for _, skill := range payload.Skills {
		dir := k.absolute(skill)
		if slices.Contains(k.skills, dir) {
			continue
		}
		if _, err := os.Stat(filepath.Join(dir, "SKILL.md")); errors.Is(err, fs.ErrNotExist) {
			return "", message.Error("files.noSkill", "path", skill)
		}
		text, err := k.readSkill(dir)
		if err != nil {
			return "", message.Error("files.unreadableSkill", "path", skill, "cause", err)
		}
		k.skills = append(k.skills, dir)
		instructions = agent.Join(instructions, prompts.Phrase("skill", filepath.Base(dir), dir, text))
	}
	k.Trail.Show(instructions)
	return instructions, nil
}

// readSkill returns the instructions of the skill in dir, as the model is shown them.
func (k *Toolset) readSkill(dir string) (string, error) {
	file, err := k.confine(dir, "SKILL.md", "SKILL.md", true)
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
	return k.Snapshot.Env.Redact(text), nil
}
