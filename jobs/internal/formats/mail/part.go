package mail

import (
	"bytes"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-message"
)

const partBytes = 256 << 10

// fillTexts asks for the text of the mails that hide it behind an attachment or
// a long style sheet. It comes last and may fail unnoticed: the client drops the
// connection at a structure that it cannot parse, and that must not lose the rest.
func (s *session) fillTexts(found []fetched) {
	for i, f := range found {
		if f.cut && f.Text == "" {
			found[i].Text = s.fetchText(imap.UIDSetNum(f.uid))
		}
	}
}

func (s *session) fetchText(uid imap.UIDSet) string {
	answers, err := s.fetch(uid, &imap.FetchOptions{BodyStructure: &imap.FetchItemBodyStructure{Extended: true}})
	if err != nil || len(answers) == 0 || answers[0].BodyStructure == nil {
		return ""
	}
	path, part := textPart(answers[0].BodyStructure)
	if part == nil {
		return ""
	}
	answers, err = s.fetch(uid, &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{peek(path, partBytes)}})
	if err != nil || len(answers) == 0 {
		return ""
	}
	var header message.Header
	header.SetContentType(part.MediaType(), part.Params)
	header.Set("Content-Transfer-Encoding", part.Encoding)
	return textOf(header, bytes.NewReader(body(answers[0])))
}

// textPart returns the first part that is text and no attachment.
func textPart(structure imap.BodyStructure) (path []int, part *imap.BodyStructureSinglePart) {
	structure.Walk(func(at []int, candidate imap.BodyStructure) bool {
		single, ok := candidate.(*imap.BodyStructureSinglePart)
		disposition := candidate.Disposition()
		attached := disposition != nil && strings.EqualFold(disposition.Value, "attachment")
		if ok && part == nil && !attached && (single.MediaType() == "text/plain" || single.MediaType() == "text/html") {
			path, part = at, single
		}
		return part == nil
	})
	return path, part
}
