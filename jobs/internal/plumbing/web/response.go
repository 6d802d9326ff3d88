package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/vigil/vigil/jobs/internal/formats/readable"
)

// Response is a whole answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// URL is where the answer came from, after redirects.
	URL *url.URL
}

// Text returns the body as UTF-8, and HTML as readable Markdown. With a CSS
// selector, the body is read as HTML whatever its type, and only matches count.
func (r Response) Text(selector string) (string, error) {
	contentType := r.Header.Get("Content-Type")
	mediaType, _, _ := mime.ParseMediaType(cmp.Or(contentType, http.DetectContentType(r.Body)))
	isJSON := strings.HasSuffix(mediaType, "json") || json.Valid(r.Body)

	body := r.Body
	if !isJSON && !utf8.Valid(body) {
		encoding, name, _ := charset.DetermineEncoding(body, contentType)
		var err error
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return "", fmt.Errorf("the answer is not %s text: %w", name, err)
		}
	}
	text := strings.TrimPrefix(strings.ToValidUTF8(string(body), "\uFFFD"), "\uFEFF")

	switch {
	case selector != "":
		return readable.Select(text, selector, r.URL)
	case !isJSON && (mediaType == "text/html" || mediaType == "application/xhtml+xml"):
		return readable.Page(text, r.URL)
	}
	return text, nil
}
