package slacktest

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// object is a JSON object.
type object = map[string]any

// refusal is one of Slack's error codes.
type refusal struct {
	code, needed string
	status       int // 200 if zero
}

func (r refusal) Error() string { return r.code }

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	method := r.PathValue("method")
	args, err := arguments(r)
	if err != nil {
		reply(w, nil, err)
		return
	}
	token := cmp.Or(strings.TrimSpace(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer")), args.Get("token"))
	var result object
	var fault Fault
	s.change(func() {
		s.calls[method]++
		if err = s.authorize(method, token); err != nil {
			return
		}
		fault = s.nextFault(method)
		if err = fault.refusal(); err == nil {
			result, err = s.call(method, token, args)
		}
	})
	s.withhold(r, fault)
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.app.OAuth.Scopes.Bot, ","))
	reply(w, result, err)
}

// arguments reads a form, or JSON, whose nested values become JSON strings as in a form.
func arguments(r *http.Request) (url.Values, error) {
	if !strings.Contains(r.Header.Get("Content-Type"), "json") {
		err := r.ParseForm()
		return r.Form, err
	}
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	args := url.Values{}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		args.Set(name, text)
	}
	return args, nil
}

func reply(w http.ResponseWriter, result object, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		refused, ok := errors.AsType[refusal](err)
		if !ok {
			refused = refusal{code: "invalid_arguments"}
		}
		if refused.status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		w.WriteHeader(cmp.Or(refused.status, http.StatusOK))
		result = object{"error": refused.code, "needed": refused.needed}
	}
	result["ok"] = err == nil
	_ = json.NewEncoder(w).Encode(result) // the bot may have been killed
}

func (s *Server) authorize(method, token string) error {
	switch {
	case token == "":
		return refusal{code: "not_authed"}
	case token != BotToken && token != AppToken:
		return refusal{code: "invalid_auth"}
	case s.revoked[token]:
		return refusal{code: "token_revoked"}
	case method != "auth.test" && (token == AppToken) != (method == "apps.connections.open"):
		return refusal{code: "not_allowed_token_type"}
	}
	return nil
}

// call runs a method. Like the methods themselves, it needs the lock held.
func (s *Server) call(method, token string, args url.Values) (object, error) {
	switch method {
	case "auth.test":
		if token == AppToken {
			return object{"app_id": "A0APP00000"}, nil
		}
		return object{"user_id": Bot, "bot_id": botID, "team_id": "T0TEAM0000", "url": "https://team.slack.test/"}, nil
	case "apps.connections.open":
		if s.offline || !s.app.Settings.SocketMode {
			return nil, Unavailable.refusal()
		}
		return object{"url": "ws" + strings.TrimPrefix(s.web.URL, "http") + "/socket"}, nil
	case "chat.postMessage":
		return s.postMessage(args)
	case "chat.update":
		return s.updateMessage(args)
	case "conversations.open":
		return object{"channel": object{"id": DM(args.Get("users"))}}, cmp.Or(s.need("im:write"), knownUser(args.Get("users")))
	case "conversations.history", "conversations.replies":
		return s.readHistory(args)
	case "conversations.info":
		return s.describeChannel(args.Get("channel"))
	case "users.conversations":
		return s.listChannels(args)
	case "users.info":
		user := args.Get("user")
		return object{"user": object{"id": user, "real_name": "Person " + user, "tz": s.options.Zone, "locale": s.options.Locale}}, cmp.Or(s.need("users:read"), knownUser(user))
	case "reactions.add", "reactions.remove":
		return s.react(args, method == "reactions.add")
	case "views.publish", "views.open", "views.update":
		return s.showView(method, args)
	}
	return nil, refusal{code: "unknown_method"}
}

func knownUser(id string) error {
	if !strings.HasPrefix(id, "U") {
		return refusal{code: "user_not_found"}
	}
	return nil
}
