package cond

import (
	"cmp"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/vm/runtime"
)

// A numeral is a string that spells a decimal number. APIs write prices so, and
// sources write so the integers that an int cannot hold.
var numeralSyntax = regexp.MustCompile(`^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?$`)

// notANumber is a numeral too, which Prometheus writes for 0/0. It is neither less nor greater than anything.
const notANumber = "NaN"

// maxNumeral is the most bytes in a numeral, which bounds the cost of exact arithmetic.
const maxNumeral = 300

// number is an int, a float64 or a numeral, ready to be compared.
type number struct {
	value   any
	nearest float64
}

func asNumber(value any) (number, bool) {
	switch v := value.(type) {
	case int:
		return number{value, float64(v)}, true
	case float64:
		return number{value, v}, true
	case string:
		if len(v) > maxNumeral || v != notANumber && !numeralSyntax.MatchString(v) {
			return number{}, false
		}
		nearest, err := strconv.ParseFloat(v, 64)
		return number{value, nearest}, err == nil
	}
	return number{}, false
}

func (n number) isNaN() bool { return math.IsNaN(n.nearest) }

// compare is exact, except against a float64, which has already been rounded.
func (n number) compare(other number) int {
	if n.nearest != other.nearest || n.value == other.value {
		return cmp.Compare(n.nearest, other.nearest)
	}
	x, y := n.exact(), other.exact()
	if x == nil || y == nil {
		return 0
	}
	return x.Cmp(y)
}

// exact returns nil for a float64.
func (n number) exact() *big.Rat {
	switch v := n.value.(type) {
	case int:
		return big.NewRat(int64(v), 1)
	case string:
		exact, _ := new(big.Rat).SetString(v)
		return exact
	}
	return nil
}

// integer returns nil unless the number is written as an integer.
func (n number) integer() *big.Int {
	switch v := n.value.(type) {
	case int:
		return big.NewInt(int64(v))
	case string:
		integer, _ := new(big.Int).SetString(v, 10)
		return integer
	}
	return nil
}

// fromInteger returns an int, or a numeral if that would lose digits.
func fromInteger(integer *big.Int) any {
	if integer.IsInt64() {
		return int(integer.Int64())
	}
	return integer.String()
}

// toNumber turns a numeral into an int or the nearest float64, and leaves any other value as it is.
func toNumber(value any) any {
	text, ok := value.(string)
	if !ok {
		return value
	}
	n, ok := asNumber(value)
	if !ok {
		return value
	}
	if whole, err := strconv.Atoi(text); err == nil {
		return whole
	}
	return n.nearest
}

// toSummand is toNumber, except that "NaN" adds nothing.
func toSummand(value any) any {
	if value == notANumber {
		return 0
	}
	return toNumber(value)
}

func isString(value any) bool {
	_, ok := value.(string)
	return ok
}

// withNumeral returns both values as numbers, if both are numbers and at least one is a numeral.
func withNumeral(a, b any) (x, y number, ok bool) {
	if !isString(a) && !isString(b) {
		return x, y, false
	}
	if x, ok = asNumber(a); ok {
		y, ok = asNumber(b)
	}
	return x, y, ok
}

// equal lets a numeral equal the number that it spells. Two strings are equal
// only as text, so version "1.10" is not "1.1".
func equal(a, b any) bool {
	if isVersion(a) || isVersion(b) {
		order, err := compareVersions(a, b)
		return err == nil && order == 0
	}
	if isString(a) != isString(b) {
		if x, y, ok := withNumeral(a, b); ok {
			return !x.isNaN() && x.compare(y) == 0
		}
	}
	return runtime.Equal(a, b)
}

func isIn(needle, haystack any) bool {
	if kindOf(reflect.TypeOf(haystack)) != listKind {
		return runtime.In(needle, haystack)
	}
	for _, item := range reflect.Indirect(reflect.ValueOf(haystack)).Seq2() {
		if equal(item.Interface(), needle) {
			return true
		}
	}
	return false
}

// binary is an operator with two operands.
type binary func(a, b any) (any, error)

// operator returns a binary operator that understands numerals, or nil if expr's own will do.
// Like expr's own, it panics on operands of the wrong kind, and the VM reports that.
func operator(name string, left, right kind) binary {
	mayBeText := func(k kind) bool { return k == textKind || k == unknownKind }
	if !mayBeText(left) && !mayBeText(right) && name != "in" {
		return nil
	}
	switch name {
	case "==":
		return func(a, b any) (any, error) { return equal(a, b), nil }
	case "!=":
		return func(a, b any) (any, error) { return !equal(a, b), nil }
	case "in":
		return func(a, b any) (any, error) { return isIn(a, b), nil }
	case "<":
		return ordering(runtime.Less)
	case "<=":
		return ordering(runtime.LessOrEqual)
	case ">":
		return ordering(runtime.More)
	case ">=":
		return ordering(runtime.MoreOrEqual)
	case "+":
		return func(a, b any) (any, error) { return add(a, b), nil }
	case "-":
		return func(a, b any) (any, error) { return calculate(a, b, (*big.Int).Sub, runtime.Subtract), nil }
	case "*":
		return func(a, b any) (any, error) { return calculate(a, b, (*big.Int).Mul, runtime.Multiply), nil }
	case "/":
		return func(a, b any) (any, error) { return runtime.Divide(toNumber(a), toNumber(b)), nil }
	case "**", "^":
		return func(a, b any) (any, error) { return runtime.Exponent(toNumber(a), toNumber(b)), nil }
	}
	return nil
}

// add joins two strings, whatever they spell.
func add(a, b any) any {
	if isString(a) && isString(b) {
		return runtime.Add(a, b)
	}
	return calculate(a, b, (*big.Int).Add, runtime.Add)
}

// calculate keeps every digit where a numeral meets another integer.
func calculate(a, b any, exactly func(z, x, y *big.Int) *big.Int, usually func(a, b any) any) any {
	if x, y := integers(a, b); x != nil && y != nil {
		return fromInteger(exactly(x, x, y))
	}
	return usually(toNumber(a), toNumber(b))
}

// integers returns two values if both are integers and at least one is a numeral. Otherwise one is nil.
func integers(a, b any) (*big.Int, *big.Int) {
	x, y, ok := withNumeral(a, b)
	if !ok {
		return nil, nil
	}
	return x.integer(), y.integer()
}

// keepingDigits is toNumber, except that an integer too long for an int stays a numeral.
func keepingDigits(value any) any {
	converted := toNumber(value)
	text, ok := value.(string)
	if _, rounded := converted.(float64); ok && rounded && !strings.ContainsAny(text, ".eE") {
		return value
	}
	return converted
}
