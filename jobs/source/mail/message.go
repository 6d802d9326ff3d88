package mail

import (
	"bufio"
	"bytes"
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

	"github.com/vigil/vigil/jobs/source/page"
)

const (
	maxHeader = 300 // characters
	// idBytes of the body count towards a mail's ID.
	idBytes = 8 << 10
)

// parseMessage reads what it can of a mail that may be malformed or cut short.
func parseMessage(raw []byte, arrived time.Time) (Message, texts) {
	reader := bufio.NewReader(bytes.NewReader(raw))
	fields, _ := textproto.ReadHeader(reader) // It returns the fields before a bad line.
	body, _ := io.ReadAll(reader)
	header := mail.Header{Header: mimemessage.Header{Header: fields}}

	sent, err := header.Date()
	sent = sent.UTC()
	if err != nil || sent.Year() <= 1 || sent.Year() > 9999 {
		sent = arrived.UTC()
	}
	found := readTexts(header.Header, bytes.NewReader(body))
	return Message{
		ID:      identify(fields, body),
		From:    oneLine(sender(header)),
		Subject: oneLine(decodeWords(header.Get("Subject"))),
		Text:    found.best(),
		Time:    sent,
	}, found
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
	return page.Cut(strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")), limit)
}
