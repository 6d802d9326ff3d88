package dotenv

import (
	"maps"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/joho/godotenv"

	"github.com/vigil/vigil/jobs/message"
)

var (
	needsNoQuotes = regexp.MustCompile(`^[\w./:@+-]+$`)
	exportPrefix  = regexp.MustCompile(`^[ \t]*(export[ \t]+)?`)
	commentStart  = regexp.MustCompile(`[ \t]+#`)
)

// encode returns a way to write value that godotenv reads back exactly. Each of
// its three quoting styles has values that it cannot hold, so it is the judge.
func encode(value string) (literal string, ok bool) {
	if needsNoQuotes.MatchString(value) {
		return value, true
	}
	if strings.ContainsRune(value, 0) || !utf8.ValidString(value) {
		return "", false // No process can be given the first, and the second would make the file unreadable.
	}
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "\n", `\n`, "\r", `\r`).Replace(value)
	for _, literal := range []string{`'` + value + `'`, `"` + escaped + `"`, strings.ReplaceAll(value, `$`, `\$`)} {
		want := map[string]string{"A": value, "B": value}
		if !strings.ContainsAny(literal, "\r\n") && readsAs("A="+literal+"\nB="+literal+" # comment\n", want) {
			return literal, true
		}
	}
	return "", false
}

func readsAs(text string, want map[string]string) bool {
	got, err := godotenv.Unmarshal(text)
	return err == nil && maps.Equal(got, want)
}

// statement is a line, or the several that a quoted value spans, and what it sets.
type statement struct {
	text string
	vars map[string]string
}

// split cuts the file wherever the lines so far parse. godotenv's own errors
// quote the file, so they are never passed on.
func split(text string) ([]statement, error) {
	var statements []statement
	start, end := 0, 0
	for line := range strings.Lines(text) {
		end += len(line)
		if vars, err := godotenv.Unmarshal(text[start:end]); err == nil {
			statements = append(statements, statement{text: text[start:end], vars: vars})
			start = end
		}
	}
	if start < end {
		return nil, message.Error("variable.badLine", "line", 1+strings.Count(text[:start], "\n"))
	}
	return statements, nil
}

// assign returns the file with every line that sets name rewritten, or with a
// new last line. A line that also sets another name is overridden, not touched.
func assign(statements []statement, name, literal, eol string) string {
	var out strings.Builder
	done := false
	for _, s := range statements {
		if _, sets := s.vars[name]; sets {
			done = len(s.vars) == 1
			if done {
				s.text = exportPrefix.FindString(s.text) + name + "=" + literal + s.comment() + eol
			}
		}
		out.WriteString(s.text)
	}
	if !done {
		out.WriteString(name + "=" + literal + eol)
	}
	return out.String()
}

// comment returns the comment after the value, with the space before it.
func (s statement) comment() string {
	for _, at := range commentStart.FindAllStringIndex(s.text, -1) {
		if readsAs(s.text[:at[0]], s.vars) {
			return strings.TrimRight(s.text[at[0]:], "\r\n")
		}
	}
	return ""
}
