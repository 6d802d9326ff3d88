package secret

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"
)

// RedactJSON is Redact for JSON, which stays valid and keeps its shape. A number or a word that
// holds a secret becomes the string "[secret]". Keys that would become the same are numbered,
// as in "[secret] 2". It returns raw itself if there is no secret, and takes invalid JSON for text.
func (e *Env) RedactJSON(raw []byte) []byte {
	text := string(raw)
	spans := e.spans(text)
	switch {
	case len(spans) == 0:
		return raw
	case !json.Valid(raw):
		return []byte(replace(text, spans))
	}
	keys := newKeyNames(text)
	out := make([]byte, 0, len(raw))
	copied := 0
	for start, end := range scalars(text) {
		for len(spans) > 0 && spans[0].end <= start {
			spans = spans[1:]
		}
		if len(spans) == 0 || spans[0].start >= end {
			continue
		}
		redacted := `"` + Redacted + `"`
		if text[start] == '"' {
			redacted = `"` + replace(text[start+1:end-1], within(spans, start+1, end-1)) + `"`
		}
		if isKey(text, end) && redacted != text[start:end] {
			redacted = keys.distinct(text[start:end], redacted)
		}
		out = append(append(out, text[copied:start]...), redacted...)
		copied = end
	}
	return append(out, text[copied:]...)
}

// within returns the parts of ordered spans that lie from start to end, counted from start.
func within(spans []span, start, end int) []span {
	var parts []span
	for _, s := range spans {
		if s.start >= end {
			break
		}
		if part := (span{start: max(s.start, start) - start, end: min(s.end, end) - start}); part.start < part.end {
			parts = append(parts, part)
		}
	}
	return parts
}

// scalars yields the start and the end of each string, number and word in valid JSON.
func scalars(text string) iter.Seq2[int, int] {
	const between = "{}[]:, \t\r\n"
	return func(yield func(int, int) bool) {
		var end int
		for start := 0; start < len(text); start = end {
			end = start + 1
			switch {
			case strings.IndexByte(between, text[start]) >= 0:
				continue
			case text[start] == '"':
				for ; text[end] != '"'; end++ {
					if text[end] == '\\' {
						end++
					}
				}
				end++
			default:
				for end < len(text) && strings.IndexByte(between, text[end]) < 0 {
					end++
				}
			}
			if !yield(start, end) {
				return
			}
		}
	}
}

// isKey reports whether the scalar that ends at end is a key.
func isKey(text string, end int) bool {
	return strings.HasPrefix(strings.TrimLeft(text[end:], " \t\r\n"), ":")
}

// keyNames keeps a document's keys apart when they are redacted. All its strings have their quotes.
type keyNames struct {
	taken   map[string]bool
	renamed map[string]string
	// numbers holds the last number that was given to each redacted key.
	numbers map[string]int
}

func newKeyNames(text string) keyNames {
	k := keyNames{map[string]bool{}, map[string]string{}, map[string]int{}}
	for start, end := range scalars(text) {
		if key := text[start:end]; isKey(text, end) && strings.Contains(key, Redacted) {
			k.taken[key] = true
		}
	}
	return k
}

// distinct returns the name of a redacted key, which is the same wherever the key stands.
func (k keyNames) distinct(key, redacted string) string {
	if name, ok := k.renamed[key]; ok {
		return name
	}
	name := redacted
	for k.taken[name] {
		k.numbers[redacted] = max(k.numbers[redacted], 1) + 1
		name = fmt.Sprintf(`%s %d"`, strings.TrimSuffix(redacted, `"`), k.numbers[redacted])
	}
	k.taken[name], k.renamed[key] = true, name
	return name
}
