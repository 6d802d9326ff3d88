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
	applied := s.waitPost("Applied:")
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
