package mail

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/page"
	"github.com/vigil/vigil/jobs/text/charset"
)

var softBreak = regexp.MustCompile(`=[ \t]*(?:\r?\n|$)`)

// decodeTransfer undoes a Content-Transfer-Encoding, and reports whether it could in full. An unknown one is left as it is.
func decodeTransfer(data []byte, encoding string) ([]byte, bool) {
	switch encoding {
	case "quoted-printable": // The library's reader stops for good at a control character or a long line.
		return unescape(softBreak.ReplaceAll(data, nil)), true
	case "base64":
		var decoded []byte
		// Some mailers pad each line, and some pad none.
		for piece := range bytes.SplitSeq(bytes.Join(bytes.Fields(data), nil), []byte("=")) {
			var err error
			decoded, err = base64.RawStdEncoding.AppendDecode(decoded, piece)
			if err != nil {
				return decoded, false
			}
		}
		return decoded, true
	}
	return data, true
}

// decodeCharset is charset.Decode, but for the mailers that call UTF-8 ASCII.
func decodeCharset(data []byte, label string) (string, error) {
	if strings.Contains(strings.ToLower(label), "ascii") && utf8.Valid(data) {
		return string(data), nil
	}
	return charset.Decode(data, label)
}

var metaCharset = regexp.MustCompile(`(?i)<meta[^>]+charset\s*=\s*["']?([\w-]+)`)

// decodeText returns what a plain or HTML part says.
func decodeText(p part, data []byte) content {
	isHTML := p.mediaType == "text/html"
	label := oneLine(strings.Trim(p.charset, `"'`))
	if label == "" && isHTML && !utf8.Valid(data) {
		if match := metaCharset.FindSubmatch(data); match != nil {
			label = charset.Legible(string(match[1]))
		}
	}
	var c content
	unknown := label != "" && !charset.Known(label)
	if unknown && !isLegible(data, label) {
		return content{unread: []message.Message{message.New("imap.unknownCharset", "charset", label)}}
	}
	text, err := decodeCharset(data, label)
	if err != nil {
		c.unread = append(c.unread, message.New("imap.wrongCharset", "charset", cmp.Or(label, "utf-8")))
	}
	if isHTML {
		text = page.Fragment(text)
	}
	c.text = tidy(text)
	if unknown && c.text != "" {
		c.doubts = append(c.doubts, message.New("imap.assumedCharset", "charset", label))
	}
	return c
}

// isLegible reports whether text in an unknown charset can be read as UTF-8. The
// charsets that shift between scripts use ASCII's bytes alone, and cannot.
func isLegible(data []byte, label string) bool {
	const shifts = "\x00\x0e\x1b"
	return utf8.Valid(data) && !bytes.ContainsAny(data, shifts) && !strings.Contains(strings.ToLower(label), "utf-7")
}
