package page

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// streamedPrefix starts the id of a part that React sends late, hidden, at the end of the page.
	streamedPrefix = "S:"
	// maxStreamed bounds the parts that are moved, since each can make the tree deeper.
	maxStreamed = 100
)

// placeStreamed does what a streamed page's script would: it moves each late part to the
// <template> that holds its place, and drops what was to be shown there in the meantime.
func placeStreamed(root *html.Node) (moved map[*html.Node]bool) {
	moved = map[*html.Node]bool{}
	var parts []*html.Node
	places := map[string]*html.Node{}
	for n := range root.Descendants() {
		switch id := attribute(n, "id"); {
		case n.DataAtom == atom.Template && (strings.HasPrefix(id, "B:") || strings.HasPrefix(id, "P:")):
			places[id[len("B:"):]] = n
		case n.DataAtom == atom.Div && strings.HasPrefix(id, streamedPrefix) && hasAttribute(n, "hidden") && len(parts) < maxStreamed:
			parts = append(parts, n)
		}
	}
	for _, part := range parts {
		place := places[strings.TrimPrefix(attribute(part, "id"), streamedPrefix)]
		if place == nil || place.Parent == nil || encloses(part, place) {
			continue
		}
		if strings.HasPrefix(attribute(place, "id"), "B:") {
			dropFallback(place)
		}
		for part.FirstChild != nil {
			child := part.FirstChild
			part.RemoveChild(child)
			place.Parent.InsertBefore(child, place)
			moved[child] = true
		}
		detach(place)
	}
	return moved
}

// dropFallback removes what lies between a place and the comment that ends it.
func dropFallback(place *html.Node) {
	end := place.NextSibling
	for end != nil && (end.Type != html.CommentNode || end.Data != "/$") {
		end = end.NextSibling
	}
	for end != nil && place.NextSibling != end {
		detach(place.NextSibling)
	}
}
