package app_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/store"
)

const (
	stretchPath = "manifests/stretch.toml"
	stretch     = "# Keep this comment.\nschedule.cron = \"0 10 * * *\"\npayload = { kind = \"message\", text = \"Stretch!\" }\n"
)

func editConfig(files ...args) llmtest.Reply {
	return llmtest.Use("editConfig", args{"summary": "A change", "files": files})
}

func earlier() args { return args{"path": stretchPath, "old": "0 10", "new": "30 9"} }

func (s *scene) propose(files ...args) slacktest.Post {
	s.t.Helper()
	s.has(s.chat("Change it", editConfig(files...)).Last(), "Not applied yet")
	return s.waitPost("Proposal:")
}

// whole returns a card's text with that of its thread, less the diff.
func (s *scene) whole(card slacktest.Post) string {
	text := card.Text
	for _, p := range s.Slack.Posts() {
		if p.Thread == card.TS && !strings.HasPrefix(p.Text, "The exact change") {
			text += "\n" + p.Text
		}
	}
	return text
}

// decide clicks, and returns the proposal once the buttons are gone.
func (s *scene) decide(p slacktest.Post, action string) (text string) {
	s.t.Helper()
	s.must(s.Slack.Click(s.ctx, owner, p, action))
	s.must(s.Slack.Wait(s.ctx, func() bool {
		for _, now := range s.Slack.Posts() {
			if now.TS == p.TS && len(now.Buttons) == 0 {
				text = now.Text
			}
		}
		return text != ""
	}))
	s.settle()
	return text
}

func (s *scene) underGit() {
	s.write(".gitignore", ".env\n")
	s.git("init", "-q", "-b", "main")
	s.git("add", ".")
	s.git("commit", "-qm", "Start")
}

func TestAProposalCanBeJudgedWithoutItsDiff(t *testing.T) {
	s := newScene(t)
	s.serve()
	p := s.propose(args{"path": "manifests/每日.toml", "content": `description = "Morning news"
model = "cheap"
maxOutputTokens = 1000
schedule.cron = "0 8 * * 1-5"
sources.news = { kind = "feed", url = "https://news.example/rss?key=${NEWS_KEY}" }
sources.load = { kind = "command", run = ["uptime"] }
payload = { kind = "agentTurn", message = "Digest." }
delivery = { to = "#markets", mention = ["@here"] }
`})
	s.has(s.whole(p), "Adds the job `每日`: Morning news", "at 08:00, Monday to Friday", "tomorrow 08:00; Thu 2027-01-07 08:00; Fri 2027-01-08 08:00",
		"asks fake/small, isolated", "Cost: at most 500,000 tokens", "runs the command `uptime`", "- New: reads `https://news.example/rss", "- New: pings",
		"⚠️ New: sends the secret `NEWS_KEY` to `news.example`", "`NEWS_KEY` is not set yet", "Its text: `Digest.`")
	s.lacks(p.Text, "schedule.cron")
	equal(s, "the diff's thread", s.waitPost(`+schedule.cron = "0 8 * * 1-5"`).Thread, p.TS)
	equal(s, "the file before a click", s.read("manifests/每日.toml"), "")

	s.job("stretch", stretch)
	p = s.propose(args{"path": stretchPath, "content": "enabled = false\n" + `payload = { kind = "command", run = "touch made" }`})
	s.has(p.Text, "Switches off", "runs the command `touch made`")

	p = s.propose(args{"path": "manifests/settings.toml", "old": `members = [`, "new": "chat.tools = [\"shell\"]\nallowHosts = [\"nas.local\"]\nmembers = [\"U0NEW00000\", "})
	s.has(p.Text, "⚠️ New: lets the model in chat run any command", "private host `nas.local`", "member `U0NEW00000`")
	s.lacks(p.Text, "member `"+member)
}

func TestApproveCommitsOnlyThoseFilesAndUndoRevertsStepByStep(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.write("level.txt", "the level is low")
	s.underGit()
	s.serve()
	p := s.propose(earlier(), args{"path": "prompts/level.md", "content": "Judge the level.\n"}, args{"path": "manifests/level.toml", "content": `sources.level = { kind = "file", path = "level.txt" }
payload = { kind = "agentTurn", file = "level.md" }`})
	s.write("mine.txt", "staged by hand")
	s.git("add", "mine.txt")
	s.serve()

	posts := len(s.Slack.Posts())
	s.has(s.decide(p, "approve"), "Approved by")
	equal(s, "the card that shows a first look", s.waitPost("the level is low").TS, p.TS)
	equal(s, "new messages", len(s.Slack.Posts())-posts+len(s.Slack.Ephemeral()), 0)
	s.has(s.chat("Is it done?").Prompt(), "Clicked Approve")
	equal(s, "the manifest", s.read(stretchPath), strings.Replace(stretch, "0 10", "30 9", 1))
	equal(s, "the commit", s.git("show", "--name-only", "--format="), "manifests/level.toml\nmanifests/stretch.toml\nprompts/level.md")
	s.has(s.git("log", "-1"), "A change", owner)
	equal(s, "what is staged", s.git("status", "--porcelain"), "A  mine.txt")
	s.has(s.command(owner, "why stretch"), "next today 09:30")

	s.must(s.Slack.Click(s.ctx, owner, p, "approve"))
	s.waitAnswer("applied already")
	equal(s, "commits after a second click", s.git("rev-list", "--count", "HEAD"), "2")

	s.must(s.bot.DB().Read(s.ctx, func(r *store.Reader) {
		s.has(r.Changes(s.clock.Now().AddDate(0, 0, -1))[0].Author, "the bot, for", owner)
	}))

	s.decide(s.propose(args{"path": stretchPath, "delete": true}), "approve")
	equal(s, "the deleted file", s.read(stretchPath), "")
	s.has(s.command(owner, "undo"), "Undone")
	s.has(s.read(stretchPath), "30 9")
	s.command(owner, "undo")
	equal(s, "the files after two undos", s.read(stretchPath)+s.read("manifests/level.toml"), stretch)
	s.has(s.command(owner, "undo"), "no change by the bot")
}

func TestTheModelCannotGiveATrialAnEvent(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.serve()
	s.has(s.chat("Try it", llmtest.Use("command", args{"line": "try stretch --event text"})).Last(), "only a person")
}

func TestEditsWorkWithoutGitAndARejectedOneChangesNothing(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.serve()
	rejected := s.propose(earlier())
	s.has(s.decide(rejected, "reject"), "Rejected")
	s.must(s.Slack.Click(s.ctx, owner, rejected, "approve"))
	s.waitAnswer("rejected already")
	equal(s, "the manifest", s.read(stretchPath), stretch)
	s.has(s.chat("Is it done?").Prompt(), "Clicked Reject")

	s.decide(s.propose(earlier()), "approve")
	s.has(s.read(stretchPath), "30 9")

	s.has(s.chat("Undo that", llmtest.Use("command", args{"line": "undo"})).Last(), "Not applied yet")
	s.has(s.read(stretchPath), "30 9")
	s.decide(s.waitPost("Undo: A change"), "approve")
	equal(s, "the manifest after the model's undo", s.read(stretchPath), stretch)
}

func TestALaterEditIsNeverOverwritten(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.serve()
	p := s.propose(earlier(), args{"path": "prompts/USER.md", "content": "Be brief.\n"})
	mine := strings.Replace(stretch, "0 10", "0 11", 1)
	s.job("stretch", mine)
	s.has(s.decide(p, "approve"), "Not applied")
	s.has(s.waitPost("Nothing was overwritten").Text, stretchPath)
	equal(s, "the files", s.read(stretchPath)+s.read("prompts/USER.md"), mine)

	p = s.propose(args{"path": "manifests/next.toml", "content": "after = \"stretch\"\n" + ask})
	s.must(os.Remove(filepath.Join(s.Dir, stretchPath)))
	s.has(s.decide(p, "approve"), "Not applied")

	s.decide(s.propose(args{"path": stretchPath, "content": stretch}), "approve")
	s.job("stretch", mine)
	s.has(s.command(owner, "undo"), "would overwrite a later edit")
	equal(s, "the manifest", s.read(stretchPath), mine)
}

func TestUndoCanPassOverWhatWasEditedOrRevertedByHand(t *testing.T) {
	s := newScene(t)
	s.serve()
	for _, name := range []string{"first", "edited", "removed"} {
		s.decide(s.propose(args{"path": "manifests/" + name + ".toml", "content": stretch}), "approve")
	}
	s.job("edited", stretch+"# mine\n")
	s.must(os.Remove(filepath.Join(s.Dir, "manifests/removed.toml")))
	s.has(s.chat("Undo that", llmtest.Use("command", args{"line": "undo"})).Last(), "a later edit of manifests/edited.toml", "undo --skip")
	s.has(s.command(owner, "undo --skip"), "manifests/first.toml")
	equal(s, "the files", s.read("manifests/first.toml")+s.read("manifests/edited.toml"), stretch+"# mine\n")
}

func TestAChangeThatWasWrittenBeforeACrashCountsAsAppliedWhileGitIsAtWork(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.underGit()
	s.serve()
	s.propose(earlier())
	s.must(s.bot.DB().Write(s.ctx, func(w *store.Tx) {
		w.MoveApproval(w.Approvals(store.EditFiles, store.Proposed)[0].ID, store.Proposed, store.Approved, s.clock.Now())
	}))
	s.job("stretch", strings.Replace(stretch, "0 10", "30 9", 1))
	s.must(s.Write(".git/index.lock", ""))
	s.serve()
	s.waitPost("Approved, and applied")
	s.must(os.Remove(filepath.Join(s.Dir, ".git/index.lock")))
	s.command(owner, "undo")
	equal(s, "the manifest", s.read(stretchPath), stretch)
}

func TestAnApprovalThatACrashCutOffIsFinished(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.serve()
	s.propose(earlier())
	s.must(s.bot.DB().Write(s.ctx, func(w *store.Tx) {
		w.MoveApproval(w.Approvals(store.EditFiles, store.Proposed)[0].ID, store.Proposed, store.Approved, s.clock.Now())
	}))
	s.serve()
	s.waitPost("Approved, and applied")
	s.has(s.read(stretchPath), "30 9")
}

func TestAFaultyEditGoesBackToTheModel(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.job("heartbeat", beat+`schedule.every = "30m"`)
	s.job("later", "wakeMode = \"next-heartbeat\"\n"+`payload = { kind = "systemEvent", text = "Water the plants." }`)
	s.job("broken", "wehn = 1")
	s.write(".env", "HIDDEN=hunter2-hunter2\n")
	s.must(os.Symlink("../.env", filepath.Join(s.Dir, "manifests/link.toml")))
	s.serve()
	for want, file := range map[string]args{
		"stretch.toml:2":       {"path": stretchPath, "old": "0 10", "new": "61 10"},
		"later.toml:1":         {"path": "manifests/heartbeat.toml", "delete": true},
		"matches none":         {"path": stretchPath, "old": "Stretch!", "new": "[secret]"},
		"../outside.toml":      {"path": "../outside.toml", "content": stretch},
		".env":                 {"path": ".env", "content": "A=b"},
		"manifests/x.go":       {"path": "manifests/x.go", "content": stretch},
		"would be ignored":     {"path": "manifests/#general.toml", "content": stretch},
		"tests/stretch.toml:1": {"path": "manifests/tests/stretch.toml", "content": "cases = 1"},
		"link.toml":            {"path": "manifests/link.toml", "content": stretch},
		"prompts/.hidden.m":    {"path": "prompts/.hidden.md", "content": "x"},
	} {
		s.has(s.chat("Change it", editConfig(file)).Last(), "Nothing was proposed", want)
	}
	equal(s, "proposals", len(s.Slack.Saying("Proposal:")), 0)
	for _, path := range []string{".env", "manifests/link.toml", "manifests/../.env"} {
		s.has(s.chat("Read it", llmtest.Use("readConfig", args{"path": path})).Last(), "Error")
	}
	s.has(s.chat("List", llmtest.Use("readConfig", args{})).Last(), stretchPath, "at 10:00 every day")
	s.has(s.chat("How?", llmtest.Use("readConfig", args{"path": "reference"})).Last(), "Take the first form that works", "cheap, smart")
	s.propose(earlier()) // another file's error is no obstacle
}

func TestGitIsTheOtherDoor(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.settings(`git = { pull = "1s", push = true }`)
	s.underGit()
	remote, other := t.TempDir(), t.TempDir()
	s.gitIn(remote, "init", "-q", "--bare", "-b", "main")
	s.git("remote", "add", "origin", remote)
	s.git("push", "-qu", "origin", "main")
	s.gitIn(other, "clone", "-q", remote, ".")
	push := func(path, text string) {
		s.gitIn(other, "pull", "-q")
		s.must(os.WriteFile(filepath.Join(other, path), []byte(text), 0o600))
		s.gitIn(other, "add", ".")
		s.gitIn(other, "commit", "-qm", "Edit")
		s.gitIn(other, "push", "-q")
	}
	s.serve()
	s.decide(s.propose(earlier()), "approve")

	for tick := ticks(s); !strings.Contains(s.gitIn(remote, "log", "--oneline"), "A change"); {
		tick()
	}
	push("manifests/hello.toml", "schedule.every = \"1d\"\npayload = { kind = \"message\", text = \"Pushed and live\" }")
	s.waitPost("Pushed and live")
	push("manifests/hello.toml", "wehn = true")
	s.waitPost("hello.toml:1")

	mine := strings.Replace(s.read(stretchPath), "Stretch!", "Mine", 1)
	s.must(s.Write(stretchPath, mine))
	push(stretchPath, strings.Replace(stretch, "Stretch!", "Theirs", 1))
	s.waitPost("git cannot keep the workspace in step")
	equal(s, "the uncommitted edit", s.read(stretchPath), mine)
	s.has(s.command(owner, "status"), "uncommitted changes are in the way")
}
