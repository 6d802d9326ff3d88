package slack

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

// served returns a client whose every request goes to handler, and that handler's address.
func served(t *testing.T, handler http.HandlerFunc) (*Client, string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client := New(Config{BotToken: "xoxb-1", APIURL: server.URL, Unpaced: true})
	t.Cleanup(client.Close)
	return client, server.URL
}

func refusing(code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintf(w, `{"ok":false,"error":%q}`, code) }
}

func TestErrorCodes(t *testing.T) {
	for code, test := range map[string]struct {
		retryable, ambiguous bool
		words                string
	}{
		"rate_limited":                  {true, false, "limiting"},
		"fatal_error":                   {true, true, "a fault of its own"},
		"org_login_required":            {true, false, "moving the workspace"},
		"accesslimited":                 {true, false, "this machine's address"},
		"no_permission":                 {false, false, "/invite @Vigil"},
		"ekm_access_denied":             {false, false, "ask a Slack admin"},
		"restricted_action":             {false, false, "ask a Slack admin"},
		"cannot_reply_to_message":       {false, false, "delivery.thread"},
		"messages_tab_disabled":         {false, false, "app-manifest.yml"},
		"a_code_that_is_yet_to_be_made": {true, true, "(a_code_that_is_yet_to_be_made): run `vigil doctor`"},
	} {
		t.Run(code, func(t *testing.T) {
			client, _ := served(t, refusing(code))
			_, err := client.Send(t.Context(), post.Part{Channel: "C1", Text: "hi"})
			f := faultOf(t, err)
			equal(t, []bool{f.Retryable, f.Ambiguous}, []bool{test.retryable, test.ambiguous})
			assert.Contains(t, f.Error(), test.words)
		})
	}
}

func TestInvalidArgumentsMayMeanTheBlocks(t *testing.T) {
	client, _ := served(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("blocks") != "" {
			refusing("invalid_arguments")(w, r)
			return
		}
		_, _ = fmt.Fprint(w, `{"ok":true,"ts":"1.5"}`)
	})
	ts, err := client.Send(t.Context(), post.Part{Channel: "C1", Text: "hi"})
	equal(t, err, nil)
	equal(t, ts, "1.5")
}

func TestAThreadClosedToBotsIsNotWaitedFor(t *testing.T) {
	client, _ := served(t, refusing("not_allowed_token_type"))
	_, err := client.Find(t.Context(), post.Part{Key: "k", Channel: "C1", Thread: "1.5"}, time.Now())
	equal(t, faultOf(t, err).Retryable, false)
	equal(t, err.Error(), "C1: Slack does not let the bot read the thread")
}

func TestARefusedAnswerComesAsText(t *testing.T) {
	const text = "```&lt;!here&gt; 0 * * * *```"
	for status, want := range map[int]string{http.StatusBadRequest: text, http.StatusInternalServerError: text, http.StatusNotFound: text, http.StatusGone: ""} {
		shown := make(chan string, 1)
		client, url := served(t, func(w http.ResponseWriter, r *http.Request) {
			var response slackapi.WebhookMessage
			if err := json.NewDecoder(r.Body).Decode(&response); err != nil || response.Blocks != nil {
				w.WriteHeader(status)
				return
			}
			shown <- response.Text
		})
		(&listener{Client: client}).respond(t.Context(), responder{url: url}, view.View{view.Text("<!here> 0 * * * *")})
		close(shown)
		equal(t, <-shown, want)
	}
}

func TestWhatIsNotSlacksAnswerIsNeverFinalNorASuccess(t *testing.T) {
	for _, answer := range []struct {
		status int
		body   string
	}{
		{403, "<html>Blocked</html>"}, {404, ""}, {407, ""}, {400, `{"ok":false,"error":"is_archived"}`}, {301, ""}, {307, ""},
		{200, "<html>Sign in to the Wi-Fi</html>"}, {200, ""}, {200, `{"message":"blocked"}`}, {200, `{"error":"access_denied"}`}, {200, `{"ok":false}`},
	} {
		t.Run(fmt.Sprint(answer), func(t *testing.T) {
			client, _ := served(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/moved" {
					t.Error("a redirect was followed")
				}
				w.Header().Set("Location", "/moved")
				w.WriteHeader(answer.status)
				_, _ = fmt.Fprint(w, answer.body)
			})
			m := post.Part{Key: "k", Channel: "C1", Text: "hi"}
			_, sending := client.Send(t.Context(), m)
			_, finding := client.Find(t.Context(), m, time.Now())
			_, resolving := client.Resolve(t.Context(), "#general")
			for _, err := range []error{sending, finding, resolving, client.Update(t.Context(), "1.5", m)} {
				f := faultOf(t, err)
				equal(t, []bool{f.Retryable, f.Ambiguous}, []bool{true, true})
			}
		})
	}
}

func TestAFaultIsToldInTheReadersLanguage(t *testing.T) {
	client, _ := served(t, refusing("is_archived"))
	_, err := client.Send(t.Context(), post.Part{Channel: "C1", Text: "hi"})
	assert.Contains(t, faultOf(t, err).Message().In("zh-TW"), "C1：這個頻道已封存", "請取消封存")
}
