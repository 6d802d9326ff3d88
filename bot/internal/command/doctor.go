package command

import (
	"context"

	"github.com/vigil/vigil/bot/internal/doctor"
	"github.com/vigil/vigil/jobs/message"
)

// Doctor is the command doctor. The shell answers it by itself, since the database may be what is wrong.
type Doctor struct{}

// Answer tests only the jobs whose runs the caller may see.
func (Doctor) Answer(ctx context.Context, c Caller) (Answer, error) {
	snapshot := c.Snapshot()
	checkup := doctor.Checkup{Snapshot: snapshot, Engine: c.Engine, Slack: c.SlackConfig(snapshot), MayRead: c.reads}
	return Diagnosis(checkup.Run(ctx), c.Language()), nil
}

// Diagnosis is the answer that gives these findings.
func Diagnosis(found doctor.Findings, language message.Language) Answer {
	return Answer{View: found.View(language), JSON: found, Failed: found.Failed()}
}
