package source

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source/feed"
)

func feedKind() kind {
	return kind{
		required: []string{"url"},
		optional: []string{"headers"},
		item:     reflect.TypeFor[feed.Item](),
		check:    func(spec manifest.Source, complain complaint) { checkURL(spec.URL, complain, "http", "https") },
		portable: true,
		read:     readFeed,
		line:     lineOfFeed,
	}
}

func readFeed(ctx context.Context, r request) (Look, error) {
	cached := r.state.Memo
	if r.state.isFormer() || cached.Charset != r.spec.Charset { // Its items were read in another way.
		cached = memo{}
	}
	conditions := map[string]string{}
	if cached.ETag != "" {
		conditions["If-None-Match"] = cached.ETag
	}
	if cached.Modified != "" {
		conditions["If-Modified-Since"] = cached.Modified
	}
	response, err := r.fetch(ctx, conditions)
	if err != nil {
		return Look{}, err
	}
	if len(conditions) > 0 && response.Status == http.StatusNotModified {
		return Look{Items: slices.Clone(cached.Items), Memo: cached}, nil
	}
	entries, err := feed.Parse(string(response.Body), r.linkBase(response), r.Now.Location())
	if err != nil {
		return Look{}, err
	}
	look := Look{Items: make([]Item, len(entries))}
	for i, entry := range entries {
		look.Items[i] = r.feedItem(entry.Item)
		if r.state.isFormer() {
			look.Items[i].former = new(r.feedItem(entry.Former()))
		}
	}
	etag, modified := response.Header.Get("ETag"), response.Header.Get("Last-Modified")
	if etag != "" || modified != "" {
		look.Memo = memo{ETag: etag, Modified: modified, Items: look.Items, Charset: r.spec.Charset}
	}
	return look, nil
}

// feedItem returns the zero Item for a zero one.
func (r request) feedItem(item feed.Item) Item {
	if item.ID == "" {
		return Item{}
	}
	item.Time = inZone(item.Time, r.Now)
	data, err := encode(item)
	if err != nil { // In this zone its time falls outside the years that JSON can hold.
		item.Time = time.Time{}
		data, _ = encode(item)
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
	line, _ := encode(entry)
	return string(line)
}
