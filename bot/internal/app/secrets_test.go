package app_test

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
)

// secretsDialog has the owner press a post's button for secrets, which must ask for just this one.
func (s *scene) secretsDialog(p slacktest.Post, name string) slacktest.View {
	s.t.Helper()
	before := len(s.Slack.Views())
	s.must(s.Slack.Click(s.ctx, owner, p, "secret"))
	s.must(s.Slack.Wait(s.ctx, func() bool { return len(s.Slack.Views()) > before }))
	dialog := s.Slack.Views()[before]
	equal(s, "the inputs", strings.Join(dialog.Inputs, " "), name)
	return dialog
}

// submit types a value, and waits for the answer that takes the dialog's place.
func (s *scene) submit(user string, dialog slacktest.View, name, value, answer string) {
	s.t.Helper()
	s.must(s.Slack.Submit(s.ctx, user, dialog, map[string]string{name: value}))
	_, err := s.Slack.WaitView(s.ctx, answer)
	s.must(err)
}

func TestASourceIsReadOnceItsSecretIsSet(t *testing.T) {
	s := newScene(t)
	site := s.newsSite()
	s.serve()
	p := s.propose(feedJob("${NEWS_URL}"))
	s.lacks(p.Text, "⚠️", "vigil secret set")
	s.must(s.Slack.Click(s.ctx, owner, p, "approve"))
	applied := s.waitPost("Approved by")
	s.settle()
	s.has(applied.Text, "`NEWS_URL` is not set yet")
	s.serve()

	s.must(s.Slack.Click(s.ctx, member, applied, "secret"))
	s.waitAnswer("Only an owner")
	s.submit(owner, s.secretsDialog(applied, "NEWS_URL"), "NEWS_URL", site.URL+"/feed?k=t0p-s3cret", "is stored")
	s.has(s.waitPost("Ready to read").Text, "台股大漲")
	s.has(s.read(".env"), "t0p-s3cret")
	s.lacks(s.chat("Done?").Prompt()+s.log.String(), "t0p-s3cret")
	equal(s, "posts with the secret", len(s.Slack.Saying("t0p-s3cret")), 0)
}

func TestADialogSetsOnlyWhatIsStillNamed(t *testing.T) {
	s := newScene(t)
	s.serve()
	p := s.propose(feedJob("https://news.example/${NEWS_KEY}/${LD_PRELOAD}/${VIGIL_X}"))
	s.has(p.Text, "vigil secret set LD_PRELOAD")
	dialog := s.secretsDialog(p, "NEWS_KEY")
	s.submit(member, dialog, "NEWS_KEY", "from-a-member", "Only an owner")

	dialog = s.secretsDialog(p, "NEWS_KEY")
	s.must(s.Slack.Click(s.ctx, owner, p, "reject"))
	s.waitPost("Rejected by")
	s.submit(owner, dialog, "NEWS_KEY", "too-late-now", "no job, setting or open proposal")
	equal(s, ".env", s.read(".env"), "")
}

func TestTheBotCommitsNoSecret(t *testing.T) {
	const value = "hunter2-hunter2"
	s := newScene(t)
	s.job("stretch", stretch)
	s.underGit()
	s.write(".env", "HIDDEN="+value+"\n")
	s.job("stretch", "# for now: "+value+"\n"+stretch)
	s.serve()
	s.has(s.chat("Change it", editConfig(earlier())).Last(), "Nothing was proposed", "`HIDDEN`", "`${HIDDEN}`")

	s.decide(s.propose(args{"path": stretchPath, "content": stretch + "# Mended.\n"}), "approve")
	s.has(s.command(owner, "undo"), "not undone", "HIDDEN", "undo --skip")

	p := s.propose(args{"path": "prompts/USER.md", "content": "My locker is opensesame-4711.\n"})
	s.write(".env", "HIDDEN="+value+"\nLOCKER=opensesame-4711\n")
	s.must(s.Slack.Click(s.ctx, owner, p, "approve"))
	s.waitAnswer("LOCKER")
	equal(s, "the files", s.read(stretchPath)+s.read("prompts/USER.md"), stretch+"# Mended.\n")
	s.lacks(s.git("log", "-p"), value, "opensesame")
	equal(s, "posts with the secret", len(s.Slack.Saying(value)), 0)
}
