package source

import (
	"context"
	"encoding/json"
	"net/url"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source/page"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/web"
)

const maxPages = 100

// withNextPages reads the pages that follow a look's first, as far as the key pages allows,
// and joins their lists. It stops early at another server, and at web.MaxBytes in all.
func (c httpConfig) withNextPages(ctx context.Context, v *visit, look Look, asked web.Request, response web.Response) (Look, error) {
	written, err := url.Parse(asked.URL)
	if err != nil {
		return look, err
	}
	home := response.URL
	if !web.SameServer(written, home) { // The headers were not written for the server that it redirects to.
		asked.Headers, written.User = nil, nil
	}
	texts := []string{look.Text}
	size := len(look.Text)
	read := map[string]bool{pageKey(*written): true, pageKey(*home): true}
	for next := response.Next(); next != nil && !read[pageKey(*next)]; next = response.Next() {
		if len(texts) >= c.Pages || !web.SameServer(home, next) {
			look.More = true
			break
		}
		read[pageKey(*next)] = true
		next.User = written.User
		asked.URL = next.String()
		response, err = v.send(ctx, asked)
		if err != nil {
			return Look{Status: response.Status}, err
		}
		content, err := v.answer(response).forReader(c.Charset).Read(ctx, page.Options{})
		if err != nil {
			return look, err
		}
		size += len(content.Text)
		if size > web.MaxBytes {
			look.More = true
			break
		}
		texts = append(texts, content.Text)
	}
	if look.More {
		look.Warnings = []record.Warning{{Key: "more", Message: message.New("reading.morePages", "count", len(texts))}}
	}
	if len(texts) > 1 {
		look.Text, err = joinPages(texts)
	}
	return look, err
}

func pageKey(address url.URL) string {
	address.User, address.Fragment = nil, ""
	return address.String()
}

func joinPages(texts []string) (string, error) {
	pages := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text), &pages[i]); err != nil {
			return "", message.Error("reading.pageNotJSON", "page", i+1)
		}
	}
	joined, ok := joinLists(pages, 0)
	if !ok {
		return "", message.Error("reading.pagesWithoutList")
	}
	text, err := plain.JSON(joined)
	return string(text), err
}

// joinLists makes one list of lists. Of objects it makes one whose lists are joined, and whose
// other members are the first's. It reports false if there is no list, or if the shapes differ.
func joinLists(pages []json.RawMessage, depth int) (any, bool) {
	const deepest = 4
	if pages[0][0] == '[' {
		joined := []json.RawMessage{}
		for _, part := range pages {
			var list []json.RawMessage
			if json.Unmarshal(part, &list) != nil {
				return nil, false
			}
			joined = append(joined, list...)
		}
		return joined, true
	}
	if pages[0][0] != '{' || depth == deepest {
		return nil, false
	}
	members := map[string][]json.RawMessage{}
	for _, part := range pages {
		var object map[string]json.RawMessage
		if json.Unmarshal(part, &object) != nil {
			return nil, false
		}
		for key, member := range object {
			members[key] = append(members[key], member)
		}
	}
	joined := map[string]any{}
	var hasList bool
	for key, values := range members {
		joined[key] = values[0]
		if list, ok := joinLists(values, depth+1); ok {
			joined[key], hasList = list, true
		}
	}
	return joined, hasList
}
