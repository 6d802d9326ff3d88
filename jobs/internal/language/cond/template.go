package cond

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// maxRendered leaves room for the largest answer that a source may give.
const maxRendered = 16 << 20

var (
	errUnclosed = errors.New(`"{{" is never closed: end it with "}}", or write {{ "{{" }} for the braces themselves`)
	errTooLong  = fmt.Errorf("the text comes to more than %d MiB: put less into it", maxRendered>>20)
)

// TemplateError is an error in one of a template's expressions.
type TemplateError struct {
	// Line is where the expression opens within the template's text, from 1.
	Line int
	Err  error
}

// Error leaves out Line, which only the caller can turn into a line of a file.
func (e *TemplateError) Error() string { return e.Err.Error() }

func (e *TemplateError) Unwrap() error { return e.Err }

// Template is text with {{ expressions }} in it. It is safe for concurrent use.
type Template struct{ parts []part }

// part is the author's own text or, if hole is set, an expression.
type part struct {
	text string
	hole *Expr
	line int
}

// ParseTemplate checks the expressions in text against the struct type env.
// Its error is a *TemplateError.
func ParseTemplate(text string, env reflect.Type) (*Template, error) {
	var t Template
	work, line := newMeter(), 1
	for {
		before, rest, found := strings.Cut(text, "{{")
		t.parts = append(t.parts, part{text: before, line: line})
		if !found {
			return &t, nil
		}
		line += strings.Count(before, "\n")
		end := closingBraces(rest)
		if end < 0 {
			return nil, &TemplateError{line, errUnclosed}
		}
		hole, err := parseHole(strings.TrimSpace(rest[:end]), env, work)
		if err != nil {
			return nil, &TemplateError{line, err}
		}
		hole.line = line
		t.parts = append(t.parts, hole)
		line += strings.Count(rest[:end], "\n")
		text = rest[end+len("}}"):]
	}
}

// parseHole compiles an expression. A constant one becomes text.
func parseHole(source string, env reflect.Type, work *meter) (part, error) {
	hole, err := Compile(source, env)
	if err != nil || !hole.constant {
		return part{hole: hole}, err
	}
	result, err := hole.run(reflect.Zero(env).Interface(), work)
	return part{text: Format(result.value)}, err
}

// closingBraces returns the place of the first "}}" outside strings and maps, or -1.
func closingBraces(text string) int {
	var quote byte
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != 0 && quote != '`':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"', c == '\'', c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[i:], "}}"):
			return i
		}
	}
	return -1
}

// Render fills in the template from env. Unless it is nil, mark wraps each
// value that is not a constant. Values are never expanded in their turn. All
// the expressions share one bound on work. Its error is a *TemplateError.
func (t *Template) Render(env any, mark func(string) string) (string, error) {
	var out strings.Builder
	work := newMeter()
	for _, p := range t.parts {
		text := p.text
		if p.hole != nil {
			result, err := p.hole.run(env, work)
			if err != nil {
				return "", &TemplateError{p.line, err}
			}
			if text = Format(result.value); mark != nil {
				text = mark(text)
			}
		}
		if out.Len()+len(text) > maxRendered {
			return "", &TemplateError{p.line, errTooLong}
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// Uses reports whether any of the template's expressions uses path.
func (t *Template) Uses(path string) bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.hole != nil && p.hole.Uses(path) })
}

// Literal returns the author's own text: the template less its expressions,
// but with its constants.
func (t *Template) Literal() string {
	var out strings.Builder
	for _, p := range t.parts {
		out.WriteString(p.text)
	}
	return out.String()
}
