package llmtest

import "net/http"

// Mishaps returns, by name, ways in which real providers fail that are no fault of the content.
// After any of them nothing may be posted, and no news may be used up.
func Mishaps() map[string]Reply {
	return map[string]Reply{
		"no credit as 400":      {Status: http.StatusBadRequest, Text: "Your credit balance is too low."},
		"no credit as 429":      {Status: http.StatusTooManyRequests, Code: "exceeded_current_quota_error"},
		"bad key":               {Status: http.StatusUnauthorized},
		"bad key as 400":        {Status: http.StatusBadRequest, Text: "API key not valid."},
		"account in odd words":  {Status: http.StatusBadRequest, Text: "This organization is on hold."},
		"error inside a 200":    {Status: http.StatusBadGateway, Under200: true},
		"half an answer":        {Text: "Your flight is at", BreakOff: true},
		"malformed call":        {Status: http.StatusBadRequest, Code: "tool_use_failed"},
		"empty reply":           {},
		"reasoning and no more": {Text: "Let me see.\n</think>\n"},
		"broken connection":     {Drop: true},
	}
}
