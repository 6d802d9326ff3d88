package feed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/vigil/vigil/jobs/internal/formats/readable"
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

func parseJSON(text string, base *url.URL) ([]Item, error) {
	var doc struct {
		Version string     `json:"version"`
		Items   []jsonItem `json:"items"`
	}
	if err := json.Unmarshal([]byte(text), &doc); err != nil {
		return nil, fmt.Errorf("the JSON Feed is malformed: %w", err)
	}
	if !strings.Contains(doc.Version, "jsonfeed.org") {
		return nil, errors.New(`the answer is JSON, but not a JSON Feed: read it with kind = "http", items and id`)
	}
	items := make([]Item, len(doc.Items))
	for i, item := range doc.Items {
		items[i] = Item{
			ID:      string(item.ID),
			Title:   item.Title,
			Link:    resolve(base, cmp.Or(item.URL, item.ExternalURL)),
			Summary: cmp.Or(item.Summary, item.Text),
			Time:    firstDate(item.Published, item.Modified),
		}
		if items[i].Summary == "" {
			items[i].Summary = readable.Fragment(item.HTML)
		}
	}
	return items, nil
}
