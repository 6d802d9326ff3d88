package llm

import (
	"errors"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// ErrEmpty is wrapped by the failure of a reply that has nothing in it, for no reason given.
var ErrEmpty = errors.New("the reply is empty")

// ErrTooLong is wrapped by the failure of a request that is more than the model or its provider takes. A shorter one may work.
var ErrTooLong = errors.New("the request is too long")

// Check returns a *fault.Error if the reply is of no use. Only a refusal shows that the content is at fault.
func (r Reply) Check() error {
	switch {
	case r.Refusal != "":
		words, _ := Cut(r.Refusal, 100)
		return fault.Error{Rejected: true}.Saying(message.New("modelReply.refused", "words", words), message.New("provider.cure.reword"))
	case strings.TrimSpace(r.Message.Text) != "" || len(r.Message.Calls) > 0:
		return nil
	case r.CutOff:
		return fault.New(message.New("modelReply.cutOff"), message.New("modelReply.cure.cap"))
	}
	return fault.Error{Err: ErrEmpty}.Saying(message.New("modelReply.empty"), message.New("provider.cure.anotherModel"))
}
