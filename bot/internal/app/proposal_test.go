package app_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
)

// newsSite has a feed at /feed, and nothing else.
type newsSite struct {
	*httptest.Server
	requests atomic.Int32
}

func (s *scene) newsSite() *newsSite {
	site := &newsSite{}
	site.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.requests.Add(1)
		if r.URL.Path != "/feed" {
			http.NotFound(w, r)
			return
		}
		_, _ = fmt.Fprint(w, `<rss version="2.0"><channel><item><guid>1</guid><title>台股大漲</title></item></channel></rss>`)
	}))
	s.t.Cleanup(site.Close)
	return site
}

func feedJob(address string) args {
	return args{"path": "manifests/news.toml", "content": fmt.Sprintf(`schedule.cron = "0 8 * * *"
when = "len(s.new) > 0"
sources.s = { kind = "feed", url = %q }
payload = { kind = "agentTurn", message = "整理一下。" }
`, address)}
}

const allowLoopback = "allowHosts = [\"127.0.0.1\"]\n"

func TestAProposalIsTriedFirst(t *testing.T) {
	s := newScene(t)
	site := s.newsSite()
	s.settings(allowLoopback)
	s.serve()
	wrong := feedJob(site.URL + "/gone")
	s.has(s.chat("Watch it", editConfig(wrong)).Last(), "Nothing was proposed", "404", "anyway")
	equal(s, "proposals", len(s.Slack.Saying("Proposal:")), 0)

	s.chat("It will be back", llmtest.Use("editConfig", args{"summary": "Despite that", "files": []args{wrong}, "anyway": true}))
	s.has(s.waitPost("Despite that").Text, "failed", "404")

	p := s.propose(feedJob(site.URL + "/feed"))
	s.has(p.Text, "found: `台股大漲`", "only when there is something new", "for each run with news")
	s.lacks(p.Text, "⚠️", "likely", "len(", "{")
	before := site.requests.Load()
	s.has(s.decide(p, "approve"), "applied")
	equal(s, "requests after approval", site.requests.Load(), before)
}

func TestOnlyAProposalThatHasReadSomethingGuardsTheRestOfTheTurn(t *testing.T) {
	s := newScene(t)
	site := s.newsSite()
	s.settings(allowLoopback)
	s.serve()
	fetch := llmtest.Use("fetch", args{"url": site.URL + "/feed?unshown"})
	s.has(s.chat("Remind me", editConfig(args{"path": stretchPath, "content": stretch}), fetch).Last(), "台股大漲")
	s.has(s.chat("Watch it", editConfig(feedJob(site.URL+"/feed")), fetch).Last(), "only an address that it was shown")
}

func TestASourceThatFailsAfterApprovalGivesTheModelOneTurn(t *testing.T) {
	s := newScene(t)
	site := s.newsSite()
	s.serve()
	p := s.propose(feedJob(site.URL + "/gone"))
	s.has(p.Text, "⚠️ New: reaches the private address")
	equal(s, "requests before approval", site.requests.Load(), 0)

	s.replies(llmtest.Say("That page is gone."))
	s.decide(p, "approve")
	equal(s, "the explanation's channel", s.waitPost("That page is gone.").Channel, p.Channel)
	s.has(s.calls()[0].Last(), "a new source failed", "404")
	s.serve()
	equal(s, "turns", len(s.calls()), 1)
	equal(s, "notices", len(s.Slack.Saying("404")), 1)
}

func TestAProposalSaysWhatElseComesWithIt(t *testing.T) {
	s := newScene(t)
	site := s.newsSite()
	s.settings(allowLoopback)
	job := feedJob(site.URL + "/feed")["content"].(string)
	s.job("news", job)
	s.underGit()
	s.job("news", job+"# mine\n")
	s.serve()
	answer := s.chat("Change it", editConfig(args{"path": "manifests/news.toml", "old": "/feed", "new": "/feed?token=abc123xyz"})).Last()
	s.has(answer, "${NAME}")
	p := s.waitPost("Proposal:")
	s.has(p.Text, "edited `manifests/news.toml` by hand", "seems to hold a token", "No longer: reads")
	s.lacks(s.whole(p), "abc123xyz", "afresh")

	p = s.propose(args{"path": "manifests/tidy.toml", "content": `payload = { kind = "agentTurn", message = "Tidy.", cwd = "~/inbox", skills = ["~/skills/tidy"], tools = ["writeFile"] }`})
	s.has(s.whole(p), "⚠️ New: lets the model's tools work in the folder `~/inbox`", "- New: follows the skill in `~/skills/tidy`")

	p = s.propose(args{"path": "manifests/ops.toml", "content": `onMessage = "#general"
when = "event.bot"
payload = { kind = "message", text = "Trouble." }
delivery.reply = true
alert = { for = "5m", repeat = "30m" }`})
	s.has(s.whole(p), "Posts to: the thread of each message in #general", "has held for 5 minutes", "every 30 minutes")
	s.lacks(p.Text, "DM")
}

func TestAProposalInChinese(t *testing.T) {
	s := newScene(t)
	site := s.newsSite()
	s.settings(allowLoopback + `language = "zh-TW"`)
	s.serve()
	s.chat("請設定", editConfig(feedJob(site.URL+"/feed"),
		args{"path": "manifests/settings.toml", "old": `timezone = "UTC"`, "new": `timezone = "Asia/Taipei"`},
		args{"path": "prompts/USER.md", "content": "請簡短回答。\n"}))
	p := s.waitPost("提案")
	s.has(p.Text, "新增工作 `news`", "看到：`台股大漲`", "改用 `Asia/Taipei` 的時間")
	s.has(s.whole(p), "有新內容時才會", "加上：`請簡短回答。`")
}

func TestAReadOnlyWorkspaceIsNotEdited(t *testing.T) {
	s := newScene(t)
	state := t.TempDir()
	s.write(".env", "VIGIL_STATE_DIR="+state+"\n")
	for _, folder := range []string{filepath.Join(s.Dir, "manifests"), s.Dir} {
		s.must(os.Chmod(folder, 0o500))
		t.Cleanup(func() { s.must(os.Chmod(folder, 0o700)) })
	}
	s.serve()
	s.has(s.chat("Remind me", editConfig(args{"path": stretchPath, "content": stretch})).Last(), "Nothing was proposed", "read-only")
	s.has(s.command(owner, "undo"), "read-only")
}

func TestAFamilyOfJobsIsDescribedOnce(t *testing.T) {
	s := newScene(t)
	site := s.newsSite()
	s.settings(allowLoopback)
	s.serve()
	family := feedJob(site.URL + "/feed?of=${each.topic}")
	family["content"] = family["content"].(string) + "[each.a]\ntopic = \"chips\"\n[each.b]\ntopic = \"ships\"\n"
	p := s.propose(family)
	s.has(s.whole(p), "2 jobs: `news/a`, `news/b`", "feed?of=chips", "feed?of=ships")
	s.lacks(p.Text, "secret")
	for _, line := range []string{"Adds the job", "- When:", "- Cost:"} {
		equal(s, line, strings.Count(p.Text, line), 1)
	}
}

func TestANewProposalForTheSameFilesWithdrawsTheOlder(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.serve()
	first := s.propose(earlier())
	other := s.propose(args{"path": "prompts/STYLE.md", "content": "Be brief.\n"})
	s.has(s.chat("No, later", editConfig(args{"path": stretchPath, "old": "0 10", "new": "0 11"})).Last(), "withdraws")
	withdrawn := s.waitPost("Withdrawn")
	equal(s, "the withdrawn card", withdrawn.TS, first.TS)
	equal(s, "its buttons", len(withdrawn.Buttons), 0)

	s.must(s.Slack.Click(s.ctx, owner, first, "approve"))
	s.waitAnswer("Withdrawn")
	equal(s, "the manifest", s.read(stretchPath), stretch)
	s.decide(other, "approve")
	s.has(s.chat("Hello").Prompt(), "Be brief.")
}

func TestANewModelIsTriedFirst(t *testing.T) {
	s := newScene(t)
	s.serve()
	choose := func(model string) llmtest.Reply {
		return editConfig(args{"path": "manifests/settings.toml", "old": "fake/small", "new": model})
	}
	s.has(s.chat("Switch", choose("fake/nope"), llmtest.Fail(http.StatusNotFound)).Last(), "Nothing was proposed", "fake/nope", "anyway")
	equal(s, "the model that was tried", s.calls()[1].Model, "nope")
	equal(s, "proposals", len(s.Slack.Saying("Proposal:")), 0)

	s.chat("Switch", choose("fake/tiny"), llmtest.Say("OK"))
	s.has(s.waitPost("Proposal:").Text, "`fake/tiny` was tried, and works")
}

func TestAChangeOfZoneSaysWhatBecomesOfReminders(t *testing.T) {
	s := newScene(t)
	s.serve()
	s.chat("Remind me", llmtest.Use("remind", args{"at": "2027-01-06 09:00", "text": "Send the report"}))
	p := s.propose(args{"path": "manifests/settings.toml", "old": `"UTC"`, "new": `"America/New_York"`})
	s.has(p.Text, "`Send the report`, set for tomorrow 09:00, comes at tomorrow 04:00")
	s.decide(p, "approve")
	s.pass(24 * time.Hour)
	_, err := s.Slack.WaitButton(s.ctx, "done")
	s.must(err)
}

func TestAnOwnerCanPayOnceForAReplaysUndecidedTurns(t *testing.T) {
	s := newScene(t)
	page := s.site("text/plain", "")
	s.job("news", `sources.page = { kind = "http", url = "`+page.url+`" }
payload = { kind = "agentTurn", message = "Tell me all." }`)
	s.serve()
	for i := range 7 {
		page.page.Store(new(fmt.Sprintf("Story number %d is out.", i)))
		s.run("news", llmtest.Say(fmt.Sprint("News ", i)))
		s.pass(time.Hour)
	}
	p := s.propose(args{"path": "manifests/news.toml", "old": "me all", "new": "me of shipping"})
	s.has(p.Text, "last week: 7 posts; with this, only 7 runs might post")
	s.has(fmt.Sprint(p.Buttons), "replay", "$0.0")

	s.replies(llmtest.Say("A ferry strike."), llmtest.Say("NO_REPLY"))
	s.must(s.Slack.Click(s.ctx, member, p, "replay"))
	s.waitAnswer("Only an owner")
	equal(s, "calls for a member", len(s.calls()), 0)
	s.must(s.Slack.Click(s.ctx, owner, p, "replay"))
	result := s.waitPost("A ferry strike.")
	equal(s, "the result's thread", result.Thread, p.TS)
	s.has(result.Text, "with this, 1, and 2 runs are undecided")

	s.must(s.Slack.Click(s.ctx, owner, p, "replay"))
	s.waitAnswer("asked already")
	equal(s, "calls", len(s.calls()), 5)
	s.has(s.decide(p, "approve"), "Approved by")
}

// fares runs a job that tells of fares under 100, once for each price and four hours apart, and proposes to lower that to 90.
func (s *scene) fares(summary string, prices ...int) slacktest.Post {
	s.t.Helper()
	page := s.site("application/json", "")
	s.job("fare", `when = "q.json.price < 100"
sources.q = { kind = "http", url = "`+page.url+`" }
payload = { kind = "message", text = "Only {{ q.json.price }} now" }`)
	s.serve()
	for _, price := range prices {
		s.pass(4 * time.Hour)
		page.page.Store(new(fmt.Sprintf(`{"price": %d}`, price)))
		s.run("fare")
	}
	s.chat("Fewer, please", llmtest.Use("editConfig", args{"summary": summary, "files": []args{{"path": "manifests/fare.toml", "old": "< 100", "new": "< 90"}}}))
	return s.waitPost(summary)
}

func TestAProposalSaysWhatItWouldHavePosted(t *testing.T) {
	s := newScene(t)
	p := s.fares("Under 90", 100, 95, 80, 99, 70, 97)
	s.has(p.Text, "last week: 5 posts; with this, 2")
	s.has(s.whole(p), "Only 80 now", "Only 70 now", "`q.json.price < 90`")
	s.lacks(s.whole(p), "Only 95 now")
	s.lacks(p.Text+fmt.Sprint(p.Buttons), "q.json", "replay")
}

func TestARenamedJobIsReplayedOverItsOldHistory(t *testing.T) {
	s := newScene(t)
	s.fares("Under 90", 100, 95, 80)
	renamed := strings.Replace(s.read("manifests/fare.toml"), "< 100", "< 90", 1)
	p := s.propose(args{"path": "manifests/fare.toml", "delete": true}, args{"path": "manifests/flight.toml", "content": renamed})
	s.has(p.Text, "Renames the job `fare` to `flight`", "2 posts; with this, 1")
	s.lacks(s.whole(p), "Deletes", "afresh", "⚠️")
}
