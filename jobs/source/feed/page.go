package feed

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/text/plain"
)

const (
	maxAnnounced = 10
	maxAddress   = 2000 // characters
)

// Announced returns the addresses of the feeds that an HTML page announces, at most ten.
func Announced(document string, base link.Base) []string {
	var feeds []string
	tokens := html.NewTokenizer(strings.NewReader(document))
	for tokens.Next() != html.ErrorToken && len(feeds) < maxAnnounced {
		token := tokens.Token()
		if token.DataAtom == atom.Base {
			base = base.Rebase(htmlAttribute(token, "href"))
		}
		if token.DataAtom != atom.Link && token.DataAtom != atom.A || !isFeedType(htmlAttribute(token, "type")) {
			continue
		}
		address := plain.Cut(link.Clean(base.Resolve(htmlAttribute(token, "href"))), maxAddress)
		if address != "" && !slices.Contains(feeds, address) {
			feeds = append(feeds, address)
		}
	}
	return feeds
}

func isFeedType(contentType string) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	return slices.Contains([]string{"application/rss+xml", "application/atom+xml", "application/feed+json"}, strings.TrimSpace(mediaType))
}

func htmlAttribute(token html.Token, key string) string {
	for _, a := range token.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// notAFeed explains a document that has no feed at its root.
func notAFeed(text string, base link.Base) error {
	var feeds []message.Message
	for _, address := range Announced(text, base) {
		feeds = append(feeds, message.Quote(address))
	}
	switch {
	case len(feeds) > 0:
		return fault.New(message.New("feed.isPage"), message.New("feed.useAnnounced", "count", len(feeds), "feeds", message.List(feeds...)))
	case isPage(text):
		return fault.New(message.New("feed.isPage"), message.New("feed.isPageCure"))
	}
	return message.Error("feed.unknownFormat")
}

func isPage(text string) bool {
	tokens := html.NewTokenizer(strings.NewReader(text))
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		switch token.DataAtom {
		case atom.Html, atom.Head, atom.Body, atom.Meta, atom.Div, atom.P, atom.H1, atom.Script:
			return true
		}
		if token.Type == html.DoctypeToken && strings.HasPrefix(strings.ToLower(token.Data), "html") {
			return true
		}
	}
	return false
}
