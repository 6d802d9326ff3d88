package slacktest

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func start(t *testing.T, options Options) *Server {
	t.Helper()
	s, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// errorOf calls a method, and returns the error code in the answer.
func errorOf(t *testing.T, s *Server, method, name, value string) string {
	t.Helper()
	args := url.Values{"token": {BotToken}, "channel": {General}, "text": {"hi"}}
	args.Set(name, value)
	response, err := http.PostForm(s.APIURL()+method, args)
	if err != nil {
		t.Fatal(err)
	}
	var answer struct{ Error string }
	if err := errors.Join(json.NewDecoder(response.Body).Decode(&answer), response.Body.Close()); err != nil {
		t.Fatal(err)
	}
	return answer.Error
}

func TestLimits(t *testing.T) {
	s := start(t, Options{})
	dividers := func(n int) string { return "[" + strings.Repeat(`{"type":"divider"},`, n-1) + `{"type":"divider"}]` }
	markdown := func(n int) string { return `[{"type":"markdown","text":"` + strings.Repeat("字", n) + `"}]` }
	section := func(n int) string {
		return `[{"type":"section","text":{"type":"plain_text","text":"` + strings.Repeat("a", n) + `"}}]`
	}
	for _, test := range []struct{ method, name, within, past, want string }{
		{"chat.postMessage", "blocks", dividers(50), dividers(51), "invalid_blocks"},
		{"chat.postMessage", "blocks", markdown(12000), markdown(12001), "invalid_blocks"},
		{"chat.postMessage", "blocks", section(3000), section(3001), "invalid_blocks"},
		{"chat.postMessage", "blocks", section(1), section(0), "invalid_blocks"},
		{"chat.postMessage", "text", strings.Repeat("a", 40000), strings.Repeat("a", 40001), "msg_too_long"},
		{"chat.postMessage", "metadata", `{"event_type":"a_b"}`, `{"event_type":"a.b"}`, "invalid_metadata_format"},
		{"views.publish", "view", `{"blocks":` + dividers(100) + "}", `{"blocks":` + dividers(101) + "}", "invalid_arguments"},
		{"views.publish", "view", `{"blocks":` + section(1) + "}", `{"blocks":` + markdown(1) + "}", "invalid_arguments"},
	} {
		if got := errorOf(t, s, test.method, test.name, test.within); got != "" {
			t.Errorf("%s %.60s: refused with %s", test.method, test.within, got)
		}
		if got := errorOf(t, s, test.method, test.name, test.past); got != test.want {
			t.Errorf("%s %.60s: got %q, want %q", test.method, test.past, got, test.want)
		}
	}
}

func TestTheManifestDecides(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.yml")
	manifest := "oauth_config: {scopes: {bot: [im:history]}}\nsettings: {event_subscriptions: {bot_events: [message.im]}}"
	if err := os.WriteFile(path, []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
	s := start(t, Options{Manifest: path})
	if got := errorOf(t, s, "chat.postMessage", "text", "hi"); got != "missing_scope" {
		t.Errorf("a post without its scope got %q", got)
	}
	// With no socket, only an event that is sent can go undelivered.
	if _, err := s.Say(t.Context(), Message{Text: "hi"}); !errors.Is(err, ErrUndelivered) {
		t.Errorf("a DM got %v, want it sent", err)
	}
	if _, err := s.Say(t.Context(), Message{Channel: General, Text: "<@" + Bot + ">"}); err != nil {
		t.Errorf("a mention got %v, want no event", err)
	}
}
