package app_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
)

// address waits for the bot to listen, and returns where it does.
func (s *scene) address() string {
	for tick := ticks(s); ; tick() {
		if found := regexp.MustCompile(`listening address=(\S+)`).FindStringSubmatch(s.log.String()); found != nil {
			return found[1]
		}
	}
}

// listening serves with [http] on a free port, and returns a way to call it.
func (s *scene) listening() func(method, path, token, body string) (int, string) {
	s.settings(`http.listen = "127.0.0.1:0"`)
	s.serve()
	address := s.address()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return func(method, path, token, body string) (int, string) {
		s.t.Helper()
		request, err := http.NewRequestWithContext(s.ctx, method, "http://"+address+path, strings.NewReader(body))
		s.must(err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		s.must(err)
		defer func() { _ = response.Body.Close() }()
		answer, err := io.ReadAll(response.Body)
		s.must(err)
		return response.StatusCode, string(answer)
	}
}

func TestWebhooks(t *testing.T) {
	const token = "hook-token-value"
	s := newScene(t)
	s.write(".env", "HOOK_TOKEN="+token)
	s.job("部署", "webhook.tokenEnv = \"HOOK_TOKEN\"\n"+`payload = { kind = "message", text = "Deployed {{ event.version }} <!channel>" }`)
	s.job("unset", "webhook.tokenEnv = \"NOT_SET\"\n"+ask)
	s.job("closed", ask)
	call := s.listening()
	for _, c := range []struct {
		method, job, token, body string
		status                   int
	}{
		{"POST", "部署", "wrong", "{}", 401},
		{"POST", "unset", "", "{}", 401},
		{"POST", "closed", token, "{}", 404},
		{"GET", "部署", token, "", 405},
		{"POST", "部署", token, strings.Repeat("x", 1<<20+1), 413},
		{"POST", "部署", token, `{"version": 12345678901234567}`, 202},
		{"POST", "部署", token, `{"version": "v2"}`, 202},
	} {
		status, _ := call(c.method, "/hooks/"+c.job, c.token, c.body)
		equal(s, c.method+" "+c.job, status, c.status)
	}
	s.settle()
	equal(s, "notices", len(s.Slack.Saying("over 1 MiB")), 1)
	posts := s.Slack.Saying("Deployed")
	if len(posts) != 2 {
		t.Fatalf("got %d posts, want one for each event", len(posts))
	}
	s.has(posts[0].Text, "Deployed 12345678901234567")
	s.has(posts[1].Text, "Deployed v2")
	s.lacks(posts[1].Text+s.log.String(), "<!channel>", token)
}

func TestServingMakesTheSecretsPrivate(t *testing.T) {
	s := newScene(t)
	s.write(".env", "A_SECRET=some-value")
	file := filepath.Join(s.Dir, ".env")
	s.must(os.Chmod(file, 0o644))
	s.serve()
	info, err := os.Stat(file)
	s.must(err)
	equal(s, "the mode of .env", info.Mode().Perm(), 0o600)
}

func TestHealthAndMetrics(t *testing.T) {
	s := newScene(t)
	s.job("look", ask)
	call := s.listening()
	s.run("look", llmtest.Say("All is well."))
	status, _ := call("GET", "/healthz", "", "")
	equal(s, "health", status, 200)
	_, metrics := call("GET", "/metrics", "", "")
	s.has(metrics, `vigil_model_calls_total{id="look",kind="isolated"} 1`, `vigil_job_last_run_timestamp_seconds{id="look",outcome="posted"}`, "vigil_slack_connected 1")

	s.Slack.Revoke(slacktest.BotToken)
	s.has(s.run("look", llmtest.Say("Unheard.")).Detail.String(), "vigil secret set SLACK_BOT_TOKEN")
	status, said := call("GET", "/healthz", "", "")
	equal(s, "health with a revoked token", status, 503)
	s.has(said, "refused the bot token")
	_, metrics = call("GET", "/metrics", "", "")
	s.has(metrics, "vigil_outbox_waiting 1")
}

func TestWhoMayReadTheMetrics(t *testing.T) {
	const token = "metrics-token-value"
	s := newScene(t)
	s.job("unused", "enabled = false\nwebhook.tokenEnv = \"HOOK\"\n"+ask)
	s.listening()
	scrape := func(h headers) int { return s.request(http.MethodGet, "/metrics", "", h) }
	bearer := headers{"Authorization": "Bearer " + token, "X-Forwarded-For": "203.0.113.9"}
	equal(s, "direct", scrape(nil), 200)
	equal(s, "by name", scrape(headers{"Host": "localhost:8080"}), 200)
	for _, name := range []string{"Host", "X-Forwarded-For", "X-Forwarded-Proto", "Forwarded", "X-Real-IP", "CF-Connecting-IP", "Via"} {
		equal(s, name, scrape(headers{name: "203.0.113.9"}), 401)
	}
	equal(s, "a token that is not named", scrape(bearer), 401)

	s.job("hook", "webhook.tokenEnv = \"HOOK\"\n"+ask)
	s.settings("http = { listen = \"127.0.0.1:0\", metricsTokenEnv = \"METRICS\" }")
	equal(s, "direct, with a webhook", scrape(nil), 401)
	equal(s, "an empty token that is not set", scrape(headers{"Authorization": "Bearer "}), 401)
	s.write(".env", "METRICS="+token)
	equal(s, "the token", scrape(bearer), 200)
	equal(s, "another token", scrape(headers{"Authorization": "Bearer " + token + "2"}), 401)
}
