package feed

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/source/page"
)

type jsonItem struct {
	ID          jsonID `json:"id"`
	URL         string `json:"url"`
	ExternalURL string `json:"external_url"`
	Title       string `json:"title"`
	Summary     string `json:"summary"`
	Text        string `json:"content_text"`
	HTML        string `json:"content_html"`
	Published   string `json:"date_published"`
	Modified    string `json:"date_modified"`
}

// jsonID is a string, or the digits of a number, which JSON Feed asks readers to accept.
type jsonID string

func (id *jsonID) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(id)) != nil {
		*id = jsonID(data)
	}
	return nil
}

func parseJSON(text string, base link.Base) (document, error) {
	var given struct {
		Version  string     `json:"version"`
		Language string     `json:"language"`
		Items    []jsonItem `json:"items"`
	}
	if err := json.Unmarshal([]byte(text), &given); err != nil {
		return document{}, message.Error("feed.badJSON", "error", err)
	}
	if !strings.Contains(given.Version, "jsonfeed.org") {
		return document{}, message.Error("feed.otherJSON")
	}
	doc := document{language: given.Language}
	for _, entry := range given.Items {
		item := Item{
			ID:      string(entry.ID),
			Title:   entry.Title,
			Link:    base.Resolve(cmp.Or(entry.URL, entry.ExternalURL)),
			Summary: cmp.Or(entry.Summary, entry.Text),
		}
		if item.Summary == "" {
			item.Summary = page.Fragment(entry.HTML)
		}
		doc.entries = append(doc.entries, draft{Item: item, dates: []string{entry.Published, entry.Modified}})
	}
	return doc, nil
}
