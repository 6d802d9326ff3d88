package docx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// maxDepth bounds the nesting of elements, each of which the decoder keeps in memory.
const maxDepth = 1000

var errTooDeep = errors.New("the elements are nested too deeply")

// readPart returns the text of one part of the archive.
func readPart(part *zip.File) (string, error) {
	content, err := part.Open()
	if err != nil {
		return "", err
	}
	defer func() { _ = content.Close() }() // Only the read can fail in a way that matters.
	decoder := xml.NewDecoder(content)
	var w walker
	for len(w.open) <= maxDepth {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return strings.TrimSpace(w.text.String()), nil
		}
		if err != nil {
			return "", err
		}
		switch t := token.(type) {
		case xml.StartElement:
			w.start(t)
		case xml.EndElement:
			w.end(t.Name.Local)
		case xml.CharData:
			if w.in("t") {
				w.write(string(t))
			}
		}
	}
	return "", errTooDeep
}

// walker gathers text from elements in document order. It goes by their local names, which Word's two namespaces share.
type walker struct {
	text strings.Builder
	// open has the names of the elements that have not ended, outermost first.
	open []string
	// skipping is the depth of the element that is being left out, or 0.
	skipping int
	// cells counts the table cells that are open, and rowBegun says that the current row has had one.
	cells    int
	rowBegun bool
	// gap is written before the next text, if any comes.
	gap string
}

func (w *walker) in(name string) bool { return len(w.open) > 0 && w.open[len(w.open)-1] == name }

func (w *walker) write(text string) {
	if w.skipping == 0 {
		w.text.WriteString(w.gap + text)
		w.gap = ""
	}
}

// lineBreak ends a line, except in a table, where a row is one line.
func (w *walker) lineBreak() string {
	if w.cells > 0 {
		return " "
	}
	return "\n"
}

func (w *walker) start(element xml.StartElement) {
	name := element.Name.Local
	w.open = append(w.open, name)
	if w.skipping > 0 {
		return
	}
	switch name {
	case "del", "moveFrom", // Tracked changes have taken these out.
		"pPr",      // Its tabs are tab stops.
		"Fallback", // It repeats a text box for older programs.
		"rt":       // It is the pronunciation that is printed over a character.
		w.skipping = len(w.open)
	case "tab", "ptab":
		w.write("\t")
	case "br", "cr":
		w.write(w.lineBreak())
	case "noBreakHyphen":
		w.write("-")
	case "txbxContent":
		w.gap = w.lineBreak()
	case "tr":
		w.rowBegun = false
	case "tc":
		if w.rowBegun {
			w.gap = ""
			w.write(" | ")
		}
		w.cells++
	case "footnoteReference", "endnoteReference", "commentReference":
		w.write(noteMark(element))
	case "footnote", "endnote", "comment":
		if kind := attribute(element, "type"); kind == "" || kind == "normal" {
			w.write(noteMark(element) + ": ")
		} else { // It is the rule above the notes.
			w.skipping = len(w.open)
		}
	}
}

func (w *walker) end(name string) {
	switch {
	case w.skipping == len(w.open):
		w.skipping = 0
	case w.skipping > 0:
	case name == "p":
		w.gap = w.lineBreak()
	case name == "tc":
		w.cells--
		w.rowBegun = true
	case name == "tr":
		w.gap = w.lineBreak()
	}
	w.open = w.open[:len(w.open)-1]
}

// noteMark is the same for a note and for a reference to it. Each kind of note has ids of its own.
func noteMark(element xml.StartElement) string {
	kind := strings.TrimSuffix(element.Name.Local, "Reference")
	if kind == "footnote" {
		kind = ""
	}
	return "[^" + kind + attribute(element, "id") + "]"
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
