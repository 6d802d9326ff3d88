package slacktest

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// Slack's limits.
const (
	maxPostText      = 40000
	maxUpdateText    = 4000
	maxMarkdown      = 12000
	maxTextObject    = 3000
	maxHeader        = 150
	maxLabel         = 75
	maxValue         = 2000
	maxMessageBlocks = 50
	maxViewBlocks    = 100
	maxViewBytes     = 250_000
	maxResponses     = 5
)

// node is a block, an element or a text object, with the fields that the server looks at.
type node struct {
	Type     string          `json:"type"`
	Text     json.RawMessage `json:"text,omitempty"` // a string, or a text object
	Elements []node          `json:"elements,omitempty"`
	Action   string          `json:"action_id,omitempty"`
	Value    string          `json:"value,omitempty"`
}

type blocks []node

// own returns the node's text, without that of its elements.
func (n node) own() string {
	var inner node
	if json.Unmarshal(n.Text, &inner) == nil {
		n = inner
	}
	var text string
	_ = json.Unmarshal(n.Text, &text) // there may be none
	return text
}

func (n node) shown() string {
	text := n.own()
	for _, element := range n.Elements {
		text += element.shown()
	}
	return text
}

func (n node) valid() bool {
	length := utf8.RuneCountInString(n.own())
	switch n.Type {
	case "markdown", "text":
		return length > 0
	case "section", "plain_text", "mrkdwn":
		return length > 0 && length <= maxTextObject
	case "header":
		return length > 0 && length <= maxHeader
	case "button":
		return length > 0 && length <= maxLabel && len(n.Value) <= maxValue
	case "divider":
		return true
	}
	actions := map[string]bool{}
	for _, element := range n.Elements {
		if !element.valid() || actions[element.Action] {
			return false
		}
		actions[element.Action] = element.Action != ""
	}
	return len(n.Elements) > 0
}

func (b blocks) check(most, markdown int) error {
	for _, block := range b {
		if block.Type == "markdown" {
			markdown -= utf8.RuneCountInString(block.own())
		}
	}
	if len(b) > most || markdown < 0 || slices.ContainsFunc(b, func(n node) bool { return !n.valid() }) {
		return refusal{code: "invalid_blocks"}
	}
	return nil
}

func parseMessage(args url.Values, maxText int) (blocks, error) {
	var b blocks
	if json.Unmarshal([]byte(cmp.Or(args.Get("blocks"), "[]")), &b) != nil {
		return nil, refusal{code: "invalid_blocks_format"}
	}
	switch length := utf8.RuneCountInString(args.Get("text")); {
	case length > maxText:
		return nil, refusal{code: "msg_too_long"}
	case length == 0 && len(b) == 0:
		return nil, refusal{code: "no_text"}
	}
	return b, b.check(maxMessageBlocks, maxMarkdown)
}

// converted turns markdown blocks into rich text, as Slack does before it hands a message back.
func (b blocks) converted() blocks {
	b = slices.Clone(b)
	for i, block := range b {
		if block.Type == "markdown" {
			section := node{Type: "rich_text_section", Elements: []node{{Type: "text", Text: block.Text}}}
			b[i] = node{Type: "rich_text", Elements: []node{section}}
		}
	}
	return b
}

func (b blocks) content() Content {
	c := Content{}
	var lines []string
	for _, block := range b {
		c.Blocks = append(c.Blocks, block.Type)
		if block.Type != "actions" {
			lines = append(lines, block.shown())
			continue
		}
		for _, button := range block.Elements {
			c.Buttons = append(c.Buttons, Button{Action: button.Action, Label: button.own(), Value: button.Value})
		}
	}
	c.Text = strings.Join(lines, "\n")
	return c
}
