package openclaw

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/vigil/vigil/jobs/text/plain"
)

var (
	bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	// commentLine matches as many words as fit on a line of a comment.
	commentLine = lazyRegexp(`.{1,96}( |$)|\S+ ?`)
	// unseen matches control characters but for tab and newline, and those that break or turn a line.
	unseen = lazyRegexp(`[\x00-\x08\x0b-\x1f\x7f-\x9f\x{61c}\x{200e}\x{200f}\x{2028}-\x{202e}\x{2066}-\x{2069}\x{feff}]`)
)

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
	var quoted []string
	for _, value := range values {
		quoted = append(quoted, quote(value))
	}
	if quoted != nil {
		t.set(key, "["+strings.Join(quoted, ", ")+"]")
	}
}

// under returns the table with its header, or "" if it is empty.
func (t table) under(name string) string {
	if len(t) == 0 {
		return ""
	}
	return "\n[" + name + "]\n" + strings.Join(t, "\n") + "\n"
}

func tomlKey(name string) string {
	if bareKey.MatchString(name) {
		return name
	}
	return escaped(name)
}

// quote writes a string in the form that needs the fewest escapes, with its lines as lines.
func quote(text string) string {
	switch lines := strings.Contains(text, "\n"); {
	case !survivesInFile(text):
	case lines && !strings.Contains(text, "'''"):
		return "'''\n" + text + "'''"
	case !lines && strings.ContainsAny(text, `"\`) && !strings.Contains(text, "'"):
		return "'" + text + "'"
	}
	return escaped(text)
}

// escaped writes a string on one line, with nothing in it that cannot be seen.
func escaped(text string) string {
	quoted, _ := toml.Marshal(text) // Every string has a form in TOML.
	return unseen().ReplaceAllStringFunc(string(quoted), func(r string) string { return fmt.Sprintf(`\u%04X`, []rune(r)[0]) })
}

// survivesInFile reports whether text can be written with no escapes, and not be taken for git's conflict or an import's marker.
func survivesInFile(text string) bool {
	return !unseen().MatchString(text) && !strings.Contains("\n"+text, "\n<<<<<<<") && !strings.Contains(text, markerPrefix)
}

// oneLine makes a text fit for a comment, a description or the terminal.
func oneLine(text string) string {
	return plain.Line(unseen().ReplaceAllString(text, " "))
}

// comments returns the sentences as a list under a heading, or "" if there are none.
func comments(heading string, sentences []string) (out string) {
	for i, text := range sentences {
		if i == 0 {
			out = "#\n# " + heading + "\n"
		}
		out += "# - " + strings.Join(commentLine().FindAllString(text, -1), "\n#   ") + "\n"
	}
	return strings.ReplaceAll(out, " \n", "\n")
}
