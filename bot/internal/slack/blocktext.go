package slack

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// node is any block, element or text object, with the fields that can show text. Slack gives
// one name several shapes, so a node can also be a bare string or number, or a list.
type node struct {
	literal string

	Type, URL, Range, Status string

	Title, Caption, Label, Name, Subtitle, Text, Body, Subtext, Description, Details, Output, Value *node
	Block, Chart, Fallback                                                                          *node

	Elements, Fields, Items, Rows, Tasks, Sources, Series, Segments, Data []node

	RichTitle   *node  `json:"rich_text_title"`
	Children    *node  `json:"child_blocks"`
	TitleURL    string `json:"title_url"`
	AltText     string `json:"alt_text"`
	UserID      string `json:"user_id"`
	UsergroupID string `json:"usergroup_id"`
	ChannelID   string `json:"channel_id"`
	Timestamp   int64
	Call        struct {
		V1 struct {
			Name    string
			JoinURL string `json:"join_url"`
		}
	}
}

// UnmarshalJSON takes any JSON. A list becomes the node's Elements.
func (n *node) UnmarshalJSON(data []byte) error {
	type plain node
	switch data[0] {
	case '{':
		return unlessWrongType(json.Unmarshal(data, (*plain)(n)))
	case '[':
		return json.Unmarshal(data, &n.Elements)
	case '"':
		return json.Unmarshal(data, &n.literal)
	}
	if string(data) != "null" {
		n.literal = string(data)
	}
	return nil
}

func (m wireMessage) blocks() []node {
	var blocks []node
	_ = json.Unmarshal(m.Blocks, &blocks) // There may be none.
	return blocks
}

func (n *node) isTable() bool { return n.Rows != nil }

// shown returns what a reader sees of the node, less its controls. A type that is not known is read by its fields' names.
func (n *node) shown() string {
	if n == nil {
		return ""
	}
	switch n.Type {
	case "actions", "context_actions", "input", "button":
		return ""
	case "text", "raw_text", "plain_text":
		return n.Text.shown()
	case "mrkdwn":
		return unmarked(n.Text.shown())
	case "raw_number", "color":
		return cmp.Or(n.Text.shown(), n.Value.shown())
	case "user":
		return "@" + n.UserID
	case "usergroup":
		return "@" + n.UsergroupID
	case "channel":
		return "#" + n.ChannelID
	case "broadcast":
		return "@" + n.Range
	case "emoji":
		return ":" + n.Name.shown() + ":"
	case "date":
		return time.Unix(n.Timestamp, 0).UTC().Format(time.RFC3339)
	case "call":
		return link(n.Call.V1.JoinURL, n.Call.V1.Name)
	case "rich_text_section", "rich_text_quote", "rich_text_preformatted":
		return strings.Join(shownEach(n.Elements), "")
	}
	switch {
	case n.literal != "":
		return n.literal
	case n.URL != "": // It is a link, a citation, or the mention of a file or a message.
		return link(n.URL, cmp.Or(n.Text.shown(), n.Label.shown()))
	case n.Label != nil && n.Value != nil: // It is a point of a chart.
		return n.Label.shown() + ": " + n.Value.shown()
	}
	return cmp.Or(joinLines(n.lines()...), n.AltText, n.Fallback.shown())
}

// lines returns the text of each of the node's parts, from the top down.
func (n *node) lines() []string {
	lines := []string{cmp.Or(n.RichTitle.shown(), n.Title.shown()), n.TitleURL, n.Status}
	for _, part := range []*node{n.Caption, n.Label, n.Name, n.Subtitle, n.Text, n.Body, n.Subtext, n.Description, n.Details, n.Output, n.Block, n.Children, n.Chart} {
		lines = append(lines, part.shown())
	}
	for _, parts := range [][]node{n.Elements, n.Fields, n.Tasks, n.Sources, n.Series, n.Segments, n.Data} {
		lines = append(lines, shownEach(parts)...)
	}
	for _, row := range n.Rows { // A table's row is a list, and a layout's has items.
		cells := append(shownEach(row.Elements), shownEach(row.Items)...)
		lines = append(lines, strings.Join(cells, " | "))
	}
	return lines
}

func shownEach(nodes []node) []string {
	texts := make([]string, len(nodes))
	for i := range nodes {
		texts[i] = nodes[i].shown()
	}
	return texts
}
