package jobs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/upkeep"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

func sessionTokens(r *store.Reader, settings *workspace.Settings, user string) int {
	return agent.Recollect(r, store.MainSession(user), settings.Chat.ContextTokens, settings.Zone, nil).Tokens()
}

// CheckModel asks a model's provider for its list of models, which costs nothing. An error says
// that the provider cannot be used; a warning, that its list lacks the model, which some servers accept anyway.
func (e *Engine) CheckModel(ctx context.Context, model workspace.Model) (warning string, err error) {
	provider, id, _ := strings.Cut(model.ID, "/")
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	listed, err := e.services.Meter.Models(ctx, e.Snapshot(), model)
	for i := range listed {
		listed[i] = strings.TrimPrefix(listed[i], "models/") // Gemini lists its ids so, and takes them either way.
	}
	id = strings.TrimPrefix(id, "models/")
	if err != nil || slices.Contains(listed, id+":latest") || slices.Contains(listed, id) {
		return "", err
	}
	if meant := manifest.Suggest(id, listed); meant != "" {
		return fmt.Sprintf("provider %s does not list %q: did you mean %q?", provider, id, meant), nil
	}
	return fmt.Sprintf("provider %s does not list %q: check the id in %s", provider, id, workspace.SettingsPath), nil
}

// CheckServer starts or reaches one of the settings' MCP servers, and counts its tools.
func (e *Engine) CheckServer(ctx context.Context, name string) (tools int, err error) {
	server, err := e.Snapshot().Server(name)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	offered, err := e.services.MCP.Tools(ctx, server)
	return len(offered), err
}

// CheckCommand says why a job's command payload could not start, without starting it. With runsOn, it asks a worker.
func (e *Engine) CheckCommand(ctx context.Context, job *workspace.Job) error {
	return e.services.CheckCommand(ctx, e.Snapshot(), job)
}

// FailingModels returns, by id, why each model fails whose fallback has long been answering in its place.
func (e *Engine) FailingModels(ctx context.Context) (map[string]message.Text, error) {
	failing, err := Read(ctx, e, upkeep.FailingModels.Get)
	problems, settings := map[string]message.Text{}, e.Snapshot().Settings
	inUse := slices.Concat(settings.ChatModels, settings.SummaryModels)
	for _, job := range e.Snapshot().Jobs {
		inUse = append(inUse, job.Models...)
	}
	for id, state := range failing {
		if state.Told && slices.ContainsFunc(inUse, func(m workspace.Model) bool { return m.ID == id }) {
			problems[id] = message.Text{Message: state.Problem}
		}
	}
	return problems, err
}
