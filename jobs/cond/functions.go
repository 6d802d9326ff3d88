package cond

import (
	"math"
	"reflect"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/builtin"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/plain"
)

// moduloName stands in for %, which in expr refuses floats and
// numerals. No author can write it as a name.
const moduloName = "%"

func moduloFunction() *builtin.Function {
	return &builtin.Function{
		Name: moduloName,
		Func: func(args ...any) (any, error) { return modulo(args[0], args[1]) },
		Validate: func(args []reflect.Type) (reflect.Type, error) {
			for _, arg := range args {
				if k := kindOf(arg); k != numberKind && k != unknownKind {
					return nil, notNumber(k)
				}
			}
			if whole := reflect.TypeFor[int](); args[0] == whole && args[1] == whole {
				return whole, nil
			}
			return reflect.TypeFor[any](), nil
		},
	}
}

func notNumber(k kind) error { return message.Error("expression.moduloKind", "kind", k.name()) }

func modulo(a, b any) (any, error) {
	if x, y := integers(a, b); x != nil && y != nil && y.Sign() != 0 {
		return fromInteger(x.Rem(x, y)), nil
	}
	a, b = toNumber(a), toNumber(b)
	var floats [2]float64
	for i, operand := range []any{a, b} {
		if k := kindOf(reflect.TypeOf(operand)); k != numberKind {
			return nil, notNumber(k)
		}
		floats[i] = reflect.Indirect(reflect.ValueOf(operand)).Convert(reflect.TypeFor[float64]()).Float()
	}
	if floats[1] == 0 {
		return nil, message.Error("expression.divisionByZero")
	}
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return x % y, nil
		}
	}
	return math.Mod(floats[0], floats[1]), nil
}

func asText(value any) (string, error) {
	text, ok := value.(string)
	if !ok {
		return "", message.Error("expression.needsString", "kind", kindOf(reflect.TypeOf(value)).name())
	}
	return text, nil
}

// parseDuration reads a duration as a manifest does, but also a negative one.
func parseDuration(value any) (time.Duration, error) {
	text, err := asText(value)
	if err != nil || text == "0" {
		return 0, err
	}
	text, negative := strings.CutPrefix(plain.Cut(text, maxMessage), "-")
	d, err := manifest.ParseDuration(text)
	if negative {
		d = -d
	}
	return d.Std(), err
}

// parseDate reads a time, which is in zone unless it names its own offset.
func parseDate(zone *time.Location, value any) (time.Time, error) {
	text, err := asText(value)
	if err != nil {
		return time.Time{}, err
	}
	for _, layout := range []string{
		time.RFC3339, time.DateOnly, time.DateTime, timeLayout, "2006-01-02T15:04:05", "2006-01-02T15:04",
		time.TimeOnly, time.RFC1123Z, time.RFC1123, time.RFC822, time.RFC850,
	} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t.In(zone), nil
		}
	}
	return time.Time{}, message.Error("expression.notDate", "text", strconv.Quote(excerpt(text)))
}

// date is expr's date(), with zone in place of UTC.
func date(zone *time.Location, args []any) (any, error) {
	if len(args) == 1 {
		return parseDate(zone, args[0])
	}
	if _, zoned := args[0].(*time.Location); !zoned {
		args = append([]any{zone}, args...)
	}
	return builtin.Builtins[builtin.Index["date"]].Func(args...)
}

// toJSON is expr's toJSON(), but compact and with the field names that
// expressions use. What it writes costs more than what is only read.
func toJSON(work *meter, value any) (string, error) {
	text := asJSON(reflect.ValueOf(value))
	return text, work.charge(len(text) / 2)
}

// matcher is the operator "matches", charged before it runs. It keeps its last pattern.
type matcher struct {
	pattern *regexp.Regexp
	// size is the length of the pattern's program: the most work that a byte can take.
	size int
}

func (m *matcher) match(work *meter, subject, pattern any) (bool, error) {
	if subject == nil || pattern == nil {
		return false, nil
	}
	text, err := asText(subject)
	if err != nil {
		return false, err
	}
	source, err := asText(pattern)
	if err != nil {
		return false, err
	}
	if m.pattern == nil || m.pattern.String() != source {
		if err := m.compile(work, source); err != nil {
			return false, err
		}
	}
	steps := (len(text) + len(source)) * m.size / bytesPerStep
	if err := work.charge(steps); err != nil {
		return false, err
	}
	if steps < maxUnwatchedSteps {
		return m.pattern.MatchString(text), nil
	}
	found := m.pattern.MatchReader(watchedReader{strings.NewReader(text), work})
	return found, work.charge(0)
}

// watchedReader ends early when the evaluation is stopped, which is the only way to stop a match.
type watchedReader struct {
	text *strings.Reader
	work *meter
}

func (r watchedReader) ReadRune() (rune, int, error) {
	if err := r.work.charge(0); err != nil {
		return 0, 0, err
	}
	return r.text.ReadRune()
}

func (m *matcher) compile(work *meter, source string) error {
	if err := work.charge(len(source) * compileSteps); err != nil {
		return err
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return err
	}
	if err := work.charge(len(program.Inst) * compileSteps); err != nil {
		return err
	}
	m.size = len(program.Inst)
	m.pattern, err = regexp.Compile(source)
	return err
}
