package app_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
)

const hookSecret = "hook-secret-value"

type headers map[string]string

func signature(body string) string {
	mac := hmac.New(sha256.New, []byte(hookSecret))
	mac.Write([]byte(body))
	return hex.EncodeToString(mac.Sum(nil))
}

// hooked serves one job for each way to verify, and returns a way to send them a delivery.
func hooked(s *scene) func(path, body string, h headers) int {
	s.write(".env", "HOOK="+hookSecret)
	for _, verify := range []string{"bearer", "github", "gitlab", "sentry", "url"} {
		s.job(verify, `webhook = { tokenEnv = "HOOK", verify = "`+verify+`" }`+"\n"+`payload = { kind = "message", text = "`+verify+` {{ event.n }}" }`)
	}
	s.listening()
	return func(path, body string, h headers) int { return s.request(http.MethodPost, "/hooks/"+path, body, h) }
}

// request calls the bot once it listens, and returns the answer's status.
func (s *scene) request(method, path, body string, h headers) int {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.ctx, method, "http://"+s.address()+path, strings.NewReader(body))
	s.must(err)
	for name, value := range h {
		request.Header.Set(name, value)
	}
	request.Host = h["Host"]
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	s.must(err)
	s.must(response.Body.Close())
	return response.StatusCode
}

func TestEachSenderIsVerifiedInItsOwnWayAndHeardOnce(t *testing.T) {
	const body = `{"n": 7}`
	s := newScene(t)
	send := hooked(s)
	proofs := map[string]headers{
		"bearer":                  {"Authorization": "Bearer " + hookSecret, "Idempotency-Key": "1"},
		"github":                  {"X-Hub-Signature-256": "sha256=" + signature(body), "X-GitHub-Delivery": "1"},
		"gitlab":                  {"X-Gitlab-Token": hookSecret, "Idempotency-Key": "1"},
		"sentry":                  {"Sentry-Hook-Signature": signature(body), "Request-ID": "1"},
		"url?token=" + hookSecret: {"Idempotency-Key": "1"},
	}
	for path, proof := range proofs {
		job, _, _ := strings.Cut(path, "?")
		for other, otherProof := range proofs {
			if other != path {
				equal(s, job+" with the proof of "+other, send(job, body, otherProof), 401)
			}
		}
		equal(s, job, send(path, body, proof), 202)
		equal(s, job+" again", send(path, body, proof), 200)
	}
	equal(s, "a changed body", send("github", body+" ", proofs["github"]), 401)
	s.settle()
	equal(s, "posts", len(s.Slack.Posts()), len(proofs))

	s.pass(8 * 24 * time.Hour)
	equal(s, "an id that is no longer known", send("bearer", body, proofs["bearer"]), 202)
	s.lacks(s.log.String(), hookSecret)
}

func TestWhatGitHubAndAnOlderGitLabSend(t *testing.T) {
	s := newScene(t)
	send := hooked(s)
	equal(s, "a ping", send("github", "{}", headers{"X-Hub-Signature-256": "sha256=" + signature("{}"), "X-GitHub-Event": "ping"}), 200)
	form := url.Values{"payload": {`{"n": 8}`}}.Encode()
	equal(s, "a form", send("github", form, headers{"X-Hub-Signature-256": "sha256=" + signature(form)}), 202)
	s.waitPost("github 8")
	equal(s, "posts", len(s.Slack.Posts()), 1)

	related := headers{"X-Gitlab-Token": hookSecret, "X-Gitlab-Event-UUID": "1"}
	equal(s, "an event", send("gitlab", `{"n": 1}`, related), 202)
	equal(s, "an event that it caused", send("gitlab", `{"n": 2}`, related), 202)
	equal(s, "the first again", send("gitlab", `{"n": 1}`, related), 200)
}

func TestSentrysRetryHasANewRequestID(t *testing.T) {
	send := hooked(newScene(t))
	for i, c := range []struct {
		body   string
		status int
	}{{`{"n": 1}`, 202}, {`{"n": 1}`, 200}, {`{"n": 2}`, 202}} {
		got := send("sentry", c.body, headers{"Sentry-Hook-Signature": signature(c.body), "Request-ID": fmt.Sprint(i)})
		assert.Equal(t, c.body, got, c.status)
	}
}

func TestTheOwnerIsToldOfATrueSendersEventThatIsTooLarge(t *testing.T) {
	s := newScene(t)
	send := hooked(s)
	body := strings.Repeat("x", 1<<20+100)
	notices := func(proof string) int {
		equal(s, "the answer", send("github", body, headers{"X-Hub-Signature-256": "sha256=" + proof}), 413)
		s.settle()
		return len(s.Slack.Saying("over 1 MiB"))
	}
	equal(s, "after a stranger's", notices("0"), 0)
	equal(s, "after GitHub's", notices(signature(body)), 1)
	equal(s, "after another", notices(signature(body)), 1)
	s.pass(25 * time.Hour)
	equal(s, "the next day", notices(signature(body)), 2)
}
