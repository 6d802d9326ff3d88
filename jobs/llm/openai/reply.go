package openai

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/llm"
)

// usage is a call's usage in the words of either API, and of the servers that have their own.
type usage struct {
	Prompt        int          `json:"prompt_tokens"`
	Input         int          `json:"input_tokens"`
	Completion    int          `json:"completion_tokens"`
	Output        int          `json:"output_tokens"`
	Total         int          `json:"total_tokens"`
	PromptDetails inputDetails `json:"prompt_tokens_details"`
	InputDetails  inputDetails `json:"input_tokens_details"`
	// DeepSeek and Kimi have these names for cached tokens.
	CacheHits int `json:"prompt_cache_hit_tokens"`
	Cached    int `json:"cached_tokens"`
	// Cost is in dollars where it is a number. With the owner's own key at
	// OpenRouter it is only that gateway's fee, and Upstream is the rest.
	Cost        json.RawMessage
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

type inputDetails struct {
	Cached  int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

// counted returns figures that add up and are not negative, so that no server can refill a budget.
func (u usage) counted() llm.Usage {
	var c llm.Usage
	c.Input = max(u.Prompt, u.Input, 0)
	c.Output = max(u.Completion, u.Output, u.Total-c.Input, 0) // Gemini counts thinking only in the total.
	c.Cached = min(max(u.PromptDetails.Cached, u.InputDetails.Cached, u.CacheHits, u.Cached, 0), c.Input)
	c.CacheWritten = min(max(u.PromptDetails.Written, u.InputDetails.Written, 0), c.Input-c.Cached)
	var usd *float64
	if json.Unmarshal(u.Cost, &usd) == nil && usd != nil && *usd >= 0 {
		if u.OwnKey {
			*usd += max(u.CostDetails.Upstream, 0)
		}
		c.USD = usd
	}
	return c
}

// part is a piece of a message's content.
type part struct {
	Type, Text, Refusal string
	Annotations         []citation
}

func textOf(parts []part, kind string) string {
	var text strings.Builder
	for _, part := range parts {
		if part.Type == kind {
			text.WriteString(cmp.Or(part.Text, part.Refusal))
		}
	}
	return text.String()
}

// filtered is the Refusal of a reply that a filter stopped. It is the API's own word.
const filtered = "content_filter"

// endOfReasoning matches a closing tag where reasoning would end, and not within a sentence that speaks of the tag.
var endOfReasoning = regexp.MustCompile(`(?:^|[\n.!?。！？…]) *</think>|</think> *\r?\n`)

// finalText drops the reasoning that some servers leave at the start of a message.
// Where the model's template opens the tag, only the closing one is there.
func finalText(text string) string {
	text = strings.TrimSpace(text)
	for _, tag := range []string{"think", "thinking", "thought"} {
		if strings.HasPrefix(text, "<"+tag+">") {
			_, text, _ = strings.Cut(text, "</"+tag+">")
			return strings.TrimSpace(text)
		}
	}
	if !strings.Contains(text, "</think>") {
		return text
	}
	for _, at := range endOfReasoning.FindAllStringIndex(text, -1) {
		before := text[:at[1]]
		inCode := strings.Count(before, "`")%2 == 1
		if !inCode && !strings.Contains(before, "<think>") {
			return strings.TrimSpace(text[at[1]:])
		}
	}
	return text
}
