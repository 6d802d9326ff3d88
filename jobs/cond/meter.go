package cond

import (
	"context"
	"reflect"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

// Work is counted in steps, so that an expression passes or fails alike on any
// machine. A step is about one node evaluated, or one value looked at.
const (
	maxSteps     = 10_000_000
	bytesPerStep = 16
	// callSteps is for a call, compileSteps for each part of a pattern, parseSteps for
	// number() and version(), and zoneSteps for a call that may load a time zone.
	callSteps    = 10
	compileSteps = 50
	parseSteps   = 100
	zoneSteps    = 200
	// maxAllocation is expr's own budget, of list items and bytes made.
	maxAllocation = 4_000_000
	// maxUnwatchedSteps is the longest match that runs without looking at the deadline.
	maxUnwatchedSteps = 200_000
)

var errTooMuchWork = message.Error("expression.tooMuchWork")

// meter is the work and the time that are left to one evaluation.
type meter struct {
	left int
	// ended is the Err method of the evaluation's context, or nil.
	ended func() error
}

func newMeter(ctx context.Context) *meter { return &meter{left: maxSteps, ended: ctx.Err} }

// charge takes steps from the meter. It fails when there are none left, or the context has ended.
func (m *meter) charge(steps int) error {
	m.left -= steps
	switch {
	case m.left < 0:
		return errTooMuchWork
	case m.ended != nil:
		return m.ended()
	}
	return nil
}

// scan charges for reading a value if it is text.
func (m *meter) scan(value any) error {
	text, _ := value.(string)
	return m.charge(len(text) / bytesPerStep)
}

// weigh charges for visiting all of a value. A small value can hold the same
// part very many times, so weighing stops as soon as the steps run out.
func (m *meter) weigh(value any) error { return m.weighAt(reflect.ValueOf(value), 0) }

func (m *meter) weighAt(v reflect.Value, depth int) error {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	// Depth costs too: it is stack here, and indentation in toJSON.
	err := m.charge(1 + depth/8)
	switch v.Kind() {
	case reflect.String:
		return m.charge(v.Len() / bytesPerStep)
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = m.weighAt(v.Index(i), depth+1)
		}
	case reflect.Map:
		for entry := v.MapRange(); err == nil && entry.Next(); {
			if err = m.weighAt(entry.Key(), depth+1); err == nil {
				err = m.weighAt(entry.Value(), depth+1)
			}
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && err == nil && v.Type() != reflect.TypeFor[time.Time](); i++ {
			err = m.weighAt(v.Field(i), depth+1)
		}
	case reflect.Pointer:
		if err == nil {
			err = m.weighAt(v.Elem(), depth+1)
		}
	}
	return err
}

// search charges for the right side of "in": a list is gone through, a map is not.
func (m *meter) search(value any) error {
	if kindOf(reflect.TypeOf(value)) == objectKind {
		return nil
	}
	return m.weigh(value)
}

// pairs charges for uniq, which compares each item with every other, unless
// all are strings.
func (m *meter) pairs(value any) error {
	before := m.left
	if err := m.weigh(value); err != nil || kindOf(reflect.TypeOf(value)) != listKind {
		return err
	}
	list := reflect.Indirect(reflect.ValueOf(value))
	for _, item := range list.Seq2() {
		if _, ok := item.Interface().(string); !ok {
			return m.charge((before - m.left) * list.Len() / 4)
		}
	}
	return nil
}

// cutset charges for the characters to trim, which are searched for each one trimmed.
func (m *meter) cutset(value any) error {
	text, _ := value.(string)
	return m.charge(len(text) * len(text))
}

// checkSummand refuses text in sum, which would join it in quadratic time.
func checkSummand(value any) error {
	if _, ok := value.(string); ok {
		return message.Error("expression.sumOfStrings")
	}
	return nil
}

// checkList refuses to loop over what is not a list.
func checkList(value any) error {
	if k := kindOf(reflect.TypeOf(value)); k != listKind {
		return message.Error("expression.needsList", "kind", k.name())
	}
	return nil
}
