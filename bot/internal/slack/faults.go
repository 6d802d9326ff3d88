package slack

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

var errNotABot = message.Error("slack.notABot")

// retryable is a failure that may pass, of a request that Slack did not act on.
func retryable(cause message.Message, hint ...message.Message) *fault.Error {
	return fault.Error{Retryable: true}.Saying(cause, hint...)
}

// ambiguous is a failure that may pass, of a request that Slack may have acted on.
func ambiguous(cause message.Message, hint ...message.Message) *fault.Error {
	return fault.Error{Retryable: true, Ambiguous: true}.Saying(cause, hint...)
}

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
	switch answer.Code {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusInternalServerError:
		return true
	}
	return false
}

// classify describes the failure of a request made with the bot token. It is final only
// if Slack itself gave a code that is known to be. The description never quotes err,
// whose address may be a secret.
func classify(err error) *fault.Error {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f
	}
	var f *fault.Error
	if answer, ok := errors.AsType[slackapi.SlackErrorResponse](err); ok {
		f = answerFault(answer)
	} else {
		f = transportFault(err)
	}
	f.Err = err
	return f
}

func transportFault(err error) *fault.Error {
	if e, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
		return fault.Error{Retryable: true, RetryAfter: e.RetryAfter}.Saying(message.New("slack.limited"))
	}
	if e, ok := errors.AsType[slackapi.StatusCodeError](err); ok {
		return statusFault(e.Code)
	}
	if e, ok := errors.AsType[*net.OpError](err); ok && (e.Op == "dial" || e.Op == "proxyconnect") {
		return retryable(message.New("slack.unreachable"), message.New("slack.cureNetwork"))
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return retryable(message.New("slack.certificate"), message.New("slack.cureClock"))
	}
	return ambiguous(message.New("slack.noAnswer"))
}

// statusFault is never final. Slack refuses with 200 and a code, so a 403 or a 404 comes from something on the way.
func statusFault(status int) *fault.Error {
	cause := message.New("slack.status", "status", status)
	switch {
	case status == http.StatusTooManyRequests:
		return retryable(message.New("slack.limited"))
	case fault.RetryableStatus(status):
		return ambiguous(cause)
	}
	return ambiguous(cause, message.New("slack.cureNetwork"))
}

func answerFault(answer slackapi.SlackErrorResponse) *fault.Error {
	if final := finalFault(answer); final != nil {
		return final
	}
	if refusesToken(answer) {
		// Posts wait for a new token.
		return retryable(message.New("slack.botTokenRefused", "code", answer.Err), message.New("slack.cureBotToken"))
	}
	switch answer.Err {
	case "ratelimited", "rate_limited", "message_limit_exceeded":
		return retryable(message.New("slack.limited"))
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org":
		return ambiguous(message.New("slack.ownFault", "code", answer.Err))
	case "org_login_required", "external_channel_migrating":
		return retryable(message.New("slack.migrating", "code", answer.Err))
	case "accesslimited":
		// A laptop comes back to its VPN.
		return retryable(message.New("slack.networkBarred"), message.New("slack.cureAddress"))
	}
	return ambiguous(message.New("slack.refused", "code", answer.Err), message.New("slack.cureDoctor"))
}

// finalFault lists the codes that no later attempt can get past. For any other it returns nil.
func finalFault(answer slackapi.SlackErrorResponse) *fault.Error {
	switch answer.Err {
	case "not_in_channel", "no_permission":
		return fault.New(message.New("slack.notInChannel"), message.New("slack.cureInvite"))
	case "channel_not_found":
		return fault.New(message.New("slack.noSuchChannel"), message.New("slack.cureTarget"))
	case "is_archived":
		return fault.New(message.New("slack.archived"), message.New("slack.cureArchived"))
	case "user_not_found", "user_not_visible", "user_disabled", "cannot_dm_bot", "is_inactive":
		return fault.New(message.New("slack.noSuchUser", "code", answer.Err), message.New("slack.cureUser"))
	case "thread_not_found", "cannot_reply_to_message", "invalid_thread_ts", "restricted_action_non_threadable_channel":
		return fault.New(message.New("slack.threadClosed", "code", answer.Err), message.New("slack.cureThread"))
	case "restricted_action", "restricted_action_read_only_channel", "restricted_action_thread_only_channel", "restricted_action_thread_locked",
		"ekm_access_denied", "access_denied", "team_access_not_granted", "app_access_restricted", "posting_to_general_channel_denied",
		"slack_connect_blocked_file_type", "slack_connect_file_link_sharing_blocked":
		return fault.New(message.New("slack.restricted", "code", answer.Err), message.New("slack.cureAdmin"))
	case "messages_tab_disabled":
		return fault.New(message.New("slack.tabOff"), message.New("slack.cureScopes"))
	case "missing_scope":
		if answer.Needed == "" {
			return fault.New(message.New("slack.lacksSomeScope"), message.New("slack.cureScopes"))
		}
		return fault.New(message.New("slack.lacksScope", "scope", answer.Needed), message.New("slack.cureScopes"))
	case "message_not_found", "cant_update_message", "edit_window_closed", "block_mismatch":
		return fault.New(message.New("slack.unchangeable", "code", answer.Err))
	case "invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "invalid_arguments", "no_text",
		"invalid_metadata_format", "invalid_metadata_schema", "metadata_too_large":
		return fault.New(message.New("slack.refused", "code", answer.Err), message.New("slack.cureDoctor"))
	}
	return nil
}

// classifyApp is classify for a request made with the app token.
func classifyApp(err error) *fault.Error {
	if refusesToken(err) || lacksScope(err) {
		return fault.Error{Err: err}.Saying(message.New("slack.appTokenRefused", "code", code(err)), message.New("slack.cureAppToken"))
	}
	return classify(err)
}

// inChannel is classify with the channel named, so that each channel's fault gets its own notice.
func (c *Client) inChannel(channel string, err error) *fault.Error {
	f := classify(err)
	if f.Retryable {
		return f
	}
	cause, hint := f.Cause, f.Hint
	return f.Saying(message.New("slack.inChannel", "channel", c.nameOf(channel), "cause", cause), hint)
}
