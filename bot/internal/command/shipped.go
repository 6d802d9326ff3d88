package command

import (
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/manifests"
)

// descriptionOf returns a job's description. That of a shipped job whose file nobody has touched is Vigil's own word, and so is translated.
func descriptionOf(job *workspace.Job) message.Message {
	if text, err := manifests.Files.ReadFile(job.ID + ".toml"); err == nil && string(text) == job.Inputs[job.Path] {
		return shippedDescriptions()[job.ID]
	}
	return message.Quote(job.Spec.Description)
}

func shippedDescriptions() map[string]message.Message {
	return map[string]message.Message{
		"agenda":    message.New("shipped.agenda"),
		"deadman":   message.New("shipped.deadman"),
		"disk":      message.New("shipped.disk"),
		"heartbeat": message.New("shipped.heartbeat"),
		"mail":      message.New("shipped.mail"),
		"news":      message.New("shipped.news"),
		"pulls":     message.New("shipped.pulls"),
		"release":   message.New("shipped.release"),
		"summary":   message.New("shipped.summary"),
		"uptime":    message.New("shipped.uptime"),
		"weather":   message.New("shipped.weather"),
	}
}
