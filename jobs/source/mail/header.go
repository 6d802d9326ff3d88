package mail

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"mime"
	netmail "net/mail"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/emersion/go-message/textproto"

	"github.com/vigil/vigil/jobs/text/charset"
	"github.com/vigil/vigil/jobs/text/plain"
)

var (
	// headerLine matches the start of a field, or of a line that continues one.
	headerLine = regexp.MustCompile(`^(?:[!-9;-~]+[ \t]*:|[ \t])`)
	// usedField matches the start of a field that is read.
	usedField = regexp.MustCompile(`(?i)^(?:from|subject|date|content-[a-z-]+):`)
)

// splitHeader parts a mail, or one of its parts, into header and body. A line that is no
// field continues the one above if a field that is read follows, and else begins the body.
func splitHeader(raw []byte) (textproto.Header, []byte) {
	var lines [][]byte
	lastUsed, blank := 0, 0
	for line := range bytes.Lines(raw) {
		if len(bytes.TrimRight(line, "\r\n")) == 0 {
			blank = len(line)
			break
		}
		if usedField.Match(line) {
			lastUsed = len(lines)
		}
		lines = append(lines, line)
	}
	mended := bytes.NewBufferString("X-Start:\n") // A bad first line continues this.
	for i, line := range lines {
		if !headerLine.Match(line) {
			if i >= lastUsed {
				blank = 0
				break
			}
			mended.WriteByte(' ')
		}
		mended.Write(line)
		raw = raw[len(line):]
	}
	mended.WriteString("\n\n")
	header, _ := textproto.ReadHeader(bufio.NewReader(mended)) // It has been mended.
	return header, raw[blank:]
}

// leadingValue returns a field less its parameters, which are often malformed.
func leadingValue(field string) string {
	value, _, _ := strings.Cut(field, ";")
	return strings.ToLower(strings.TrimSpace(value))
}

var anyParameter = regexp.MustCompile(`[;\s]([\w-]+)\s*=\s*(?:"([^"]*)"|([^;]*))`)

// parameter returns one of a field's parameters, even if the field is malformed.
func parameter(field, name string) string {
	if _, parameters, err := mime.ParseMediaType(field); err == nil {
		return parameters[name]
	}
	for _, match := range anyParameter.FindAllStringSubmatch(field, -1) {
		if strings.EqualFold(match[1], name) {
			return strings.TrimSpace(match[2] + match[3])
		}
	}
	return ""
}

func subject(header textproto.Header) string { return decodeWords(fieldText(header, "Subject")) }

func sender(header textproto.Header) string {
	field := fieldText(header, "From")
	// The address parser decodes each word alone, and only from UTF-8.
	addresses, err := netmail.ParseAddressList(replaceWords(field, func(text string) string {
		return "=?utf-8?b?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
	}))
	if err != nil || len(addresses) == 0 {
		return decodeWords(field)
	}
	senders := make([]string, len(addresses))
	for i, from := range addresses {
		senders[i] = from.Address
		if from.Name != "" {
			senders[i] = fmt.Sprintf("%s <%s>", decodeWords(from.Name), from.Address)
		}
	}
	return oneLine(strings.Join(senders, ", "))
}

// fieldText returns a field in UTF-8. One with other bytes in it was folded inside a character, or is in the body's charset.
func fieldText(header textproto.Header, name string) string {
	field := header.Get(name)
	if utf8.ValidString(field) {
		return field
	}
	var unfolded []byte
	for i := range len(field) {
		if field[i] != ' ' || i+1 == len(field) || utf8.RuneStart(field[i+1]) {
			unfolded = append(unfolded, field[i])
		}
	}
	if utf8.Valid(unfolded) {
		return string(unfolded)
	}
	text, _ := charset.Decode([]byte(field), charset.Of(header.Get("Content-Type"))) // What is garbled shows as such.
	return text
}

// decodeWords returns a field's text, with RFC 2047's encoded words decoded, on one line.
func decodeWords(field string) string {
	return oneLine(replaceWords(field, func(text string) string { return text }))
}

const wordSyntax = `=\?([^?*\s]+)(?:\*[\w-]*)?\?([bBqQ])\?([^?]*)\?=`

var (
	encodedWord = regexp.MustCompile(wordSyntax)
	encodedRun  = regexp.MustCompile(wordSyntax + `(?:\s*` + wordSyntax + `)*`)
	escapedByte = regexp.MustCompile(`=[[:xdigit:]]{2}`)
)

// replaceWords replaces each run of encoded words by what write makes of its text. Neighbours
// in one charset are decoded together, since mailers split them inside a character.
// Words that cannot be decoded stay as they are, and so name their charset.
func replaceWords(field string, write func(text string) string) string {
	return encodedRun.ReplaceAllStringFunc(field, func(run string) string {
		var text strings.Builder
		for words := encodedWord.FindAllStringSubmatch(run, -1); len(words) > 0; {
			n := 1
			for n < len(words) && strings.EqualFold(words[n][1], words[0][1]) {
				n++
			}
			text.WriteString(decodeTogether(words[:n]))
			words = words[n:]
		}
		return write(text.String())
	})
}

// decodeTogether takes matches of encodedWord that have one charset.
func decodeTogether(words [][]string) string {
	label := words[0][1]
	var data []byte
	var written strings.Builder
	readable := charset.Known(label)
	for _, word := range words {
		written.WriteString(word[0])
		decoded, err := wordBytes(word[2], word[3])
		data, readable = append(data, decoded...), readable && err == nil
	}
	if !readable {
		return written.String()
	}
	text, _ := decodeCharset(data, label) // What is garbled shows as such.
	return strings.ReplaceAll(text, "\uFEFF", "")
}

func wordBytes(encoding, payload string) ([]byte, error) {
	if strings.EqualFold(encoding, "b") {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.ReplaceAll(payload, " ", ""), "="))
	}
	return unescape([]byte(strings.ReplaceAll(payload, "_", " "))), nil
}

// unescape decodes the likes of "=E9", and leaves a stray "=" as it is.
func unescape(data []byte) []byte {
	return escapedByte.ReplaceAllFunc(data, func(escape []byte) []byte {
		decoded, _ := hex.AppendDecode(nil, escape[1:]) // The pattern matched hex.
		return decoded
	})
}

func oneLine(text string) string { return plain.Line(tidy(text)) }

func tidy(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\x00", "")
	return strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
}
