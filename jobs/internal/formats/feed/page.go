package feed

import (
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/formats/readable"
)

// notAFeed explains a document that has no feed at its root.
func notAFeed(text string, base *url.URL) error {
	const cause = "the address leads to an HTML page, not a feed"
	isPage := false
	for z := html.NewTokenizer(strings.NewReader(text)); z.Next() != html.ErrorToken; {
		token := z.Token()
		switch token.DataAtom {
		case atom.Html, atom.Head, atom.Body, atom.Meta, atom.Div, atom.P, atom.H1, atom.Script:
			isPage = true
		case atom.Link:
			if href := advertisedFeed(token); href != "" {
				return &fault.Error{Cause: cause, Cure: "use the feed that it advertises, " + readable.Cut(resolve(base, href), maxTitle)}
			}
		}
		isPage = isPage || token.Type == html.DoctypeToken && strings.HasPrefix(strings.ToLower(token.Data), "html")
	}
	if isPage {
		return &fault.Error{Cause: cause, Cure: `find the site's feed, or watch the page with kind = "http"`}
	}
	return errors.New("the answer is not RSS, Atom or JSON Feed: check the address")
}

func advertisedFeed(link html.Token) string {
	attributes := map[string]string{}
	for _, a := range link.Attr {
		attributes[a.Key] = a.Val
	}
	switch strings.ToLower(attributes["type"]) {
	case "application/rss+xml", "application/atom+xml", "application/feed+json":
		return attributes["href"]
	}
	return ""
}
