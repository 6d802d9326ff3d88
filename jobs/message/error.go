package message

// Error returns an error that says the message New(id, arguments...). Arguments
// that are errors are wrapped, as by %w.
func Error(id ID, arguments ...any) error {
	e := &saying{message: New(id, arguments...)}
	for _, argument := range arguments {
		if wrapped, ok := argument.(error); ok {
			e.wrapped = append(e.wrapped, wrapped)
		}
	}
	return e
}

// Of returns what an error says: its own message if it has a Message method, and
// otherwise a quotation of its text. Wrapping by fmt.Errorf therefore leaves an
// error in English. A nil error says nothing.
func Of(err error) Message {
	switch e := err.(type) { //nolint:errorlint // A wrapper's own words would be lost.
	case nil:
		return Message{}
	case interface{ Message() Message }:
		return e.Message()
	default:
		return Quote(err.Error())
	}
}

type saying struct {
	message Message
	wrapped []error
}

func (e *saying) Error() string    { return e.message.String() }
func (e *saying) Message() Message { return e.message }
func (e *saying) Unwrap() []error  { return e.wrapped }
