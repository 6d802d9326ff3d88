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

func parseJSON(text string, base link.Base) ([]Entry, error) {
	var doc struct {
		Version string     `json:"version"`
		Items   []jsonItem `json:"items"`
	}
	if err := json.Unmarshal([]byte(text), &doc); err != nil {
		return nil, message.Error("feed.badJSON", "error", err)
	}
	if !strings.Contains(doc.Version, "jsonfeed.org") {
		return nil, message.Error("feed.otherJSON")
	}
	entries := make([]Entry, len(doc.Items))
	for i, given := range doc.Items {
		address := cmp.Or(given.URL, given.ExternalURL)
		item := Item{
			ID:      string(given.ID),
			Title:   given.Title,
			Link:    base.Resolve(address),
			Summary: cmp.Or(given.Summary, given.Text),
			Time:    firstDate(given.Published, given.Modified),
		}
		if item.Summary == "" {
			item.Summary = page.Fragment(given.HTML)
		}
		former := item
		former.Link = base.WithSecretPath(false).Resolve(address)
		entries[i] = Entry{Item: item, Former: former.capped}
	}
	return entries, nil
}
