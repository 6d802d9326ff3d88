// Package plain puts text on one line, shortens it, and writes JSON that people can read.
package plain

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Line joins a text's words with single spaces.
func Line(text string) string { return strings.Join(strings.Fields(text), " ") }

// Cut shortens text to at most limit characters, the last of them an ellipsis. Stored ids of feed items depend on it.
func Cut(text string, limit int) string {
	count, last := 0, 0
	for i := range text {
		count++
		if count > limit {
			return text[:last] + "…"
		}
		last = i
	}
	return text
}

// JSON is json.Marshal, but leaves <, > and & as they are. Stored digests depend on its bytes.
func JSON(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
