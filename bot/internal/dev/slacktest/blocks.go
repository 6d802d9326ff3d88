package slacktest

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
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
	maxConfirmTitle  = 100
	maxConfirmText   = 300
	maxConfirmLabel  = 30
	maxOptions       = 5
	maxOptionValue   = 150
	maxCharts        = 2
	maxPoints        = 20
	maxChartLabel    = 20
	maxChartTitle    = 50
)

// node is a block, an element or a text object, with the fields that the server looks at.
type node struct {
	Type     string          `json:"type,omitempty"`
	Text     json.RawMessage `json:"text,omitempty"` // a string, or a text object
	Elements []node          `json:"elements,omitempty"`
	Action   string          `json:"action_id,omitempty"`
	Value    string          `json:"value,omitempty"`
	ID       string          `json:"block_id,omitempty"`
	Options  []node          `json:"options,omitempty"`
	Label    *node           `json:"label,omitempty"`
	Element  *node           `json:"element,omitempty"`
	Optional bool            `json:"optional,omitempty"`
	Title    string          `json:"title,omitempty"`
	Chart    *chart          `json:"chart,omitempty"`
	Confirm  *confirmation   `json:"confirm,omitempty"`
}

// confirmation is the dialog that a button shows before its click is sent.
type confirmation struct {
	Title   node `json:"title"`
	Text    node `json:"text"`
	Confirm node `json:"confirm"`
	Deny    node `json:"deny"`
}

func (c *confirmation) valid() bool {
	return c == nil || hasLength(c.Title.own(), maxConfirmTitle) && hasLength(c.Text.own(), maxConfirmText) &&
		hasLength(c.Confirm.own(), maxConfirmLabel) && hasLength(c.Deny.own(), maxConfirmLabel)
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
		return length > 0 && length <= maxLabel && len(n.Value) <= maxValue && n.Confirm.valid()
	case "overflow":
		return len(n.Options) > 0 && len(n.Options) <= maxOptions && !slices.ContainsFunc(n.Options, func(o node) bool {
			return !hasLength(o.own(), maxLabel) || !hasLength(o.Value, maxOptionValue)
		})
	case "input":
		return n.Label != nil && n.Label.valid() && n.Element != nil
	case "data_visualization":
		return hasLength(n.Title, maxChartTitle) && n.Chart.valid()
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

// ownBlock matches the lines of Markdown of which Slack makes a block each: headings and rules.
var ownBlock = regexp.MustCompile(`^(#{1,6} |---+$)`)

// expanded counts the blocks that Slack makes of a markdown block.
func expanded(markdown string) int {
	count := 0
	inText, inCode := false, false
	for line := range strings.SplitSeq(markdown, "\n") {
		if strings.HasPrefix(line, "```") {
			inCode = !inCode
		}
		switch {
		case !inCode && ownBlock.MatchString(line):
			count++
			inText = false
		case line != "" && !inText:
			count++
			inText = true
		}
	}
	return count
}

// check is given how many blocks, characters of Markdown and charts there may be.
func (b blocks) check(most, markdown, charts int) error {
	for _, block := range b {
		switch block.Type {
		case "markdown":
			markdown -= utf8.RuneCountInString(block.own())
			most -= expanded(block.own()) - 1
		case "data_visualization":
			charts--
		}
	}
	if len(b) > most || markdown < 0 || charts < 0 || slices.ContainsFunc(b, func(n node) bool { return !n.valid() }) {
		return refusal{code: "invalid_blocks"}
	}
	return nil
}

func (s *Server) parseMessage(args url.Values, maxText int) (blocks, error) {
	var b blocks
	if json.Unmarshal([]byte(cmp.Or(args.Get("blocks"), "[]")), &b) != nil {
		return nil, refusal{code: "invalid_blocks_format"}
	}
	length := utf8.RuneCountInString(args.Get("text"))
	switch {
	case length > maxText:
		return nil, refusal{code: "msg_too_long"}
	case length == 0 && len(b) == 0:
		return nil, refusal{code: "no_text"}
	}
	if s.options.NoCharts {
		return b, b.check(maxMessageBlocks, maxMarkdown, 0)
	}
	return b, b.check(maxMessageBlocks, maxMarkdown, maxCharts)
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
		switch block.Type {
		case "actions":
			c.addControls(block.Elements)
		case "input":
			c.Inputs = append(c.Inputs, block.Label.own())
		case "data_visualization":
			c.Chart = block.Chart.Series[0].Data
		default:
			lines = append(lines, block.shown())
		}
	}
	c.Text = strings.Join(lines, "\n")
	return c
}

func (c *Content) addControls(elements []node) {
	for _, element := range elements {
		if element.Type == "button" {
			c.Buttons = append(c.Buttons, Button{Action: element.Action, Label: element.own(), Value: element.Value})
		}
		if element.Confirm != nil {
			c.Confirms = append(c.Confirms, element.Confirm.Text.own())
		}
		for _, option := range element.Options {
			c.Menu = append(c.Menu, Button{Action: element.Action, Label: option.own(), Value: option.Value})
		}
	}
}
