package feed

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

var (
	xmlDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w-]+)`)
	// controlReference matches &#0; to &#31;, in either base, but for white space.
	controlReference = regexp.MustCompile(`&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?i:[0-8bcef]|1[\da-f]));`)
)

// decode returns the body as UTF-8, less the control characters that XML forbids.
// The feed's own word on its charset counts before the server's.
func decode(body []byte, contentType string) (string, error) {
	if !utf8.Valid(body) {
		if m := xmlDeclaration.FindSubmatch(body); m != nil && !overruled(string(m[1]), contentType) {
			contentType = "text/xml; charset=" + string(m[1])
		}
		encoding, name, _ := charset.DetermineEncoding(body, contentType)
		var err error
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return "", fmt.Errorf("the feed is not %s text: %w", name, err)
		}
	}
	text := controlReference.ReplaceAllLiteralString(strings.Map(xmlCharacter, string(body)), "")
	return strings.TrimSpace(text), nil
}

// overruled reports whether a feed that is not UTF-8 says that it is, while its
// server names a charset.
func overruled(declared, contentType string) bool {
	return strings.EqualFold(declared, "utf-8") && strings.Contains(strings.ToLower(contentType), "charset=")
}

func xmlCharacter(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF' {
		return -1
	}
	return r
}
