package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
)

// complaint is a provider's own account of a failure.
type complaint struct {
	words, code, kind, param string
	// status is a code given as a number, as gateways do under a 200.
	status int
}

// complaintIn finds the error in a body, in any of the shapes that compatible servers give it.
func complaintIn(body []byte) complaint {
	var list []json.RawMessage
	if bytes.HasPrefix(body, []byte("[")) && json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	// A field of another type than expected stays empty, and the others still tell.
	var outer struct {
		Error           json.RawMessage
		Message, Detail string
		MiniMax         struct {
			Code  int    `json:"status_code"`
			Words string `json:"status_msg"`
		} `json:"base_resp"`
	}
	_ = json.Unmarshal(body, &outer)
	c := readError(outer.Error)
	switch {
	case c == complaint{} && outer.Message != "":
		return readError(body)
	case outer.MiniMax.Code != 0:
		c.words = cmp.Or(c.words, outer.MiniMax.Words)
	}
	c.words = cmp.Or(c.words, outer.Message, outer.Detail)
	return c
}

// readError reads an error that is an object or a string.
func readError(raw json.RawMessage) complaint {
	var e struct {
		Message, Type, Param string
		Code                 json.RawMessage
		// OpenRouter passes on what its upstream said, or what its own moderation flagged.
		Metadata struct {
			Raw     string
			Flagged string `json:"flagged_input"`
		}
	}
	if json.Unmarshal(raw, &e) != nil {
		_ = json.Unmarshal(raw, &e.Message)
	}
	c := complaint{words: e.Message, kind: e.Type, param: e.Param}
	_ = json.Unmarshal(e.Code, &c.code)
	_ = json.Unmarshal(e.Code, &c.status)
	if e.Metadata.Raw != "" {
		upstream := complaintIn([]byte(e.Metadata.Raw))
		c.words += ": " + cmp.Or(upstream.words, e.Metadata.Raw)
		c.code = cmp.Or(c.code, upstream.code)
	}
	if e.Metadata.Flagged != "" {
		c.code = filtered
	}
	return c
}

func (c complaint) is(codes ...string) bool {
	return slices.Contains(codes, c.code) || slices.Contains(codes, c.kind)
}

// trouble is what a complaint is about.
type trouble int

const (
	unknownTrouble trouble = iota
	noCredit
	badKey
	forbidden
	tooLong
	// seemsTooLong goes by a status or by words, which do not prove that the content is at fault.
	seemsTooLong
	flagged
	unknownModel
	notFound
	malformedCall
	noCache
	busy
	badSetting
	// badRequest may be due to the content, or to anything else.
	badRequest
)

// Some providers give an empty account, a bad key or a long prompt no code of its own. These words choose the hint
// for them. They never put the blame on the content, so other words cost only a less exact cure.
var (
	creditWords = regexp.MustCompile(`(?i)credit balance|(insufficient|no|out of) (account )?(balance|credits?|funds)|in arrears|[余餘][额額]不足`)
	lengthWords = regexp.MustCompile(`(?i)(prompt|input|request) (is )?too (long|large)|maximum (context|prompt) length|` +
		`(exceed\w*|greater than|longer than) (the |model'?s? |available |max\w* )*(context|token limit|length)|` +
		`context (length|window|size) (has been )?exceed|input token count.* exceeds|reduce the length of the messages|range of input length`)
	keyWords = regexp.MustCompile(`(?i)api[ _-]?key (is )?(not valid|invalid|expired)|(invalid|incorrect|valid) (x-)?api[ _-]?key`)
)

// trouble sorts a complaint that came with this HTTP status.
func (c complaint) trouble(status int) trouble {
	if status < http.StatusBadRequest {
		status = cmp.Or(c.status, status)
	}
	switch {
	case c.is("insufficient_quota", "exceeded_current_quota_error", "credit_balance_exhausted", "billing_hard_limit_reached", "billing_error", "Arrearage"),
		status == http.StatusPaymentRequired:
		return noCredit
	case status == http.StatusUnauthorized, c.is("invalid_api_key", "authentication_error"):
		return badKey
	case c.is("context_length_exceeded", "exceed_context_size_error", "string_above_max_length", "request_too_large"):
		return tooLong
	case c.is(filtered, "content_policy_violation", "invalid_prompt", "data_inspection_failed"):
		return flagged
	case c.is("model_not_found"):
		return unknownModel
	case c.is("tool_use_failed", "output_parse_failed"):
		return malformedCall
	case creditWords.MatchString(c.words):
		return noCredit
	case status == http.StatusRequestEntityTooLarge, strings.HasPrefix(c.words, "Request too large"):
		// Groq and OpenAI call a request that is larger than a minute's allowance a rate limit, but waiting does not help.
		return seemsTooLong
	case status != http.StatusTooManyRequests && lengthWords.MatchString(c.words):
		return seemsTooLong
	case fault.RetryableStatus(status), c.is("server_error", "rate_limit_exceeded", "overloaded_error"):
		return busy
	case keyWords.MatchString(c.words):
		return badKey
	case status == http.StatusForbidden:
		return forbidden
	case status == http.StatusNotFound:
		return notFound
	case strings.Contains(c.param+c.words, "prompt_cache_"):
		return noCache
	case c.is("unsupported_value", "unsupported_parameter", "unknown_parameter", "invalid_function_parameters"):
		return badSetting
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		return badRequest
	}
	return unknownTrouble
}
