// Package charset turns bytes into text, by the character set that is declared for them. It never guesses.
package charset

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// Known reports whether a label, such as "big5", names a character set.
func Known(label string) bool { return lookup(label) != nil }

// codePages gives the usual labels of the code pages that programs name by number.
var codePages = map[string]string{
	"cp874": "windows-874", "ms874": "windows-874", "cp932": "shift_jis", "cp936": "gbk", "ms936": "gbk", "euc-cn": "gbk",
	"cp949": "euc-kr", "ms949": "euc-kr", "cp950": "big5", "ms950": "big5", "windows-950": "big5", "big-5": "big5",
}

// lookup returns the character set that browsers or IANA know by a label, or nil.
func lookup(label string) encoding.Encoding {
	label = strings.ToLower(strings.Trim(label, ` "'`))
	label = cmp.Or(codePages[label], label)
	// Browsers "know" some character sets only to replace the whole text with one mark.
	if found, err := htmlindex.Get(label); err == nil && found != encoding.Replacement {
		return found
	}
	found, _ := ianaindex.MIME.Encoding(label) // It is nil if there is none.
	return found
}

var charsetParameter = regexp.MustCompile(`(?i)(?:^|[;,\s])charset\s*=\s*["'\s]*([^"';,\s]+)`)

// Of returns the label in a Content-Type, or "". The rest of it may be malformed.
func Of(contentType string) string {
	if match := charsetParameter.FindStringSubmatch(contentType); match != nil {
		return match[1]
	}
	return ""
}

// Decode returns data as UTF-8. It goes by a byte order mark, or else by the first
// of the labels that is known, or else takes data for UTF-8. A few stray bytes
// are replaced. More are an error, which comes with what could be read.
func Decode(data []byte, labels ...string) (string, error) {
	name, declared := "utf-8", unicode.UTF8
	if i := slices.IndexFunc(labels, Known); i >= 0 {
		name, declared = strings.ToLower(labels[i]), lookup(labels[i])
	}
	if declared == unicode.UTF8 && utf8.Valid(data) {
		return string(bytes.TrimPrefix(data, []byte("\uFEFF"))), nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(declared.NewDecoder()), data)
	if err != nil || isGarbled(text, data) {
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
