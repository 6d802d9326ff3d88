package mail

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	netmail "net/mail"
	"time"

	"github.com/emersion/go-message/textproto"
)

// idBytes of the body count towards a mail's ID.
const idBytes = 8 << 10

// parseMessage reads what it can of a mail that may be malformed or cut short.
func parseMessage(raw []byte, arrived time.Time) (Message, content) {
	header, body := splitHeader(raw)
	sent, err := netmail.ParseDate(header.Get("Date"))
	sent = sent.UTC()
	if err != nil || sent.Year() <= 1 || sent.Year() > 9999 {
		sent = arrived.UTC()
	}
	m := Message{ID: identify(raw), From: sender(header), Subject: subject(header), Time: sent}
	return m, new(bodyReader).read(parsePart(header, body))
}

// identify digests what a copy or a restore leaves alone. A Message-ID is not
// enough, as some senders omit or reuse it. IDs are stored, so nothing is mended first.
func identify(raw []byte) string {
	reader := bufio.NewReader(bytes.NewReader(raw))
	header, _ := textproto.ReadHeader(reader) // It returns the fields before a bad line.
	digest := sha256.New()
	for _, name := range []string{"Message-Id", "Date", "From", "To", "Subject", "Received"} {
		digest.Write([]byte(header.Get(name) + "\x00"))
	}
	_, _ = io.CopyN(digest, reader, idBytes) // A short body ends it early.
	return hex.EncodeToString(digest.Sum(nil)[:16])
}
