package meter

import (
	"context"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/llm/openai"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	defaultTranscriber = "openai/gpt-4o-mini-transcribe"
	// audioBytesPerToken is a guess at what a phone's compressed speech costs.
	audioBytesPerToken = 400
)

// Transcriber returns the model that writes down speech: the settings', or else OpenAI's if that has a key.
func (a *Account) Transcriber() (workspace.Model, bool) {
	settings := a.Snapshot.Settings
	if settings.TranscriptionModel != nil {
		return *settings.TranscriptionModel, true
	}
	provider := settings.Providers["openai"]
	return workspace.Model{ID: defaultTranscriber, Provider: provider}, a.Snapshot.Env.Get(provider.APIKeyEnv) != ""
}

// Transcribe returns what is said in an audio file. Its error is an *OverBudget or a *fault.Error.
func (a *Account) Transcribe(ctx context.Context, model workspace.Model, audio llm.File) (text string, err error) {
	most := llm.Usage{Input: len(audio.Data)/audioBytesPerToken + 1}
	err = a.call(ctx, model, most, func(p openai.Provider, id string, _ int) (usage llm.Usage, err error) {
		text, usage, err = a.client.Transcribe(ctx, p, id, audio)
		if err == nil && usage.Input == 0 {
			usage.Input = most.Input
		}
		return usage, err
	})
	return text, err
}
