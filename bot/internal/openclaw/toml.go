package openclaw

import (
	"fmt"
	"strings"
	"unicode"
)

const commentWidth = 100

// table is the lines of one TOML table, in order.
type table []string

// set adds a value that is TOML already.
func (t *table) set(key, value string) { *t = append(*t, key+" = "+value) }

// text adds a string, unless it is empty.
func (t *table) text(key, value string) {
	if value != "" {
		t.set(key, quote(value))
	}
}

// list adds a list of strings, unless it is empty.
func (t *table) list(key string, values []string) {
	if len(values) == 0 {
		return
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	t.set(key, "["+strings.Join(quoted, ", ")+"]")
}

func (t table) write(out *strings.Builder, name string) {
	if len(t) > 0 {
		out.WriteString("\n[" + name + "]\n" + strings.Join(t, "\n") + "\n")
	}
}

// quote writes a string in the form that needs the fewest escapes, with its lines as lines.
func quote(text string) string {
	lines := strings.Contains(text, "\n")
	switch bare := survivesInFile(text) && strings.ContainsAny(text, `"\`); {
	case bare && !lines && !strings.Contains(text, "'"):
		return "'" + text + "'"
	case bare && lines && !strings.Contains(text+"'", "''"):
		return "'''\n" + text + "'''"
	case lines && !mimicsFile(text):
		return `"""` + "\n" + escape(text, true) + `"""`
	}
	return `"` + escape(text, false) + `"`
}

func escape(text string, keepLines bool) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"', r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n' && !keepLines:
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case unseen(r):
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// survivesInFile reports whether text can be written with no escapes, and be read back the same.
func survivesInFile(text string) bool {
	return !strings.ContainsFunc(text, unseen) && !mimicsFile(text)
}

// mimicsFile reports whether a line of text would be taken for git's conflict, or an import's marker.
func mimicsFile(text string) bool {
	return strings.Contains("\n"+text, "\n<<<<<<<") || strings.Contains(text, markerPrefix)
}

func unseen(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) || r == '\ufeff'
}

// oneLine makes a text fit for a comment, a description or the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unseen(r) }), " ")
}

func writeComments(out *strings.Builder, heading string, sentences []string) {
	if len(sentences) > 0 {
		out.WriteString("#\n# " + heading + "\n")
	}
	for _, text := range sentences {
		line := "# -"
		for i, word := range strings.Fields(text) {
			if i > 0 && len(line)+len(word) >= commentWidth {
				out.WriteString(line + "\n")
				line = "#  "
			}
			line += " " + word
		}
		out.WriteString(line + "\n")
	}
}
