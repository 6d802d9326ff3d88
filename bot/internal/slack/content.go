package slack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/store"
)

// This file reads the text that a message shows outside its text field.

// joinLines puts each text that is not blank on its own line.
func joinLines(texts ...string) string {
	texts = slices.DeleteFunc(slices.Clone(texts), func(s string) bool { return strings.TrimSpace(s) == "" })
	return strings.Join(texts, "\n")
}

func unmarked(markup string) string {
	text, _ := plainText(markup, "")
	return text
}

func attachmentText(a attachment) string {
	parts := []string{unmarked(a.Pretext), unmarked(a.Title), a.TitleLink, unmarked(a.Text)}
	for _, field := range a.Fields {
		parts = append(parts, strings.TrimPrefix(unmarked(field.Title.shown()+": "+field.Value.shown()), ": "))
	}
	parts = append(parts, shownEach(a.Blocks)...)
	for _, forwarded := range a.MessageBlocks {
		for _, block := range forwarded.Message.Blocks.Elements {
			if block.Type != "rich_text" || a.Text == "" { // A person's words are in both.
				parts = append(parts, block.shown())
			}
		}
	}
	text := cmp.Or(joinLines(parts...), unmarked(a.Fallback))
	if !isForwarded(a) {
		text = joinLines(text, unmarked(a.Footer))
	}
	if a.AuthorName != "" && text != "" {
		return a.AuthorName + ": " + text
	}
	return text
}

func isForwarded(a attachment) bool { return a.IsShare || a.IsMsgUnfurl }

// quoted returns the messages that a person forwarded and the tables that they pasted, but no preview of a link.
func quoted(msg wireMessage) string {
	blocks := msg.blocks()
	var parts []string
	for _, a := range msg.Attachments {
		if isForwarded(a) {
			parts = append(parts, attachmentText(a))
		} else {
			blocks = append(blocks, a.Blocks...)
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
func wholeText(msg wireMessage) string {
	text := unmarked(msg.Text)
	if !byBot(msg) {
		return joinLines(text, quoted(msg), fileNames(filesOf(msg)))
	}
	var parts []string
	parts = append(parts, shownEach(msg.blocks())...)
	for _, a := range msg.Attachments {
		parts = append(parts, attachmentText(a))
	}
	body := joinLines(parts...)
	if strings.Contains(unstyled(body), unstyled(text)) {
		text = ""
	}
	return joinLines(text, body, fileNames(filesOf(msg)))
}

// fileNames gives each file a line, with what is said in it if it is a clip.
func fileNames(files []store.File) string {
	var lines []string
	for _, file := range files {
		lines = append(lines, strings.TrimSpace("[file: "+file.Name+"] "+file.Transcript))
	}
	return joinLines(lines...)
}

// unstyled drops the marks of emphasis and the spacing, in which a text field and its blocks differ.
func unstyled(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("*_~`>• \n", r) }), "")
}
