// Package vtt reads the words of a WebVTT transcript.
package vtt

import (
	"html"
	"regexp"
	"strings"
)

// MediaType is that of a WebVTT file.
const MediaType = "text/vtt"

var tag = regexp.MustCompile(`<[^<>]*>`)

// Text returns what the cues say, line by line, without their times, their markup or the dash that marks a speaker.
// It is "" for a file with no cues.
func Text(data []byte) string {
	var lines []string
	inCue := false
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))) {
		switch line = strings.TrimSpace(line); {
		case line == "":
			inCue = false
		case strings.Contains(line, "-->"):
			inCue = true
		case inCue:
			lines = append(lines, html.UnescapeString(strings.TrimPrefix(tag.ReplaceAllString(line, ""), "- ")))
		}
	}
	return strings.Join(lines, "\n")
}
