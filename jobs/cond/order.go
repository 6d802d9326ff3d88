package cond

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/vigil/vigil/jobs/message"
)

const (
	clockSyntax = `\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?`
	daySyntax   = `\d{4}(?:[-/.]\d{1,2}(?:[-/.]\d{1,2})?|-?W\d\d(?:-\d)?|-?Q\d| ?年 ?\d{1,2} ?月(?: ?\d{1,2} ?日)?)`
	zoneSyntax  = ` ?(?:Z|UTC|[A-Z]{2,3}T|[+-]\d\d(?::?\d\d)?)`
)

// momentSyntax matches a time of day or a year-first date, and then its zone.
var momentSyntax = regexp.MustCompile(`^(` + daySyntax + `(?:[T _]?` + clockSyntax + `)?|` + clockSyntax + `|\d{8}T\d{4,6})(` + zoneSyntax + `)?$`)

// ordering returns an operator such as <, given expr's own.
func ordering(holds func(a, b any) bool) binary {
	return func(a, b any) (any, error) {
		if isVersion(a) || isVersion(b) {
			order, err := compareVersions(a, b)
			return holds(order, 0), err
		}
		if x, y, ok := withNumeral(a, b); ok {
			return !x.isNaN() && !y.isNaN() && holds(x.compare(y), 0), nil
		}
		x, isText := a.(string)
		y, bothText := b.(string)
		switch {
		case !isText || !bothText:
		case x == notANumber || y == notANumber:
			return false, nil
		case strings.ContainsFunc(x, unicode.IsDigit) && strings.ContainsFunc(y, unicode.IsDigit):
			order, ok := compareMoments(x, y)
			if !ok {
				return nil, message.Error("expression.unordered", "left", quoted(x), "right", quoted(y))
			}
			return holds(order, 0), nil
		}
		return holds(a, b), nil
	}
}

// compareMoments orders two times or year-first dates. It reports false unless they have the same shape.
func compareMoments(a, b string) (int, bool) {
	x, y := momentSyntax.FindStringSubmatch(a), momentSyntax.FindStringSubmatch(b)
	switch {
	case x == nil || y == nil || shapeOf(a) != shapeOf(b):
		return 0, false
	case x[2] == y[2]:
		return strings.Compare(a, b), true
	}
	// Their offsets differ, so the order of the texts is not that of the moments.
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05-07"} {
		first, firstErr := time.Parse(layout, a)
		second, secondErr := time.Parse(layout, b)
		if firstErr == nil && secondErr == nil {
			return first.Compare(second), true
		}
	}
	return 0, false
}

// shapeOf makes all digits alike, and the signs of offsets.
func shapeOf(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return '0'
		case r == '+':
			return '-'
		}
		return r
	}, text)
}
