package source

import (
	"context"
	"net/http"
	"reflect"
	"slices"

	"github.com/vigil/vigil/jobs/internal/formats/feed"
	"github.com/vigil/vigil/jobs/manifest"
)

func feedKind() kind {
	return kind{
		required: []string{"url"},
		optional: []string{"headers"},
		item:     reflect.TypeFor[feed.Item](),
		check:    func(spec manifest.Source, complain complaint) { checkURL(spec.URL, complain, "http", "https") },
		read:     readFeed,
	}
}

func readFeed(ctx context.Context, r request) (Look, error) {
	cached, conditions := r.state.Memo, map[string]string{}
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
	items, err := feed.Parse(response.Body, response.Header.Get("Content-Type"), response.URL)
	if err != nil {
		return Look{}, err
	}
	for i := range items {
		items[i].Time = inZone(items[i].Time, r.Now)
	}
	look, err := itemsOf(items, func(item feed.Item) string { return item.ID })
	if etag, modified := response.Header.Get("ETag"), response.Header.Get("Last-Modified"); etag != "" || modified != "" {
		look.Memo = memo{ETag: etag, Modified: modified, Items: look.Items}
	}
	return look, err
}
