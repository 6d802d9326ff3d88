package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source"
)

// ChecklistTokens is how much of its checklist a beat is shown.
const ChecklistTokens = 12_000

// SkillTokens is the most that one skill's instructions may take in a prompt.
const SkillTokens = 12_000

// often is how many slots a day make a job frequent enough to want a `when`.
const often = 12

// aboutTheTalk matches the words, in English and Chinese, with which a text may refer to the conversation or to who is in it.
var aboutTheTalk = regexp.MustCompile(`(?i)\b(conversations?|chats?|we|us|our|I|me|my|discuss\w*|talk\w*|said|told|asked|mention\w*|earlier|above|recap|day|today|week)\b|` +
	`對話|对话|聊|討論|讨论|我|說過|说过|提過|提过|總結|总结|回顧|回顾|今天|今日|剛才|刚才|之前`)

// aboutTheWorld matches the words with which a text names something outside as its subject.
var aboutTheWorld = regexp.MustCompile(`(?i)https?://|\b(news|headlines|weather|forecast|prices?|stocks?|markets?)\b|新聞|新闻|天氣|天气|股|價格|价格|匯率|汇率`)

// writtenPing matches Slack's own form of a mention.
var writtenPing = regexp.MustCompile(`<(@[UW]|!here|!channel|!everyone|!subteam)`)

// Advice returns what loads and runs, but is likely to cost more than it need, or not to work.
func (s *Snapshot) Advice() []manifest.Problem { return advisor{s}.all() }

// advisor looks a snapshot over for Advice.
type advisor struct{ *Snapshot }

func (a advisor) all() (advice []manifest.Problem) {
	unset := map[string]bool{}
	given := map[manifest.Problem]bool{}
	need := func(path, name, what string) {
		if name != "" && a.Env.Get(name) == "" && !unset[name] {
			unset[name] = true
			advice = append(advice, manifest.Problem{Path: path, Message: fmt.Sprintf("%s is not set, so %s will fail: run `vigil secret set %s`", name, what, name)})
		}
	}
	need(SettingsPath, a.Settings.ChatModels[0].Provider.APIKeyEnv, "chat and jobs that use that provider")
	for _, job := range a.Jobs {
		if !job.Spec.Enabled {
			continue
		}
		for _, name := range job.Needs(a.Settings) {
			need(job.Path, name, "this job")
		}
		for _, message := range slices.Concat(a.jobAdvice(job), a.workerAdvice(job), a.folderAdvice(job)) {
			one := manifest.Problem{Path: job.Path, Message: message}
			if !given[one] { // A manifest's instances mostly get the same advice.
				given[one] = true
				advice = append(advice, one)
			}
		}
	}
	return slices.Concat(advice, a.strayManifests(), a.upgradeAdvice())
}

// strayManifests tells of the manifests in subfolders, which are not loaded.
func (a advisor) strayManifests() (advice []manifest.Problem) {
	if a.Dir == "" {
		return nil
	}
	// A folder that cannot be read only goes without advice.
	_ = fs.WalkDir(os.DirFS(a.Dir), ManifestsDir, func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		ignored := Litter(entry.Name()) || name == TestsDir
		switch {
		case entry.IsDir() && ignored:
			return fs.SkipDir
		case !entry.IsDir() && !ignored && path.Dir(name) != ManifestsDir && strings.EqualFold(path.Ext(name), ".toml"):
			advice = append(advice, manifest.Problem{
				Path: name, Message: "a manifest in a subfolder is not loaded: move it to manifests/ if it should run, and use [each.<name>] for jobs that are alike",
			})
		}
		return nil
	})
	return advice
}

func (a advisor) jobAdvice(job *Job) (advice []string) {
	spec := job.Spec
	beat := spec.Payload.Kind == manifest.Heartbeat
	if job.NeedlesslyMain() {
		advice = append(advice, `it runs in the main session but seems to need no conversation, which it pays for at each run: `+
			`leave it if it must know what was said, and otherwise use kind = "agentTurn", with memory = true if it should know your watches`)
	}
	if job.Ungated() {
		advice = append(advice, fmt.Sprintf("it calls a model up to %d times a day and has no when: add a source and a when, or reuse = \"4h\", so that a check that finds nothing is free", job.Schedule.MaxPerDay()))
	}
	alias := a.Settings.Cheaper(job)
	if beat && job.Scheduled() && alias != "" {
		advice = append(advice, fmt.Sprintf("the heartbeat runs on the expensive model %s: add model = %q", job.Models[0].ID, alias))
	} else if beat && job.Scheduled() && spec.Model == "" && len(a.Settings.Models) < 2 {
		advice = append(advice, "the heartbeat runs on the same model as chat, which may be expensive: give it a cheaper model")
	}
	if llm.Estimate(job.Checklist) > ChecklistTokens {
		advice = append(advice, fmt.Sprintf("a beat is shown only the first %d tokens of its checklist: shorten %s, or move a part to a job of its own", ChecklistTokens, job.PromptPath()))
	}
	if job.instance() != "" && spec.Payload.File != "" && strings.Contains(job.Inputs[job.PromptPath()], "${each.") {
		advice = append(advice, fmt.Sprintf("${each.<key>} is replaced only in the manifest, and not in %s: move those instructions to payload.message", job.PromptPath()))
	}
	if spec.Webhook != nil && a.Settings.HTTP.Listen == "" {
		advice = append(advice, "its webhook cannot be reached: set listen under [http] in "+SettingsPath)
	}
	if job.Text != nil && spec.Payload.Kind == manifest.Message && writtenPing.MatchString(job.Text.Literal()) {
		advice = append(advice, `a <@…> in a text pings nobody: add the person to [people] in `+SettingsPath+` and write {{ mention("name") }}, or use delivery.mention`)
	}
	for _, name := range a.Env.Found(job.Inputs[job.Path]) {
		advice = append(advice, fmt.Sprintf("its text holds the value of %s, which git would keep: write ${%s} in its place or, if that is no secret, move it from .env to [env] in %s", name, name, SettingsPath))
	}
	if spec.Schedule == nil && !job.HasEvents() && a.pressedFrom[job.ID] == nil {
		advice = append(advice, "nothing starts it but `run`: add a [schedule] if it should run by itself")
	}
	if spec.WakeMode == manifest.WakeNextHeartbeat && hasOwnTurn(spec) {
		advice = append(advice, `the heartbeat takes its event up, so its own model, tools, postWhen and delivery are not used: write wakeMode = "now" to use them`)
	}
	return advice
}

// hasOwnTurn reports whether a job sets anything that only a turn of its own would use.
func hasOwnTurn(spec manifest.Job) bool {
	p, d := spec.Payload, spec.Delivery
	return spec.Model+spec.PostWhen+p.Cwd+d.To+d.DedupeKey != "" || len(spec.Output)+len(p.Tools)+len(p.Skills) > 0 ||
		d.Mode != manifest.Announce || d.Cooldown > 0 || d.QuietHours != nil
}

// folderAdvice looks for a job's cwd and skills. A missing one is no error, since the job may run on another machine.
func (a advisor) folderAdvice(job *Job) (advice []string) {
	p := job.Spec.Payload
	for _, skill := range p.Skills {
		if file := ReadFile(filepath.Join(source.Path(a.Dir, skill), "SKILL.md")); llm.Estimate(file.Text) > SkillTokens {
			advice = append(advice, fmt.Sprintf("the skill %s is over %d tokens, so a run will fail: move a part of its SKILL.md to another file in its folder", skill, SkillTokens))
		} else if file.Unreadable != "" {
			advice = append(advice, fmt.Sprintf("the skill %s has no SKILL.md on this machine, so a run here will fail: put it there, or correct payload.skills", skill))
		}
	}
	if p.Cwd == "" || p.Kind == manifest.Command && job.Spec.RunsOn != "" {
		return advice
	}
	cwd := source.Path(a.Dir, p.Cwd)
	name, _ := filepath.Rel(a.Dir, cwd)
	info, err := os.Stat(cwd)
	usesFiles := p.Tools.Any(func(tool manifest.Tool) bool { return tool.Files })
	switch {
	case name == NotesDir && p.Kind.UsesModel(): // Vigil makes this folder on first use.
	case err != nil || !info.IsDir():
		advice = append(advice, fmt.Sprintf("the folder %s is not on this machine, so a run here will fail: create it, or correct payload.cwd", p.Cwd))
	case usesFiles && filepath.IsLocal(name) && !strings.HasPrefix(name, NotesDir+"/"):
		advice = append(advice, fmt.Sprintf("its folder %s is in this workspace, where the file tools reach only notes/: move it under notes/, or out of the workspace", p.Cwd))
	}
	return advice
}

// NeedlesslyMain guesses that a system event has no use for the conversation: it has a subject
// outside, and no word that may point inside. Advice that rests on it must say that it is a guess.
func (j *Job) NeedlesslyMain() bool {
	if j.Spec.Payload.Kind != manifest.SystemEvent || j.Spec.WakeMode != manifest.WakeNow || j.readsConversation() {
		return false
	}
	text := j.Text.Literal()
	return (len(j.Sources) > 0 || aboutTheWorld.MatchString(text)) && !aboutTheTalk.MatchString(text)
}

// Ungated reports whether the job calls a model often, whether or not there is news.
func (j *Job) Ungated() bool {
	idle := j.Spec.Payload.Kind == manifest.Heartbeat && j.Checklist == ""
	gated := j.When != nil || j.Spec.Reuse > 0
	return j.Spec.Payload.Kind.UsesModel() && !gated && !idle && j.Schedule != nil && j.Schedule.MaxPerDay() >= often
}

// workerAdvice says where runsOn cannot work, or does nothing.
func (a advisor) workerAdvice(job *Job) []string {
	switch name := job.Spec.RunsOn; {
	case name == "":
	case a.Env.Get(DatabaseURLVar) == "":
		return []string{fmt.Sprintf("runsOn = %q needs PostgreSQL, and with SQLite there are no workers: run `vigil secret set %s`, or remove runsOn", name, DatabaseURLVar)}
	case !job.NeedsWorker():
		return []string{"runsOn does nothing here, since workers take only a command payload, and http, feed, calendar, imap, file and command sources: remove it"}
	}
	return nil
}
