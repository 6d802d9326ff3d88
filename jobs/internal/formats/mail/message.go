package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"mime"
	"strings"
	"time"

	mimemessage "github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // Lets go-message decode Big5 and the rest.
	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-message/textproto"
	"golang.org/x/net/html/charset"

	"github.com/vigil/vigil/jobs/internal/formats/readable"
)

const (
	maxHeader = 300  // characters
	maxText   = 4000 // characters
	maxParts  = 50
	// idBytes of the body count towards a mail's ID.
	idBytes = 8 << 10
)

// parseMessage reads what it can of a mail that may be malformed or cut short.
func parseMessage(raw []byte, arrived time.Time) Message {
	reader := bufio.NewReader(bytes.NewReader(raw))
	fields, _ := textproto.ReadHeader(reader) // It returns the fields before a bad line.
	body, _ := io.ReadAll(reader)
	header := mail.Header{Header: mimemessage.Header{Header: fields}}

	sent, err := header.Date()
	if sent = sent.UTC(); err != nil || sent.Year() <= 1 || sent.Year() > 9999 {
		sent = arrived.UTC()
	}
	return Message{
		ID:      identify(fields, body),
		From:    oneLine(sender(header)),
		Subject: oneLine(decodeWords(header.Get("Subject"))),
		Text:    textOf(header.Header, bytes.NewReader(body)),
		Time:    sent,
	}
}

// identify digests what a copy or a restore leaves alone. A Message-ID is not
// enough, as some senders omit or reuse it.
func identify(header textproto.Header, body []byte) string {
	digest := sha256.New()
	for _, name := range []string{"Message-Id", "Date", "From", "To", "Subject", "Received"} {
		digest.Write([]byte(header.Get(name) + "\x00"))
	}
	digest.Write(body[:min(len(body), idBytes)])
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

func sender(header mail.Header) string {
	from, err := header.AddressList("From")
	switch {
	case err != nil || len(from) == 0:
		return decodeWords(header.Get("From"))
	case from[0].Name == "":
		return from[0].Address
	}
	return fmt.Sprintf("%s <%s>", decodeWords(from[0].Name), from[0].Address)
}

func decodeWords(text string) string {
	decoder := mime.WordDecoder{CharsetReader: charset.NewReaderLabel}
	if decoded, err := decoder.DecodeHeader(text); err == nil {
		return decoded
	}
	return text
}

func oneLine(text string) string {
	return tidy(strings.Join(strings.Fields(text), " "), maxHeader)
}

func tidy(text string, limit int) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\x00", "")
	return readable.Cut(strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")), limit)
}

// textOf returns a mail's first plain text, or else its first HTML as text.
// An error only ends the search: what was read before it still counts.
func textOf(header mimemessage.Header, body io.Reader) string {
	var plain, fromHTML string
	parts := 0
	entity, _ := mimemessage.New(header, body) // An unknown charset or encoding is left as it is.
	_ = entity.Walk(func(_ []int, part *mimemessage.Entity, _ error) error {
		if parts++; parts > maxParts || plain != "" {
			return io.EOF
		}
		if leadingValue(part, "Content-Disposition") == "attachment" {
			return nil
		}
		switch leadingValue(part, "Content-Type") {
		case "", "text/plain":
			plain = tidy(readSome(part.Body), maxText)
		case "text/html":
			fromHTML = cmp.Or(fromHTML, tidy(readable.Fragment(readSome(part.Body)), maxText))
		}
		return nil
	})
	return cmp.Or(plain, fromHTML)
}

// leadingValue returns a field less its parameters, which are often malformed.
func leadingValue(part *mimemessage.Entity, name string) string {
	value, _, _ := strings.Cut(part.Header.Get(name), ";")
	return strings.ToLower(strings.TrimSpace(value))
}

// readSome returns what comes before an error, since a part is often cut short.
func readSome(body io.Reader) string {
	data, _ := io.ReadAll(body)
	return string(data)
}
