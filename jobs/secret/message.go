package secret

import (
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// RedactMessage returns a message without secrets in its arguments.
func (e *Env) RedactMessage(m message.Message) message.Message {
	stored, _ := m.MarshalJSON() // It never fails, and nor does UnmarshalJSON.
	_ = m.UnmarshalJSON(e.RedactJSON(stored))
	return m
}

// RedactError returns err as by fault.Flatten, without secrets in its words.
func (e *Env) RedactError(err error) *fault.Error {
	flat := fault.Flatten(err)
	if flat != nil {
		flat.Cause, flat.Hint = e.RedactMessage(flat.Cause), e.RedactMessage(flat.Hint)
	}
	return flat
}
