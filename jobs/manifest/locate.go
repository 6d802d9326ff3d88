package manifest

import (
	"fmt"
	"strconv"
	"strings"
)

// The parser's time and memory grow with the square of a key's size.
const (
	maxKeyBytes = 512
	maxKeyDepth = 32
)

// locator notes the line of every key. The parser keeps one position for a
// whole array of tables, and none for an implicit table.
//
// It steps over values without reading them, and stops without a word at what
// is not TOML, which is the parser's to report.
type locator struct {
	doc     *Doc
	rest    string
	line    int
	entries map[string]int // how many each [[array]] has so far
	problem *Problem
}

// locate indexes text. The problem, if any, is one that the parser would miss,
// misplace or choke on.
func locate(path, text string) (*Doc, *Problem) {
	doc := &Doc{path: path, lines: map[string]int{}, children: map[string][]string{}}
	l := locator{doc: doc, rest: text, line: 1, entries: map[string]int{}}
	for table := ""; l.more(); {
		switch {
		case l.take("[["):
			array := l.key("")
			table = l.note(array, strconv.Itoa(l.entries[array]))
			l.entries[array]++
			l.expect("]]")
		case l.take("["):
			table = l.key("")
			l.expect("]")
		default:
			l.pair(table)
		}
	}
	return doc, l.problem
}

func (l *locator) pair(table string) {
	known := len(l.doc.lines)
	key := l.key(table)
	if l.expect("=") && len(l.doc.lines) == known {
		l.failf("%s is already set on line %d: keep one of the two", key, l.doc.lines[key])
	}
	l.value(key)
}

// key reads a dotted key below table, and returns it in full.
func (l *locator) key(table string) string {
	for l.more() {
		isEmpty := strings.HasPrefix(l.rest, `""`) || strings.HasPrefix(l.rest, "''")
		if isEmpty { // The parser loses entries under such a key.
			l.failf("this key has no name: write one between the quotes")
			break
		}
		table = l.note(table, l.name())
		if !l.take(".") {
			break
		}
		if n := l.entries[table]; n > 0 {
			table = entry(table, n-1)
		}
	}
	return table
}

func (l *locator) name() string {
	if l.rest[0] != '"' && l.rest[0] != '\'' {
		return l.until(" \t\r\n.=]")
	}
	text := l.text()
	if name, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return name
	}
	return strings.TrimSuffix(text[1:], text[:1])
}

func (l *locator) value(key string) {
	switch {
	case !l.more():
	case l.take("{"):
		for l.more() && !l.take("}") {
			l.pair(key)
			l.take(",")
		}
	case l.take("["):
		for i := 0; l.more() && !l.take("]"); i++ {
			l.value(l.note(key, strconv.Itoa(i)))
			l.take(",")
		}
	case l.rest[0] == '"' || l.rest[0] == '\'':
		l.text()
	case l.until(",]}#\n") == "":
		l.rest = ""
	}
}

// text steps over a string of any of the four kinds, and returns it with its quotes.
func (l *locator) text() string {
	quote := l.rest[:1]
	if strings.HasPrefix(l.rest, `"""`) || strings.HasPrefix(l.rest, "'''") {
		quote = l.rest[:3]
	}
	for i := len(quote); i < len(l.rest) && (len(quote) == 3 || l.rest[i] != '\n'); i++ {
		if l.rest[i] == '\\' && quote[0] == '"' {
			i++
		} else if strings.HasPrefix(l.rest[i:], quote) {
			after := l.rest[i+1:]
			if len(quote) == 3 {
				after = strings.TrimLeft(after, quote[:1]) // The text itself may end in quotes.
			}
			return l.advance(len(l.rest) - len(after))
		}
	}
	if len(quote) == 3 {
		l.failf("the text that starts here never ends: close it with %s", quote)
	}
	l.rest = ""
	return quote
}

// note records where a key is first seen, and returns it in full.
func (l *locator) note(table, name string) string {
	key := join(table, name)
	if len(key) > maxKeyBytes || strings.Count(key, ".") >= maxKeyDepth {
		l.failf("this key is too long or too deep: the limits are %d bytes and %d levels", maxKeyBytes, maxKeyDepth)
	} else if !l.doc.Has(key) {
		l.doc.lines[key] = l.line
		l.doc.children[table] = append(l.doc.children[table], name)
	}
	return key
}

// more steps over blanks and comments, and reports whether anything is left.
func (l *locator) more() bool {
	for l.rest != "" {
		switch l.rest[0] {
		case ' ', '\t', '\r', '\n':
			l.advance(1)
		case '#':
			l.until("\n")
		default:
			return true
		}
	}
	return false
}

func (l *locator) take(token string) (found bool) {
	l.more()
	l.rest, found = strings.CutPrefix(l.rest, token)
	return found
}

func (l *locator) expect(token string) bool {
	found := l.take(token)
	if !found {
		l.rest = ""
	}
	return found
}

func (l *locator) until(stops string) string {
	if i := strings.IndexAny(l.rest, stops); i >= 0 {
		return l.advance(i)
	}
	return l.advance(len(l.rest))
}

func (l *locator) advance(n int) string {
	passed := l.rest[:n]
	l.rest = l.rest[n:]
	l.line += strings.Count(passed, "\n")
	return passed
}

func (l *locator) failf(format string, args ...any) {
	l.problem = &Problem{Path: l.doc.path, Line: l.line, Message: fmt.Sprintf(format, args...)}
	l.rest = ""
}
