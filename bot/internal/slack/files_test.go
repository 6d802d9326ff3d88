package slack

import (
	"fmt"
	"net/http"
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
	equal(t, m.Text, "see\n[file: q3.txt]")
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
