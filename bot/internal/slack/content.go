package slack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"
)

// This file reads the text that a message shows outside its text field.

// node is any block, element or text object, with the fields that can show text.
type node struct {
	Type      string
	Text      json.RawMessage // It is a string or a node.
	URL       string
	Name      string
	Range     string
	UserID    string `json:"user_id"`
	ChannelID string `json:"channel_id"`
	Elements  []node
	Fields    []node
	Rows      [][]node
}

// nodesOf reads blocks through their JSON, which is alike for all of the library's many types.
func nodesOf(blocks slackapi.Blocks) []node {
	var nodes []node
	for _, block := range blocks.BlockSet {
		var n node
		encoded, _ := json.Marshal(block) // It was decoded from JSON.
		_ = json.Unmarshal(encoded, &n)   // A field of another shape is skipped, and the rest are read.
		nodes = append(nodes, n)
	}
	return nodes
}

func (n node) isTable() bool { return n.Rows != nil }

// ownText is the text of the node without that of its elements.
func (n node) ownText() string {
	if bytes.HasPrefix(n.Text, []byte("{")) {
		var inner node
		_ = json.Unmarshal(n.Text, &inner) // As in nodesOf.
		return inner.shown()
	}
	var text string
	_ = json.Unmarshal(n.Text, &text) // There may be none.
	return text
}

// shown returns what a reader sees of the node, less its controls.
func (n node) shown() string {
	switch n.Type {
	case "actions", "context_actions", "input":
		return ""
	case "mrkdwn":
		return unmarked(n.ownText())
	case "link":
		return link(n.URL, n.ownText())
	case "user":
		return "@" + n.UserID
	case "channel":
		return "#" + n.ChannelID
	case "broadcast":
		return "@" + n.Range
	case "emoji":
		return ":" + n.Name + ":"
	case "rich_text_section", "rich_text_quote", "rich_text_preformatted":
		return strings.Join(shownEach(n.Elements), "")
	}
	parts := slices.Concat([]string{n.ownText()}, shownEach(n.Elements), shownEach(n.Fields))
	for _, row := range n.Rows {
		parts = append(parts, strings.Join(shownEach(row), " | "))
	}
	return joinLines(parts...)
}

func shownEach(nodes []node) []string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = n.shown()
	}
	return texts
}

// joinLines puts each text that is not blank on its own line.
func joinLines(texts ...string) string {
	texts = slices.DeleteFunc(slices.Clone(texts), func(s string) bool { return strings.TrimSpace(s) == "" })
	return strings.Join(texts, "\n")
}

func unmarked(markup string) string {
	text, _ := plainText(markup, "")
	return text
}

func attachmentText(a slackapi.Attachment) string {
	parts := []string{unmarked(a.Pretext), unmarked(a.Title), a.TitleLink, unmarked(a.Text)}
	for _, field := range a.Fields {
		parts = append(parts, strings.TrimPrefix(unmarked(field.Title+": "+field.Value), ": "))
	}
	parts = append(parts, shownEach(nodesOf(a.Blocks))...)
	text := cmp.Or(joinLines(parts...), unmarked(a.Fallback))
	if a.AuthorName != "" && text != "" {
		return a.AuthorName + ": " + text
	}
	return text
}

func isForwarded(a slackapi.Attachment) bool { return a.IsShare || a.IsMsgUnfurl }

// quoted returns the messages that a person forwarded and the tables that they pasted, but no preview of a link.
func quoted(msg slackapi.Msg) string {
	blocks := nodesOf(msg.Blocks)
	var parts []string
	for _, a := range msg.Attachments {
		if isForwarded(a) {
			parts = append(parts, attachmentText(a))
		} else {
			blocks = append(blocks, nodesOf(a.Blocks)...)
		}
	}
	for _, block := range blocks {
		if block.isTable() {
			parts = append(parts, block.shown())
		}
	}
	return joinLines(parts...)
}

// wholeText returns all that a message shows. A bot's text field is often empty, or only a summary of its blocks.
func wholeText(msg slackapi.Msg) string {
	text := unmarked(msg.Text)
	if !byBot(msg) {
		return joinLines(text, quoted(msg), fileNames(filesOf(msg)))
	}
	var parts []string
	parts = append(parts, shownEach(nodesOf(msg.Blocks))...)
	for _, a := range msg.Attachments {
		parts = append(parts, attachmentText(a))
	}
	body := joinLines(parts...)
	if strings.Contains(unstyled(body), unstyled(text)) {
		text = ""
	}
	return joinLines(text, body, fileNames(filesOf(msg)))
}

// unstyled drops the marks of emphasis and the spacing, in which a text field and its blocks differ.
func unstyled(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("*_~`>• \n", r) }), "")
}
