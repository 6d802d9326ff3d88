package app_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/mailtest"
	"github.com/vigil/vigil/manifests"
)

// site is a local server that stands where a shipped job's service would.
type site struct {
	url     string
	page    atomic.Pointer[string]
	request atomic.Pointer[http.Request]
}

func (s *scene) site(contentType, page string) *site {
	w := &site{}
	w.page.Store(&page)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.request.Store(r)
		out.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(out, *w.page.Load())
	}))
	s.t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

// ship installs a shipped job as its first lines say: switched on, and with these replacements.
func (s *scene) ship(id string, at *site, replacements ...string) {
	text, err := manifests.Files.ReadFile(id + ".toml")
	s.must(err)
	manifest := strings.NewReplacer(append(replacements, "\nenabled = false", "\nenabled = true")...).Replace(string(text))
	if at != nil {
		manifest = regexp.MustCompile(`https://[\w.-]+`).ReplaceAllString(manifest, at.url)
	}
	s.job(id, manifest)
}

// until moves the clock to the next such time of day.
func (s *scene) until(hour, minute int) {
	now := s.clock.Now()
	next := time.Date(now.Year(), now.Month(), now.Day(), hour, minute, 0, 0, time.UTC)
	if !next.After(now) {
		next = next.AddDate(0, 0, 1)
	}
	s.pass(next.Sub(now))
}

func (s *scene) counts(calls, posts int) {
	s.t.Helper()
	equal(s, "model calls", len(s.calls()), calls)
	equal(s, "posts", len(s.Slack.Posts()), posts)
}

func TestShippedDiskAndHeartbeatNeedNothing(t *testing.T) {
	s := newScene(t)
	s.ship("disk", nil, ">= 90", "> 100") // However full this disk is.
	s.ship("heartbeat", nil)
	s.serve()
	s.pass(0)
	s.counts(0, 0)
	s.has(s.command(owner, "why disk"), "silent/when")
	s.has(s.command(owner, "why heartbeat"), "silent/empty", "next today 09:30")
}

func TestShippedSummary(t *testing.T) {
	s := newScene(t)
	s.ship("summary", nil)
	s.serve()
	s.until(22, 0)
	s.counts(0, 0)

	s.until(9, 0)
	s.chat("把新聞改到七點")
	s.job("extra", "enabled = false\n"+ask)
	s.replies(llmtest.Say("今天：新聞改到七點。"))
	s.until(22, 0)
	s.counts(1, 2)
	prompt := s.calls()[0].Prompt()
	s.has(prompt, "manifests/extra.toml")
	equal(s, "times that the message is shown", strings.Count(prompt, "把新聞改到七點"), 1)

	s.until(22, 0)
	s.counts(1, 2)
	s.has(s.chat("Thanks").Prompt(), "今天：新聞改到七點。")
}

func TestShippedAgenda(t *testing.T) {
	s := newScene(t)
	calendar := s.site("text/calendar", "BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\nUID:1\nSUMMARY:Dentist\nDTSTART:20261230T140000Z\nDURATION:PT1H\nRRULE:FREQ=WEEKLY\nEND:VEVENT\nEND:VCALENDAR\n")
	s.write(".env", "CALENDAR_URL="+calendar.url+"/private-path")
	s.ship("agenda", nil)
	s.replies(llmtest.Say("14:00 Dentist"))
	s.serve()
	s.until(8, 0)
	s.counts(1, 1)
	s.has(s.calls()[0].Prompt(), "Dentist", "2027-01-06T14:00")
	s.lacks(s.calls()[0].Prompt(), "private-path")
	s.write("notes/todo.md", "- [x] 繳房租\n")
	s.until(8, 0)
	s.counts(1, 1)
	s.write("notes/todo.md", "- [x] 繳房租\n## Friday\n- [ ] 換護照\n")
	s.until(8, 0)
	s.has(s.calls()[1].Prompt(), "## Friday\n- [ ] 換護照")
	s.lacks(s.calls()[1].Prompt(), "繳房租")
}

func TestShippedNews(t *testing.T) {
	feed := func(title string) *string {
		return new(`<rss version="2.0"><channel><item><title>` + title + `</title><link>/` + title + `</link></item></channel></rss>`)
	}
	report := func(text string, score int) llmtest.Reply {
		return llmtest.Use("report", args{"text": text, "score": score, "notify": true})
	}
	s := newScene(t)
	news := s.site("application/rss+xml", *feed("bakery"))
	s.ship("news", news)
	s.replies(report("A bakery grows.", 2), report("A rate cut.", 9))
	s.serve()
	s.counts(1, 0)
	s.until(13, 0)
	s.counts(1, 0)
	news.page.Store(feed("rates"))
	s.until(17, 0)
	s.counts(2, 1)
	s.has(s.calls()[1].Prompt(), news.url+"/rates")
	s.lacks(s.calls()[1].Prompt(), "bakery")
}

func TestShippedRelease(t *testing.T) {
	s := newScene(t)
	github := s.site("application/json", `{"tag_name": "v1", "html_url": "u1", "body": null, "assets": [{"download_count": 1}]}`)
	s.ship("release", github)
	s.replies(llmtest.Say("v2 is out."))
	s.serve()
	github.page.Store(new(`{"tag_name": "v1", "html_url": "u1", "body": null, "assets": [{"download_count": 9}]}`))
	s.pass(6 * time.Hour)
	s.counts(0, 0)
	github.page.Store(new(`{"tag_name": "v2", "html_url": "u2", "body": null, "assets": [{"download_count": 0}]}`))
	s.pass(6 * time.Hour)
	s.pass(6 * time.Hour)
	s.counts(1, 1)
	s.has(s.calls()[0].Prompt(), "<data>v2</data>")
	s.lacks(s.calls()[0].Prompt(), "download_count")
}

func TestShippedMail(t *testing.T) {
	report := func(text string, emergency bool) llmtest.Reply {
		return llmtest.Use("report", args{"text": text, "emergency": emergency, "notify": true})
	}
	inbox := mailtest.New("you@example.com", "mail-password")
	t.Cleanup(inbox.Close)
	inbox.Deliver("Subject: Old news\n\nOld.")
	s := newScene(t)
	s.write(".env", "MAIL_PASSWORD=mail-password")
	s.ship("mail", nil, `"imap.example.com"`, `"`+inbox.Addr+"\"\nsecurity = \"none\"")
	s.replies(report("Sign this.", false), report("And this.", false), report("Water leak!", true))
	s.serve()
	s.until(23, 30)
	s.counts(0, 0)
	for _, subject := range []string{"Signature", "Another", "Leak"} {
		inbox.Deliver("Subject: " + subject + "\n\nSee above.")
		s.pass(10 * time.Minute)
	}
	s.counts(3, 1)
	s.until(8, 0)
	s.counts(3, 2)
	s.has(s.Slack.Posts()[1].Text, "Sign this.", "And this.")
}

func TestShippedPulls(t *testing.T) {
	const first = `{"number": 8, "title": "Fix the login", "html_url": "u8", "draft": false}`
	s := newScene(t)
	github := s.site("application/json", `[`+first+`, {"number": 9, "title": "Early", "html_url": "u9", "draft": true}]`)
	s.write(".env", "GITHUB_TOKEN=github-token")
	s.ship("pulls", github)
	s.serve()
	s.until(10, 0)
	s.lacks(s.waitPost("#8 Fix the login").Text, "Early")
	equal(s, "the token", github.request.Load().Header.Get("Authorization"), "Bearer github-token")
	s.until(10, 0)
	s.counts(0, 1)
	github.page.Store(new(`[` + first + `, {"number": 9, "title": "Ready", "html_url": "u9", "draft": false}]`))
	s.until(10, 0)
	s.counts(0, 2)
}

func TestShippedWeather(t *testing.T) {
	s := newScene(t)
	s.ship("weather", s.site("application/json", `{"daily": {"time": ["2027-01-06"], "precipitation_probability_max": [80]}}`))
	s.replies(llmtest.Say("Take an umbrella."))
	s.serve()
	s.until(7, 0)
	s.counts(1, 1)
	equal(s, "the model", s.calls()[0].Model, "small")
	s.has(s.calls()[0].Prompt(), "[80]")
}

func TestShippedUptimeTellsOfSitesThatFailTogetherInOnePost(t *testing.T) {
	var status atomic.Int32
	status.Store(http.StatusBadGateway)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	t.Cleanup(server.Close)
	s := newScene(t)
	sites := fmt.Sprintf("each.shop.url = '%[1]s/shop'\neach.blog.url = '%[1]s/blog'\n[schedule]", server.URL)
	s.ship("uptime", nil, "https://example.com/", "${each.url}", "[schedule]", sites)
	s.serve()
	for range 6 {
		s.pass(time.Minute)
	}
	s.counts(0, 1)
	s.has(s.Slack.Posts()[0].Text, "The site is down", "502", "shop", "blog")
	status.Store(http.StatusOK)
	for range 5 {
		s.pass(time.Minute)
	}
	equal(s, "the alerts", s.alertStates(), "")
	s.lacks(s.Slack.Posts()[0].Text, "🔴")
}
