package slack

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/jobs/fault"
)

const (
	cureBotToken = "copy the Bot User OAuth Token (xoxb-…) from OAuth & Permissions at api.slack.com/apps, and run `vigil secret set SLACK_BOT_TOKEN`"
	cureAppToken = "make an App-Level Token (xapp-…) with connections:write under Basic Information at api.slack.com/apps, and run `vigil secret set SLACK_APP_TOKEN`"
	cureScopes   = "paste app-manifest.yml under App Manifest at api.slack.com/apps, and reinstall the app"
	cureInvite   = "invite the bot: /invite @Vigil"
	cureNetwork  = "check the network, and SLACK_API_URL if it is set"
)

var errNotABot = errors.New("SLACK_BOT_TOKEN is not a bot's token")

// code returns the error code in Slack's answer, or "" if err is not such an answer.
func code(err error) string {
	answer, _ := errors.AsType[slackapi.SlackErrorResponse](err)
	return answer.Err
}

func refusesToken(err error) bool {
	switch code(err) {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return true
	}
	return false
}

func lacksScope(err error) bool { return code(err) == "missing_scope" }

func refusesBlocks(err error) bool {
	switch code(err) {
	case "invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "invalid_arguments":
		return true
	}
	return false
}

// refusesResponse is refusesBlocks for a response_url, of whose answer the library keeps only the status.
func refusesResponse(err error) bool {
	answer, _ := errors.AsType[slackapi.StatusCodeError](err)
	return answer.Code == http.StatusBadRequest || answer.Code == http.StatusInternalServerError
}

// classify describes the failure of a request made with the bot token. The
// description never quotes err, whose address may be a secret.
func classify(err error) *fault.Error {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f
	}
	f := transportFault(err)
	if answer, ok := errors.AsType[slackapi.SlackErrorResponse](err); ok {
		f = answerFault(answer)
	}
	f.Err = err
	return &f
}

func transportFault(err error) fault.Error {
	limited := fault.Error{Cause: "Slack is limiting requests", Passing: true}
	if e, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
		limited.RetryAfter = e.RetryAfter
		return limited
	}
	if e, ok := errors.AsType[slackapi.StatusCodeError](err); ok {
		cause := fmt.Sprintf("Slack answered with status %d", e.Code)
		switch {
		case e.Code == http.StatusTooManyRequests:
			return limited
		case fault.PassingStatus(e.Code):
			return fault.Error{Cause: cause, Passing: true, Unclear: true}
		}
		return fault.Error{Cause: cause, Cure: cureNetwork}
	}
	if e, ok := errors.AsType[*net.OpError](err); ok && (e.Op == "dial" || e.Op == "proxyconnect") {
		return fault.Error{Cause: "cannot reach Slack", Cure: cureNetwork, Passing: true}
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.Error{Cause: "cannot verify Slack's certificate", Cure: "check this machine's clock and its proxy", Passing: true}
	}
	return fault.Error{Cause: "Slack's answer did not arrive", Passing: true, Unclear: true}
}

func answerFault(answer slackapi.SlackErrorResponse) fault.Error {
	if refusesToken(answer) {
		// Passing, so that posts wait for a new token.
		return fault.Error{Cause: "Slack refused the bot token (" + answer.Err + ")", Cure: cureBotToken, Passing: true}
	}
	switch answer.Err {
	case "ratelimited", "rate_limited", "message_limit_exceeded":
		return fault.Error{Cause: "Slack is limiting requests", Passing: true}
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org":
		return fault.Error{Cause: "Slack had a fault of its own (" + answer.Err + ")", Passing: true, Unclear: true}
	case "org_login_required", "external_channel_migrating":
		return fault.Error{Cause: "Slack is moving the workspace or channel (" + answer.Err + ")", Passing: true}
	case "accesslimited":
		// Passing, since a laptop comes back to its VPN.
		return fault.Error{Cause: "the workspace does not admit this network", Cure: "ask a Slack admin to allow this machine's address", Passing: true}
	case "not_in_channel", "no_permission":
		return fault.Error{Cause: "the bot is not in the channel", Cure: cureInvite}
	case "channel_not_found":
		return fault.Error{Cause: "Slack shows the bot no such channel", Cure: "check delivery.to; if the channel is private, " + cureInvite}
	case "is_archived":
		return fault.Error{Cause: "the channel is archived", Cure: "unarchive it, or change delivery.to"}
	case "user_not_found", "user_not_visible", "user_disabled", "cannot_dm_bot":
		return fault.Error{Cause: "the bot cannot write to that user (" + answer.Err + ")", Cure: "check the id: Copy member ID, in the person's profile"}
	case "thread_not_found", "cannot_reply_to_message", "invalid_thread_ts", "restricted_action_non_threadable_channel":
		return fault.Error{Cause: "the thread cannot be replied to (" + answer.Err + ")", Cure: "check delivery.thread"}
	case "restricted_action", "restricted_action_read_only_channel", "restricted_action_thread_only_channel", "restricted_action_thread_locked",
		"ekm_access_denied", "access_denied", "team_access_not_granted":
		return fault.Error{Cause: "the bot may not post there (" + answer.Err + ")", Cure: "ask a Slack admin to allow it, or change delivery.to"}
	case "messages_tab_disabled":
		return fault.Error{Cause: "the app's Messages tab is off", Cure: cureScopes}
	case "missing_scope":
		if answer.Needed != "" {
			return fault.Error{Cause: "the app lacks the scope " + answer.Needed, Cure: cureScopes}
		}
		return fault.Error{Cause: "the app lacks a scope", Cure: cureScopes}
	}
	return fault.Error{Cause: "Slack refused the request (" + answer.Err + ")", Cure: "run `vigil doctor`"}
}

// classifyApp is classify for a request made with the app token.
func classifyApp(err error) *fault.Error {
	if refusesToken(err) || lacksScope(err) {
		return &fault.Error{Cause: "Slack refused the app token (" + code(err) + ")", Cure: cureAppToken, Err: err}
	}
	return classify(err)
}

// inChannel is classify with the channel named, so that each channel's fault gets its own notice.
func (c *Client) inChannel(channel string, err error) *fault.Error {
	f := classify(err)
	if !f.Passing {
		f.Cause = c.nameOf(channel) + ": " + f.Cause
	}
	return f
}
