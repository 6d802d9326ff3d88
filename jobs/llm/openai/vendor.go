package openai

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/llm"
)

// vendor says whose departures from OpenAI's API a call must allow for. It is empty if none are known.
type vendor string

const (
	openAI     vendor = "openai"
	anthropic  vendor = "anthropic"
	gemini     vendor = "gemini"
	openRouter vendor = "openrouter"
	deepSeek   vendor = "deepseek"
	moonshot   vendor = "moonshot"
	glm        vendor = "glm"
	groq       vendor = "groq"
	mistral    vendor = "mistral"
	ollama     vendor = "ollama"
)

// vendor goes by the provider's address or name. For a server that is not known,
// such as a gateway, it goes by the model.
func (p Provider) vendor(model string) vendor {
	known := []struct {
		vendor      vendor
		host, model string
	}{
		{openAI, "api.openai.com", ""},
		{anthropic, "api.anthropic.com", ""},
		{gemini, "generativelanguage.googleapis.com", "gemini"},
		{openRouter, "openrouter.ai", ""},
		{deepSeek, "api.deepseek.com", "deepseek"},
		{moonshot, "api.moonshot.", "kimi"},
		{glm, "api.z.ai", ""},
		{groq, "api.groq.com", ""},
		{mistral, "api.mistral.ai", ""},
		{ollama, ":11434", ""},
	}
	var byName, byModel vendor
	for _, k := range known {
		switch {
		case strings.Contains(p.BaseURL, k.host):
			return k.vendor
		case p.Name == string(k.vendor):
			byName = k.vendor
		case k.model != "" && strings.Contains(strings.ToLower(model), k.model):
			byModel = k.vendor
		}
	}
	if byName != "" {
		return byName
	}
	return byModel
}

var gptVersion = regexp.MustCompile(`\bgpt-(\d)(?:\.(\d+))?\b`)

// gptSince reports whether the model is a GPT of at least this version.
func gptSince(model string, major, minor int) bool {
	match := gptVersion.FindStringSubmatch(model)
	if match == nil {
		return false
	}
	hasMajor, _ := strconv.Atoi(match[1])
	hasMinor, _ := strconv.Atoi(match[2]) // It is zero if there is none.
	return hasMajor > major || hasMajor == major && hasMinor >= minor
}

// breakpoints returns the indexes of the messages that end a start worth caching: the system
// message, and the person's last two before the latest, which changes at every turn. The
// earlier of those reads what the turn before wrote, and the later writes for the next.
func breakpoints(messages []llm.Message) []int {
	var marks []int
	for i, m := range messages {
		if m.Role == llm.User {
			marks = append(marks, i)
		}
	}
	marks = marks[max(len(marks)-3, 0):max(len(marks)-1, 0)]
	if len(messages) > 0 && messages[0].Role == llm.System {
		marks = append(marks, 0)
	}
	return marks
}

// adopt makes the tool calls of other models fit to send to this one. They get ids of nine
// letters and digits, as Mistral demands and all accept, and arguments that are valid JSON.
func adopt(messages []llm.Message, origin string) []llm.Message {
	messages = slices.Clone(messages)
	var oldIDs, newIDs []string
	serial := 0
	for i := range messages {
		m := &messages[i]
		if at := slices.Index(oldIDs, m.CallID); m.Role == llm.ToolResult && at >= 0 {
			m.CallID = newIDs[at]
			oldIDs = slices.Delete(oldIDs, at, at+1)
			newIDs = slices.Delete(newIDs, at, at+1)
		}
		if m.Origin == origin {
			continue
		}
		m.Raw = nil
		m.Calls = slices.Clone(m.Calls)
		for j := range m.Calls {
			call := &m.Calls[j]
			serial++
			oldIDs = append(oldIDs, call.ID)
			call.ID = fmt.Sprintf("prev%05d", serial)
			newIDs = append(newIDs, call.ID)
			if !json.Valid(call.Arguments) {
				call.Arguments = json.RawMessage(`{}`)
			}
		}
	}
	return messages
}

// cutPrompt reports whether the server read only a part of the prompt. Ollama does that
// in silence, and the only sign is a count of input tokens that is too low.
func (p Provider) cutPrompt(r llm.Request, read int) bool {
	const leastContext, slack = 2048, 16
	filledContext := false
	for size := leastContext; size <= read+slack && size <= 1<<20; size *= 2 {
		filledContext = filledContext || read <= size
	}
	if p.vendor("") != ollama {
		return filledContext && read < r.LeastTokens()
	}
	// Ollama also drops whole messages, which leaves any count.
	return filledContext && read < r.Tokens()*3/4 || read >= leastContext/2 && read < r.LeastTokens()
}
