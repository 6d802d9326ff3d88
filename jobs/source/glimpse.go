package source

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/text/plain"
)

const (
	// glimpsed is how many items, or fields of one, a glimpse shows.
	glimpsed = 3
	// glimpseLength is how many characters it shows of each item, or of a text.
	glimpseLength = 100
)

// Glimpse returns the titles of the look's first items, or else its first words, for someone who reads no JSON.
func (l Look) Glimpse() string {
	if len(l.Items) == 0 {
		return shortLine(inWords(l.Text))
	}
	var titles []string
	for _, item := range l.Items[:min(len(l.Items), glimpsed)] {
		titles = append(titles, item.Headline())
	}
	return strings.Join(titles, " | ")
}

// Headline returns the item's title, or else its first words.
func (i Item) Headline() string { return shortLine(inWords(string(i.Data))) }

func shortLine(text string) string {
	return plain.Cut(plain.Line(text), glimpseLength)
}

// inWords returns the gist of a JSON text, and any other as it is.
func inWords(text string) string {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil || strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return text
	}
	return gist(value)
}

// gist returns an object's title if it has one, or else its first fields, and the same for the start of a list.
func gist(value any) string {
	var parts []string
	switch v := value.(type) {
	case nil:
	case []any:
		for _, entry := range v[:min(len(v), glimpsed)] {
			parts = append(parts, gist(entry))
		}
	case map[string]any:
		for _, key := range []string{"title", "subject", "name", "summary", "text", "message"} {
			if title, _ := v[key].(string); title != "" {
				return title
			}
		}
		for _, key := range slices.Sorted(maps.Keys(v))[:min(len(v), glimpsed)] {
			parts = append(parts, key+": "+gist(v[key]))
		}
	default:
		return fmt.Sprint(v)
	}
	return strings.Join(parts, ", ")
}
