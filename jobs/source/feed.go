package source

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"regexp"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/feed"
	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/text/plain"
)

type feedConfig struct {
	URL string `toml:"url" rule:"required" doc:"The feed's address. ${NAME} comes from the environment."`
	webKeys
}

func feedKind() kind {
	return kind{
		name:     "feed",
		config:   feedConfig{},
		fields:   []field{urlField, elapsedField},
		item:     reflect.TypeFor[feed.Item](),
		portable: true,
		archive:  true,
		line:     lineOfFeed,
	}
}

func (c feedConfig) access() Access { return c.accessTo(c.URL) }

func (c feedConfig) check(complain complaint) {
	checkURL(c.URL, complain, "http", "https")
	checkCharset(c.Charset, complain)
}

func (c feedConfig) read(ctx context.Context, r request) (Look, error) {
	v := r.visit(c.URL, c.webKeys)
	return v.stamp(readFeed(ctx, v, r.state.Memo))
}

func readFeed(ctx context.Context, v *visit, cached Memo) (Look, error) {
	conditions := map[string]string{}
	if cached.ETag != "" {
		conditions["If-None-Match"] = cached.ETag
	}
	if cached.Modified != "" {
		conditions["If-Modified-Since"] = cached.Modified
	}
	response, err := v.get(ctx, conditions)
	if err != nil {
		return Look{}, err
	}
	if len(conditions) > 0 && response.Status == http.StatusNotModified {
		return Look{Items: cached.Items, Memo: cached}, nil
	}
	document, err := v.decode(response)
	if err != nil {
		return Look{}, err
	}
	entries, err := feed.Parse(document, link.From(response.URL).WithSecretPath(v.hasSecretPath()), v.Now.Location())
	if err != nil {
		return Look{}, err
	}
	look := Look{Items: make([]Item, len(entries))}
	for i, entry := range entries {
		look.Items[i] = feedItem(entry.Item, v.Now)
		look.Items[i].written = entry.Written
		if entry.UnreadDate != "" && look.Remarks == nil {
			look.Remarks = []message.Message{message.New("reading.unreadDate", "date", entry.UnreadDate)}
		}
	}
	etag, modified := response.Header.Get("ETag"), response.Header.Get("Last-Modified")
	if (etag != "" || modified != "") && look.Remarks == nil { // A remark is to be made at each look.
		look.Memo = Memo{ETag: etag, Modified: modified, Items: look.Items}
	}
	return look, nil
}

func feedItem(item feed.Item, now time.Time) Item {
	item.Time = inZone(item.Time, now)
	data, err := plain.JSON(item)
	if err != nil { // In this zone its time falls outside the years that JSON can hold.
		item.Time = time.Time{}
		data, _ = plain.JSON(item)
	}
	return Item{ID: digest(item.ID), Data: data}
}

// opaqueID matches an id that is only a digest.
var opaqueID = regexp.MustCompile(`^[0-9a-f]{32,}$`)

// lineOfFeed leaves out an id that would tell the model nothing: a digest, or the link again.
func lineOfFeed(item Item) string {
	var entry feed.Item
	_ = json.Unmarshal(item.Data, &entry) // It was encoded from this type.
	if entry.ID != entry.Link && !opaqueID.MatchString(entry.ID) {
		return string(item.Data)
	}
	entry.ID = ""
	line, _ := plain.JSON(entry)
	return string(line)
}
