package jobs

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// Checks ask whether what the jobs need is working.
type Checks struct{ engine *Engine }

// Checks returns the engine's checks.
func (e *Engine) Checks() Checks { return Checks{e} }

// Model asks a model's provider for its list of models, which costs nothing. An error says
// that the provider cannot be used; a warning, that its list lacks the model, which some servers accept anyway.
func (c Checks) Model(ctx context.Context, model workspace.Model) (warning message.Message, err error) {
	provider, id, _ := strings.Cut(model.ID, "/")
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	listed, err := c.engine.services.Meter.Models(ctx, c.engine.Snapshot(), model)
	for i := range listed {
		listed[i] = strings.TrimPrefix(listed[i], "models/") // Gemini lists its ids so, and takes them either way.
	}
	id = strings.TrimPrefix(id, "models/")
	if err != nil || slices.Contains(listed, id+":latest") || slices.Contains(listed, id) {
		return message.Message{}, err
	}
	if meant := manifest.Suggest(id, listed); meant != "" {
		return message.New("doctor.misspeltModel", "provider", provider, "model", id, "meant", meant), nil
	}
	return message.New("doctor.unlistedModel", "provider", provider, "model", id, "path", workspace.SettingsPath), nil
}

// Server starts or reaches one of the settings' MCP servers, and counts its tools.
func (c Checks) Server(ctx context.Context, name string) (tools int, err error) {
	server, err := c.engine.Snapshot().Server(name)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	offered, err := c.engine.services.MCP.Tools(ctx, server)
	return len(offered), err
}

// Command says why a job's command payload could not start, without starting it. With runsOn, it asks a worker.
func (c Checks) Command(ctx context.Context, job *workspace.Job) error {
	return c.engine.services.CheckCommand(ctx, c.engine.Snapshot(), job)
}

// TryModel asks a model for one word, with no fallback, and returns why it gave none. It counts as an owner's chat.
func (c Checks) TryModel(ctx context.Context, model workspace.Model) error {
	const timeout, maxOutputTokens = 30 * time.Second, 2000 // Reasoning counts as output.
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	account := &meter.Account{Meter: c.engine.services.Meter, Snapshot: c.engine.Snapshot(), Models: []workspace.Model{model}, Kind: record.ChatWork, Exempt: true}
	_, err := account.Complete(ctx, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: prompts.Phrase("modelTrial")}}, MaxOutputTokens: maxOutputTokens})
	return err
}

// Database reads the whole database, and returns an error if it is damaged or refuses writes.
func (c Checks) Database(ctx context.Context) error {
	if err := c.engine.db.Inspect(ctx); err != nil {
		return err
	}
	return c.engine.db.Write(ctx, func(*store.Tx) {})
}
