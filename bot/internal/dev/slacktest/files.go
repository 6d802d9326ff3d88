package slacktest

import (
	"io"
	"net/http"
	"net/url"
)

// serveFile serves the file of the message whose timestamp is in the path. As Slack
// does, it sends anyone without the bot token and files:read to a sign-in page.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	var m *message
	var barred error
	s.change(func() {
		m = s.find(r.PathValue("ts"))
		barred = s.need("files:read")
	})
	switch {
	case barred != nil || r.Header.Get("Authorization") != "Bearer "+BotToken:
		http.Redirect(w, r, "/signin?redir="+url.QueryEscape(r.URL.Path), http.StatusFound)
	case m == nil:
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = io.WriteString(w, m.FileData) // The bot may have read enough.
	}
}

func serveSignIn(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "<html>Sign in</html>") // The bot may have read enough.
}
