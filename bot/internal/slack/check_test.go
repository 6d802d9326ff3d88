package slack

import (
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"go.yaml.in/yaml/v3"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

func TestTheEmbeddedManifestIsTheRoots(t *testing.T) {
	root, err := os.ReadFile("../../../app-manifest.yml")
	if err != nil {
		t.Fatal(err)
	}
	if string(root) != appManifest {
		t.Error("the copy of app-manifest.yml differs: run go generate ./bot/internal/slack")
	}
}

func TestTheLinkHoldsTheManifest(t *testing.T) {
	link, err := url.Parse(CreateAppURL())
	if err != nil {
		t.Fatal(err)
	}
	var got, want map[string]any
	equal(t, yaml.Unmarshal([]byte(link.Query().Get("manifest_yaml")), &got), nil)
	equal(t, yaml.Unmarshal([]byte(appManifest), &want), nil)
	equal(t, got, want)
	equal(t, link.Host+link.Path+" "+link.Query().Get("new_app"), "api.slack.com/apps 1")
}

// The fake refuses what the manifest lacks, and lists what it has and nothing needed.
func TestTheManifestHasExactlyWhatIsUsed(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	var declared struct {
		OAuth struct{ Scopes struct{ Bot []string } } `yaml:"oauth_config"`
	}
	r.ok(yaml.Unmarshal([]byte(appManifest), &declared))
	equal(t, declared.OAuth.Scopes.Bot, slices.Sorted(strings.FieldsSeq(scopes+" files:read")))
	assert.Contains(t, strings.Join(r.slack.Unused(), " "), "files:read", "app_mention", "message.im")

	heard := make(chan view.Incoming, 10)
	h := showing(jobList(1))
	h.hear = func(m view.Incoming) error { heard <- m; return nil }
	r.listen(h)
	for _, target := range []string{"#general", "#private", slacktest.Owner} {
		channel, err := r.client.Resolve(r.ctx, target)
		r.ok(err)
		m := post.Part{Key: target, Channel: channel, Text: "hi"}
		ts := r.say(slacktest.Message{Channel: channel, Thread: r.send(m).TS, Text: mention})
		_, err = r.client.Find(r.ctx, m, time.Now())
		r.ok(err)
		r.client.Working(r.ctx, channel, ts)()
	}
	equal(t, len(heard), 5) // three messages, two of them also as mentions
	r.say(slacktest.Message{File: "a.txt"})
	for len(heard) > 1 {
		<-heard
	}
	_, err := r.client.Download(r.ctx, (<-heard).Files[0], 1)
	r.ok(err)
	_, err = r.slack.Command(r.ctx, slacktest.Owner, "list")
	r.ok(err)
	_, err = r.slack.OpenHome(r.ctx, slacktest.Owner)
	r.ok(err)
	equal(t, r.client.UserName(r.ctx, "U1"), "Person U1")
	r.client.Close()
	equal(t, r.slack.Unused(), []string{})
}

func TestUserNameFallsBackToTheID(t *testing.T) {
	r := newRig(t, manifestWithout(t, "users:read"))
	equal(t, r.client.UserName(r.ctx, "U1"), "U1")
}

func TestProfile(t *testing.T) {
	r := newRig(t, slacktest.Options{Zone: "Asia/Taipei", Locale: "zh-TW"})
	got, err := r.client.Profile(r.ctx, "U1")
	r.ok(err)
	equal(t, got, Profile{Name: "Person U1", Zone: "Asia/Taipei", Locale: "zh-TW"})
}

// check returns each finding as a line.
func (r *rig) check(targets ...string) (lines []string) {
	for _, f := range r.client.Check(r.ctx, targets) {
		lines = append(lines, strings.TrimSpace(f.Subject.String()+" "+f.Problem.String()))
	}
	return lines
}

func TestReadingFilesIsOptional(t *testing.T) {
	r := newRig(t, manifestWithout(t, "files:read"))
	equal(t, r.check(), []string{"Slack: bot token", "Slack: app token", "Slack: scopes"})
}

func TestCheck(t *testing.T) {
	r := newRig(t, manifestWithout(t, "reactions:write"))
	equal(t, r.check("#markets", "#closed", slacktest.Closed, "#markets", slacktest.Private, "U1"), []string{
		"Slack: bot token",
		"Slack: app token",
		"Slack: scopes the app lacks reactions:write: " + message.New("slack.cureScopes").String(),
		"Slack: #closed the bot is not in a channel #closed: " + message.New("slack.cureName").String(),
		"Slack: #markets",
		"Slack: " + slacktest.Closed + " the bot is not in a channel #" + slacktest.Closed + ": " + message.New("slack.cureName").String(),
		"Slack: " + slacktest.Private,
		"Slack: U1",
	})
	equal(t, []int{r.slack.Calls("chat.postMessage"), r.slack.Connections()}, []int{0, 0})

	r.use(slacktest.AppToken, slacktest.BotToken)
	equal(t, r.check("#markets"), []string{
		"Slack: bot token SLACK_BOT_TOKEN is not a bot's token: " + message.New("slack.cureBotToken").String(),
		"Slack: app token Slack refused the app token (not_allowed_token_type): " + message.New("slack.cureAppToken").String(),
	})
}
