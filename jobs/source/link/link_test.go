package link

import (
	"net/url"
	"testing"
)

func TestClean(t *testing.T) {
	for address, want := range map[string]string{
		"/map;jsessionid=A1F?x=1":                     "/map?x=1",
		"/a?PHPSESSID=1&id=7&utm_source=x&fbclid=2#b": "/a?id=7#b",
		"/a?gclid=1&sessionId=2":                      "/a",
		"/(S(lit3py55t21z))/a":                        "/a",
		"/a?sid=9f86d081884c7d659a2f":                 "/a",
		"/story?sid=1234&session=spring2027&v=2":      "/story?sid=1234&session=spring2027&v=2",
		"/a?z=%2F&spmode=1&a=b+c":                     "/a?z=%2F&spmode=1&a=b+c",
	} {
		if got := Clean(address); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestASecretPathStaysOutOfLinks(t *testing.T) {
	base := From(&url.URL{Scheme: "https", Host: "example.com", Path: "/s3cret/feed", RawQuery: "key=s3cret"}).WithSecretPath(true)
	for link, want := range map[string]string{
		"item/1": "item/1", "#top": "#top", "?page=2": "?page=2", "/item/1": "https://example.com/item/1", "//other.test/x": "https://other.test/x",
	} {
		for _, b := range []Base{base, base.Rebase("deeper/")} {
			if got := b.Resolve(link); got != want {
				t.Errorf("%s: got %s, want %s", link, got, want)
			}
		}
	}
}
