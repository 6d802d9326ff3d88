// Package docx reads the text of a Word document.
package docx

import (
	"archive/zip"
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/message"
)

const (
	// MediaType is that of a .docx file.
	MediaType = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	// maxUnpacked bounds the parts that hold text, together. Images are never unpacked.
	maxUnpacked = 32 << 20
	// compoundFile starts a .doc, and a .docx that has a password.
	compoundFile = "\xd0\xcf\x11\xe0"
)

var (
	bodyPart  = regexp.MustCompile(`^word/document\d*\.xml$`)
	otherPart = regexp.MustCompile(`^word/(footnotes|endnotes|comments|header\d*|footer\d*)\.xml$`)
)

// Text returns a document as it reads with its tracked changes accepted: a line for each paragraph, and
// one for each row of a table, with " | " between the cells. Notes, comments, headers and footers follow
// the body, and a mark such as [^1] shows where a note belongs. Images and Word's automatic numbering
// are left out. A document whose text and markup unpack to more than 32 MiB is refused unread.
func Text(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte(compoundFile)) {
		return "", message.Error("docx.locked")
	}
	parts, err := textParts(data)
	if err != nil {
		return "", err
	}
	var texts []string
	seen := map[string]bool{} // Each section may repeat the header.
	for _, part := range parts {
		text, err := readPart(part)
		if err != nil {
			return "", message.Error("docx.damaged")
		}
		if text != "" && !seen[text] {
			seen[text] = true
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n\n"), nil
}

// textParts returns the body, and then the other parts that hold text.
func textParts(data []byte) ([]*zip.File, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, message.Error("docx.damaged")
	}
	body := slices.IndexFunc(archive.File, func(f *zip.File) bool { return bodyPart.MatchString(f.Name) })
	if body < 0 {
		return nil, message.Error("docx.damaged")
	}
	parts := []*zip.File{archive.File[body]}
	for _, f := range archive.File {
		if otherPart.MatchString(f.Name) {
			parts = append(parts, f)
		}
	}
	// The stated sizes can be trusted, since reading a part fails once it passes its own.
	room := uint64(maxUnpacked)
	for _, part := range parts {
		if part.UncompressedSize64 > room {
			return nil, message.Error("docx.tooLarge", "size", maxUnpacked>>20)
		}
		room -= part.UncompressedSize64
	}
	return parts, nil
}
