// Package charset turns bytes into text, by the character set that is declared for them. It never guesses.
package charset

import (
	"bytes"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// Known reports whether a label, such as "big5", names a character set.
func Known(label string) bool {
	_, err := htmlindex.Get(label)
	return err == nil
}

// Of returns the label in a Content-Type, or "".
func Of(contentType string) string {
	_, parameters, _ := mime.ParseMediaType(contentType)
	return parameters["charset"]
}

// Decode returns data as UTF-8. It goes by a byte order mark, or else by the first
// of the labels that is known, or else takes data for UTF-8. A few stray bytes
// are replaced. More are an error, which comes with what could be read.
func Decode(data []byte, labels ...string) (string, error) {
	encoding := unicode.UTF8
	for _, label := range labels {
		if declared, err := htmlindex.Get(label); err == nil {
			encoding = declared
			break
		}
	}
	if encoding == unicode.UTF8 && utf8.Valid(data) {
		return string(bytes.TrimPrefix(data, []byte("\uFEFF"))), nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	if err != nil || isGarbled(text, data) {
		name, _ := htmlindex.Name(encoding) // It came from that index.
		return string(text), fault.New(message.New("charset.wrong", "charset", name), message.New("charset.wrongCure"))
	}
	return string(text), nil
}

// isGarbled reports whether decoding replaced more than a few bytes. A long text
// is allowed more, and so is one in which much beyond ASCII did decode.
func isGarbled(text, data []byte) bool {
	replacement := []byte(string(utf8.RuneError))
	replaced := bytes.Count(text, replacement) - bytes.Count(data, replacement)
	if replaced <= 1 {
		return false
	}
	decoded := -replaced
	for _, r := range string(text) {
		if r >= utf8.RuneSelf {
			decoded++
		}
	}
	return replaced > 1+min(len(data)/20, 4)+len(data)/5000+decoded/10
}

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w-]+)`)

// OfXML returns the label in a document's XML declaration, or "".
func OfXML(document []byte) string {
	match := xmlDeclaration.FindSubmatch(document[:min(len(document), 1024)])
	if match == nil {
		return ""
	}
	return Legible(string(match[1]))
}

// Legible returns a label that was read from a document's own bytes as ASCII.
// Such a document cannot be UTF-16, so that label gives "", as HTML's standard asks.
func Legible(label string) string {
	if strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return ""
	}
	return label
}
