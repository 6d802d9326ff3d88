package cond

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/vigil/vigil/jobs/message"
)

// joins holds the strings that an evaluation made by joining numerals with +, which was probably
// meant to add them. They are known by their place in memory: so they stay ordinary strings to
// every function, are followed through let and lists, and are not taken for an equal numeral.
type joins map[*byte]int

// note records the result of a + b, if that joined numerals.
func (j joins) note(a, b, result any) {
	if text, ok := result.(string); ok && j.isOperand(a) && j.isOperand(b) {
		j[unsafe.StringData(text)] = len(text)
	}
}

// isOperand leaves out "39.", which is on its way to being "39.99".
func (j joins) isOperand(value any) bool {
	text, ok := value.(string)
	if !ok || strings.HasSuffix(text, ".") {
		return false
	}
	_, numeral := asNumber(text)
	return numeral || j.has(text)
}

func (j joins) has(value any) bool {
	text, ok := value.(string)
	return ok && text != "" && j[unsafe.StringData(text)] == len(text)
}

// refuse fails if a value that is about to be used as a number, or an item of it, is a join.
func (j joins) refuse(values ...any) error {
	if len(j) == 0 {
		return nil
	}
	for _, value := range flatten(nil, values...) {
		if text, _ := value.(string); j.has(text) {
			return joinedError(text)
		}
	}
	return nil
}

func joinedError(text string) error {
	return message.Error("expression.joinedNumerals", "text", quoted(text))
}

// refuseFor is refuse for the operands of an operator. Those that also work on text use a number only beside one.
func (j joins) refuseFor(operator string, a, b any) error {
	if len(j) == 0 {
		return nil
	}
	isNumber := func(value any) bool { return kindOf(reflect.TypeOf(value)) == numberKind }
	switch operator {
	case "+", "==", "!=":
		if !isNumber(a) && !isNumber(b) {
			return nil
		}
	case "in":
		if !slices.ContainsFunc(flatten(nil, a, b), isNumber) {
			return nil
		}
	}
	return j.refuse(a, b)
}
