package cond

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/message"
)

// maxRendered leaves room for the largest answer that a source may give.
const maxRendered = 16 << 20

var (
	errUnclosed = errors.New(`"{{" is never closed: end it with "}}", or write {{ "{{" }} for the braces themselves`)
	errTooLong  = message.Error("expression.textTooLong", "limit", maxRendered>>20)
)

// TemplateError is an error in one of a template's expressions.
type TemplateError struct {
	// Line is where the expression opens within the template's text, from 1.
	Line int
	Err  error
}

// Error leaves out Line, which only the caller can turn into a line of a file.
func (e *TemplateError) Error() string { return e.Err.Error() }

// Message returns what Error says.
func (e *TemplateError) Message() message.Message { return message.Of(e.Err) }

func (e *TemplateError) Unwrap() error { return e.Err }

// Template is text with {{ expressions }} in it. It is safe for concurrent use.
type Template struct {
	parts []part
	gaps  *Gaps
}

// part is the author's own text or, if expr is set, an expression.
type part struct {
	text string
	expr *Expr
	line int
}

// ParseTemplate checks the expressions in text against the struct type env.
// Its error is a *TemplateError.
func ParseTemplate(text string, env reflect.Type) (*Template, error) {
	var t Template
	work, line := newMeter(context.Background()), 1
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
		parsed, err := parsePart(strings.TrimSpace(rest[:end]), env, work)
		if err != nil {
			return nil, &TemplateError{line, err}
		}
		parsed.line = line
		t.parts = append(t.parts, parsed)
		line += strings.Count(rest[:end], "\n")
		text = rest[end+len("}}"):]
	}
}

// parsePart compiles an expression. A constant one becomes text.
func parsePart(source string, env reflect.Type, work *meter) (part, error) {
	e, err := Compile(source, env)
	if err != nil || !e.constant {
		return part{expr: e}, err
	}
	result, err := e.run(reflect.Zero(env).Interface(), work)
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

// Noting is Expr.Noting for a template.
func (t *Template) Noting(gaps *Gaps) *Template {
	if t == nil {
		return nil
	}
	return &Template{t.parts, gaps}
}

// Fill fills in the template from env. Unless it is nil, wrap is applied to each
// value that is not a constant. Values are never expanded in their turn. All the
// expressions share one bound on work, and stop when ctx ends. Each hole names an
// expression that gave nothing, and may quote the names of fields in env. The
// error is a *TemplateError.
func (t *Template) Fill(ctx context.Context, env any, wrap func(string) string) (text string, holes []message.Message, err error) {
	var out strings.Builder
	work := newMeter(ctx)
	for _, p := range t.parts {
		piece := p.text
		if p.expr != nil {
			result, err := p.expr.Noting(t.gaps).run(env, work)
			if err != nil {
				return "", nil, &TemplateError{p.line, err}
			}
			if isNothing(result.value) && len(holes) < maxHoles {
				hole := p.expr.describeHole(env, work)
				if !hole.IsZero() && !slices.Contains(holes, hole) {
					holes = append(holes, hole)
				}
			}
			piece = Format(result.value)
			if wrap != nil {
				piece = wrap(piece)
			}
		}
		if out.Len()+len(piece) > maxRendered {
			return "", nil, &TemplateError{p.line, errTooLong}
		}
		out.WriteString(piece)
	}
	return out.String(), holes, nil
}

// Uses reports whether any of the template's expressions uses path.
func (t *Template) Uses(path string) bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.expr != nil && p.expr.Uses(path) })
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
