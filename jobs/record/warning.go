package record

import "github.com/vigil/vigil/jobs/message"

// Warning is something that a run could not read or show whole, though it went on.
// The owner is told of it once, and again only after it has gone and come back.
type Warning struct {
	// Key tells it from the job's other warnings.
	Key     string          `json:"key"`
	Message message.Message `json:"message"`
	// Occasional says that a run without it does not show that it has gone. It then counts as gone after a month.
	Occasional bool `json:"occasional,omitempty"`
}
