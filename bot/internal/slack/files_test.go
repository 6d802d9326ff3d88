package slack

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/store"
)

func (r *rig) upload() view.Incoming {
	heard := make(chan view.Incoming, 1)
	r.listen(bot{hear: func(m view.Incoming) error {
		heard <- m
		return nil
	}})
	r.say(slacktest.Message{Text: "see", File: "q3.txt", FileType: "text/plain", FileData: "12345"})
	return <-heard
}

func TestAFileIsDownloadedWithinItsLimit(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	m := r.upload()
	file := m.Files[0]
	equal(t, m.Text, "see")
	equal(t, file, store.File{Name: "q3.txt", MediaType: "text/plain", Size: 5, Address: file.Address})
	data, err := r.client.Download(r.ctx, file, 5)
	r.ok(err)
	equal(t, string(data), "12345")
	for _, file.Size = range []int64{5, 0} {
		_, err = r.client.Download(r.ctx, file, 4)
		equal(t, faultOf(t, err).Cause.String(), "q3.txt is larger than 4 B")
	}
}

func TestWithoutTheScopeTheCureNamesIt(t *testing.T) {
	r := newRig(t, manifestWithout(t, "files:read"))
	_, err := r.client.Download(r.ctx, r.upload().Files[0], 100)
	assert.Contains(t, faultOf(t, err).Hint.String(), "files:read", "reinstall")

	client, address := served(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<html>Sign in</html>") })
	_, err = client.Download(t.Context(), store.File{MediaType: "image/png", Address: address}, 100)
	assert.Contains(t, faultOf(t, err).Hint.String(), "files:read")
	_, err = client.Download(t.Context(), store.File{MediaType: "text/html", Address: address}, 100)
	equal(t, err, nil)
}

func TestADownloadReachesNoOtherHost(t *testing.T) {
	_, other := served(t, func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") })
	client, own := served(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusFound) })
	for _, address := range []string{other, own} {
		_, err := client.Download(t.Context(), store.File{Name: "a", Address: address}, 100)
		equal(t, faultOf(t, err).Cause.String(), "a is kept outside Slack")
	}
}

func TestSlacksOwnHosts(t *testing.T) {
	client := New(Config{})
	for address, want := range map[string]bool{
		"https://files.slack.com/f": true, "https://slack.com/f": true,
		"http://files.slack.com/f": false, "https://notslack.com/f": false, "https://slack.com.x.test/f": false, "https://slack.com@x.test/f": false,
	} {
		parsed, err := url.Parse(address)
		equal(t, err, nil)
		equal(t, client.isSlack(parsed), want)
	}
}

// transport answers requests in place of the network.
type transport func(*http.Request) *http.Response

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r), nil }

func TestTheTokenFollowsARedirectToAnotherOfSlacksHosts(t *testing.T) {
	client := New(Config{BotToken: slacktest.BotToken})
	client.http.Transport = transport(func(r *http.Request) *http.Response {
		w := httptest.NewRecorder()
		if r.URL.Host == "files.slack.com" {
			http.Redirect(w, r, "https://files-origin.slack.com/f", http.StatusFound)
		} else {
			_, _ = fmt.Fprint(w, r.Header.Get("Authorization"))
		}
		return w.Result()
	})
	data, err := client.Download(t.Context(), store.File{Address: "https://files.slack.com/f"}, 100)
	assert.NoError(t, err)
	equal(t, string(data), "Bearer "+slacktest.BotToken)
}

func TestClipsAndPhotos(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	heard := make(chan view.Incoming, 1)
	r.listen(bot{hear: func(m view.Incoming) error {
		heard <- m
		return nil
	}})
	clip := func(transcription string) string {
		return `"subtype":"slack_audio","vtt":"/vtt","transcription":` + transcription
	}
	for name, c := range map[string]struct {
		mediaType, fields string
		want              store.File
	}{
		"a whole preview": {"audio/mp4", clip(`{"status":"complete","preview":{"content":"買豆","has_more":false}}`), store.File{Clip: true, Transcript: "買豆"}},
		"a longer clip":   {"audio/mp4", clip(`{"status":"complete","preview":{"content":"買","has_more":true}}`), store.File{Clip: true, TranscriptAddress: "/vtt"}},
		"no preview":      {"audio/mp4", clip(`{"status":"complete"}`), store.File{Clip: true, TranscriptAddress: "/vtt"}},
		"not yet":         {"audio/mp4", clip(`{"status":"processing","preview":{"content":"買"}}`), store.File{Clip: true}},
		"music":           {"audio/mpeg", `"title":"Song"`, store.File{}},
		"HEIC":            {"image/heic", `"thumb_360":"/s.jpg","thumb_1024":"/l.jpg"`, store.File{MediaType: "image/jpeg", Address: "/l.jpg"}},
		"a small HEIF":    {"image/heif", `"thumb_360":"/s.png?t=1"`, store.File{MediaType: "image/png", Address: "/s.png?t=1"}},
		"no thumbnail":    {"image/heic", `"title":"Photo"`, store.File{}},
		"JPEG":            {"image/jpeg", `"thumb_1024":"/l.jpg"`, store.File{}},
	} {
		r.say(slacktest.Message{File: name, FileType: c.mediaType, FileData: "123", FileFields: `{"url_private_download":"/own",` + c.fields + `}`})
		c.want.Name = name
		if c.want.Address == "" {
			c.want.MediaType, c.want.Size, c.want.Address = c.mediaType, 3, "/own"
		}
		m := <-heard
		equal(t, m.Text, "")
		equal(t, m.Files, []store.File{c.want})
	}
}
