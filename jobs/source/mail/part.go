package mail

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-message/textproto"

	"github.com/vigil/vigil/jobs/text/charset"
)

// partBytes is the most that is fetched of one part. It holds MaxText characters in any encoding.
const partBytes = 4 << 20

// part is a mail's body or a piece of it, at hand or still on the server.
type part struct {
	mediaType, charset, encoding, filename string
	// attached says that the sender calls it an attachment.
	attached bool
	// embedded says that it has a Content-ID, as a picture in a page has.
	embedded bool
	// children is nil unless the part is a multipart.
	children func() []part
	// load returns the part's bytes, still encoded, and whether that is all of them.
	load func() (data []byte, whole bool)
}

// parsePart returns a part that is at hand. A multipart in which no part can be found is plain text.
func parsePart(header textproto.Header, body []byte) part {
	contentType, disposition := header.Get("Content-Type"), header.Get("Content-Disposition")
	p := part{
		mediaType: leadingValue(contentType),
		charset:   charset.Of(contentType),
		encoding:  leadingValue(header.Get("Content-Transfer-Encoding")),
		filename:  cmp.Or(parameter(disposition, "filename"), parameter(contentType, "name")),
		attached:  leadingValue(disposition) == "attachment",
		embedded:  header.Has("Content-Id"),
		load:      func() ([]byte, bool) { return body, true },
	}
	p.mediaType, _, _ = strings.Cut(p.mediaType, " ")
	boundary := []byte("--" + parameter(contentType, "boundary"))
	switch isMultipart := strings.HasPrefix(p.mediaType, "multipart/"); {
	case isMultipart && len(boundary) > 2 && bytes.Contains(body, boundary):
		p.children = func() []part { return splitParts(body, boundary) }
	case isMultipart, !strings.Contains(p.mediaType, "/"):
		p.mediaType = "text/plain"
	}
	return p
}

// splitParts stands in for the library's reader, which gives up on all later parts at one bad header line.
func splitParts(body, boundary []byte) []part {
	var parts []part
	start, at := -1, 0
	for line := range bytes.Lines(body) {
		rest, found := bytes.CutPrefix(bytes.TrimRight(line, " \t\r\n"), boundary)
		if found && (len(rest) == 0 || string(rest) == "--") {
			if start >= 0 {
				parts = append(parts, parsePart(splitHeader(body[start:at])))
			}
			if start = at + len(line); len(rest) > 0 {
				return parts
			}
		}
		at += len(line)
	}
	return append(parts, parsePart(splitHeader(body[max(start, 0):])))
}

// completeBodies reads, part by part, the mails that go on beyond their head, so that no
// attachment is fetched. It comes last and fails no look: the client drops the
// connection at a structure that it cannot parse, and that must not lose the rest.
func (s *session) completeBodies(found []fetched) {
	for i, f := range found {
		if !f.headOnly {
			continue
		}
		remote := remoteMail{session: s, uid: imap.UIDSetNum(f.copy.uid)}
		if body := remote.read(); !remote.failed {
			found[i].body = &body
		} else {
			f.body.partial = true
			found[i].Key = "" // The next look tries again.
		}
	}
}

// remoteMail is a mail whose parts are fetched as they are needed.
type remoteMail struct {
	session *session
	uid     imap.UIDSet
	failed  bool
}

func (m *remoteMail) read() content {
	answers, err := m.session.fetch(m.uid, &imap.FetchOptions{BodyStructure: &imap.FetchItemBodyStructure{Extended: true}})
	for _, answer := range answers {
		if err == nil && answer.BodyStructure != nil {
			return new(bodyReader).read(m.part(answer.BodyStructure, nil))
		}
	}
	m.failed = true
	return content{}
}

func (m *remoteMail) part(structure imap.BodyStructure, path []int) part {
	p := part{mediaType: structure.MediaType()}
	if disposition := structure.Disposition(); disposition != nil {
		p.attached = strings.EqualFold(disposition.Value, "attachment")
	}
	switch structure := structure.(type) {
	case *imap.BodyStructureMultiPart:
		p.children = func() []part {
			children := make([]part, len(structure.Children))
			for i, child := range structure.Children {
				children[i] = m.part(child, slices.Concat(path, []int{i + 1}))
			}
			return children
		}
	case *imap.BodyStructureSinglePart:
		p.charset, p.encoding = structure.Params["charset"], strings.ToLower(structure.Encoding)
		p.filename, p.embedded = structure.Filename(), structure.ID != ""
		if path == nil {
			path = []int{1}
		}
		p.load = func() ([]byte, bool) { return m.load(path) }
	}
	return p
}

func (m *remoteMail) load(path []int) (data []byte, whole bool) {
	answers, err := m.session.fetch(m.uid, &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{peek(path, partBytes)}})
	for _, answer := range answers {
		if err == nil && len(answer.BodySection) > 0 {
			return body(answer), len(body(answer)) < partBytes
		}
	}
	m.failed = true
	return nil, false
}
