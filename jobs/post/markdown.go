package post

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/message"
)

// Code returns text as a Markdown code block that nothing in the text can close.
func Code(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// Inline returns a value as Markdown code, on one line.
func Inline(value string) string {
	return "`" + strings.NewReplacer("`", "'", "\n", " ⏎ ", "\r", "").Replace(value) + "`"
}

// InlineList returns a list of values, each as by Inline.
func InlineList(values []string) message.Message {
	parts := make([]message.Message, len(values))
	for i, value := range values {
		parts[i] = message.Quote(Inline(value))
	}
	return message.List(parts...)
}

// InlineTable returns a table's keys and values as by Inline, after a name that may be empty.
func InlineTable(name string, table map[string]any) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		pairs = append(pairs, fmt.Sprintf("%s: %v", key, table[key]))
	}
	return Inline(strings.TrimSpace(name + " " + strings.Join(pairs, ", ")))
}
