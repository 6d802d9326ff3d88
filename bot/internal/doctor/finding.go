package doctor

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
)

// Status is how much a finding matters.
type Status string

// The statuses. Only Error fails a checkup.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Error   Status = "error"
)

// Finding is how one thing stands. Where that is not OK, Detail gives the cause and the hint.
type Finding struct {
	Subject message.Text `json:"subject"`
	Status  Status       `json:"status"`
	Detail  message.Text `json:"detail,omitzero"`
}

// Findings are what a checkup gives.
type Findings []Finding

// judge returns a finding that is OK if trouble is zero, and otherwise has the status bad.
func judge(subject message.Message, bad Status, trouble message.Message) Finding {
	if trouble.IsZero() {
		bad = OK
	}
	return Finding{Subject: message.Text{Message: subject}, Status: bad, Detail: message.Text{Message: trouble}}
}

// Failed reports whether any is an Error.
func (f Findings) Failed() bool {
	return slices.ContainsFunc(f, func(each Finding) bool { return each.Status == Error })
}

// View shows the findings in a language, the worst first, since Slack cuts a long answer.
func (f Findings) View(language message.Language) (v view.View) {
	tones := map[Status]view.Tone{OK: view.Good, Warning: view.Warning, Error: view.Bad}
	for _, status := range []Status{Error, Warning, OK} {
		for _, each := range f {
			if each.Status == status {
				lines := strings.FieldsFunc(each.Detail.In(language), func(r rune) bool { return r == '\n' })
				v = append(v, view.Entry{Tone: tones[status], Title: each.Subject.In(language), Lines: lines})
			}
		}
	}
	return v
}
