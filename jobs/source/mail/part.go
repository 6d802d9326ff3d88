package mail

import (
	"bytes"
	"slices"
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
		if !f.cut || !f.texts.lacksHTML() {
			continue
		}
		more, err := s.fetchTexts(imap.UIDSetNum(f.uid), f.texts)
		if err != nil {
			found[i].Key = "" // The next look tries again.
		}
		found[i].Text = more.best()
	}
}

// fetchTexts adds to found the parts that it lacks.
func (s *session) fetchTexts(uid imap.UIDSet, found texts) (texts, error) {
	answers, err := s.fetch(uid, &imap.FetchOptions{BodyStructure: &imap.FetchItemBodyStructure{Extended: true}})
	if err != nil || len(answers) == 0 || answers[0].BodyStructure == nil {
		return found, err
	}
	structure := answers[0].BodyStructure
	if found.plain == "" {
		plain, err := s.fetchPart(uid, structure, "text/plain")
		if err != nil {
			return found, err
		}
		found.plain, found.alternatives = plain.plain, hasAlternatives(structure)
	}
	if !found.lacksHTML() {
		return found, nil
	}
	html, err := s.fetchPart(uid, structure, "text/html")
	found.html = html.html
	return found, err
}

func (s *session) fetchPart(uid imap.UIDSet, structure imap.BodyStructure, mediaType string) (texts, error) {
	path, part := firstPart(structure, mediaType)
	if part == nil {
		return texts{}, nil
	}
	answers, err := s.fetch(uid, &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{peek(path, partBytes)}})
	if err != nil || len(answers) == 0 {
		return texts{}, err
	}
	var header message.Header
	header.SetContentType(part.MediaType(), part.Params)
	header.Set("Content-Transfer-Encoding", part.Encoding)
	return readTexts(header, bytes.NewReader(body(answers[0]))), nil
}

func hasAlternatives(structure imap.BodyStructure) (found bool) {
	structure.Walk(func(_ []int, part imap.BodyStructure) bool {
		found = found || part.MediaType() == "multipart/alternative"
		return !found
	})
	return found
}

// firstPart returns the first part that has this type and is no attachment.
func firstPart(structure imap.BodyStructure, mediaType string) (path []int, part *imap.BodyStructureSinglePart) {
	structure.Walk(func(at []int, candidate imap.BodyStructure) bool {
		single, ok := candidate.(*imap.BodyStructureSinglePart)
		disposition := candidate.Disposition()
		attached := disposition != nil && strings.EqualFold(disposition.Value, "attachment")
		if ok && part == nil && !attached && single.MediaType() == mediaType {
			path, part = slices.Clone(at), single
		}
		return part == nil
	})
	return path, part
}
