package command

import (
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// In English a label is the code that --json and the docs use, such as "silent/when".
// A code that has no words here is shown as it is.

func verdictLabel(v record.Verdict) message.Message {
	if v.Reason == "" {
		return outcomeLabel(v.Outcome)
	}
	return message.New("label.verdict", "outcome", outcomeLabel(v.Outcome), "reason", reasonLabel(v))
}

func outcomeLabel(outcome record.Outcome) message.Message {
	switch outcome {
	case record.Posted:
		return message.New("label.posted")
	case record.Silent:
		return message.New("label.silent")
	case record.Skipped:
		return message.New("label.skipped")
	case record.Failed:
		return message.New("label.failed")
	case record.Pending:
		return message.New("label.pending")
	}
	return message.Quote(string(outcome))
}

func reasonLabel(v record.Verdict) message.Message {
	switch v.Reason {
	case record.Model:
		if v.Outcome == record.Failed {
			return message.New("label.modelFailed")
		}
		return message.New("label.modelSilent")
	case record.Delivery:
		if v.Outcome == record.Failed {
			return message.New("label.undelivered")
		}
		return message.New("label.delivering")
	case record.When:
		return message.New("label.when")
	case record.Empty:
		return message.New("label.empty")
	case record.PostWhen:
		return message.New("label.postWhen")
	case record.Duplicate:
		return message.New("label.duplicate")
	case record.Cooldown:
		return message.New("label.cooldown")
	case record.NoDelivery:
		return message.New("label.noDelivery")
	case record.Unchanged:
		return message.New("label.unchanged")
	case record.AlertPending:
		return message.New("label.alertPending")
	case record.AlertOpen:
		return message.New("label.alertOpen")
	case record.AlertLimit:
		return message.New("label.alertLimit")
	case record.Loop:
		return message.New("label.loop")
	case record.Muted:
		return message.New("label.muted")
	case record.Discarded:
		return message.New("label.discarded")
	case record.Offline:
		return message.New("label.offline")
	case record.Missed:
		return message.New("label.missed")
	case record.Overlap:
		return message.New("label.overlap")
	case record.Paused:
		return message.New("label.paused")
	case record.Budget:
		return message.New("label.budget")
	case record.Source:
		return message.New("label.source")
	case record.Condition:
		return message.New("label.condition")
	case record.Command:
		return message.New("label.command")
	case record.Timeout:
		return message.New("label.timeout")
	case record.Interrupted:
		return message.New("label.interrupted")
	case record.Running:
		return message.New("label.running")
	case record.Retry:
		return message.New("label.retry")
	case record.Heartbeat:
		return message.New("label.heartbeat")
	case record.QuietHours:
		return message.New("label.quietHours")
	}
	return message.Quote(string(v.Reason))
}

func triggerLabel(trigger record.Trigger) message.Message {
	switch trigger {
	case record.ByHand:
		return message.New("label.byHand")
	case record.ByWebhook:
		return message.New("label.byWebhook")
	case record.ByAction:
		return message.New("label.byAction")
	case record.ByTimer:
		return message.New("label.byTimer")
	case record.ByJob:
		return message.New("label.byJob")
	case record.ByMessage:
		return message.New("label.byMessage")
	default:
		return message.Quote(string(trigger))
	}
}

func workLabel(kind record.Kind) message.Message {
	switch kind {
	case record.ChatWork:
		return message.New("label.chatWork")
	case record.HeartbeatWork:
		return message.New("label.heartbeatWork")
	case record.MainWork:
		return message.New("label.mainWork")
	case record.IsolatedWork:
		return message.New("label.isolatedWork")
	case record.MemoryWork:
		return message.New("label.memoryWork")
	}
	return message.Quote(string(kind))
}

func noteLabel(kind store.NoteKind) message.Message {
	switch kind {
	case store.Watch:
		return message.New("label.watch")
	case store.Reminder:
		return message.New("label.reminder")
	case store.Handled:
		return message.New("label.handled")
	case store.FactNote:
		return message.New("label.fact")
	case store.Unwanted:
		return message.New("label.unwanted")
	case store.Preference:
		return message.New("label.preference")
	}
	return message.Quote(string(kind))
}
