package feed

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w-]+)`)

// decode returns the body as UTF-8, less the control characters that XML forbids.
// The feed's own word on its charset counts before the server's.
func decode(body []byte, contentType string) (string, error) {
	if !utf8.Valid(body) {
		if m := xmlDeclaration.FindSubmatch(body); m != nil {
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

// controlReference matches &#0; to &#31;, in either base, but for white space.
var controlReference = regexp.MustCompile(`&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?i:[0-8bcef]|1[\da-f]));`)

func xmlCharacter(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF' {
		return -1
	}
	return r
}
