// Package rig sets the bot up against a fake Slack and a fake provider, for
// tests and benchmarks: in this process on a driven clock, or as the real binary.
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Key is the provider's key.
const Key = "key-for-the-fake"

// World is a workspace, and the services that it is set up for.
type World struct {
	Dir   string
	Slack *slacktest.Server
	Model *llmtest.Server
	// DatabaseURL is empty for SQLite.
	DatabaseURL string

	now func() time.Time
}

// NewWorld starts the fakes, and writes Settings into dir. now may be nil.
func NewWorld(dir string, now func() time.Time) (*World, error) {
	slack, err := slacktest.Start(slacktest.Options{Now: now})
	if err != nil {
		return nil, err
	}
	w := &World{Dir: dir, Slack: slack, Model: llmtest.New(), now: now}
	if err := w.Write(workspace.SettingsPath, w.Settings()); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close stops the fakes.
func (w *World) Close() {
	w.Slack.Close()
	w.Model.Close()
}

// Settings name one owner and one member, and the models smart and cheap. More keys may follow, if they are dotted.
func (w *World) Settings() string {
	return fmt.Sprintf(`timezone = "UTC"
owners = [%q]
members = [%q]
providers.fake = { baseURL = %q, apiKeyEnv = "FAKE_KEY" }
models.smart = { id = "fake/big", price = { input = 2.0, output = 10.0 } }
models.cheap = { id = "fake/small", price = { input = 0.1, output = 0.5 } }
`, slacktest.Owner, slacktest.Member, w.Model.URL)
}

// Write replaces a file of the workspace in one step.
func (w *World) Write(path, text string) error {
	file := filepath.Join(w.Dir, path)
	draft := filepath.Join(filepath.Dir(file), ".draft")
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(draft, []byte(text), 0o600), os.Rename(draft, file))
}

// Environ is the bot's whole environment.
func (w *World) Environ() []string {
	return append(w.Slack.Env(), "PATH="+os.Getenv("PATH"), "HOME="+w.Dir, "TZ=UTC", "FAKE_KEY="+Key, workspace.DatabaseURLVar+"="+w.DatabaseURL)
}

// StateDir returns the folder in which today's build keeps the workspace's state.
func (w *World) StateDir() (string, error) {
	origin, err := workspace.ReadOrigin(w.Dir, w.Environ())
	if err != nil {
		return "", err
	}
	folders, err := origin.Folders()
	return folders.State, err
}

// OpenStore opens the workspace's database as today's build does, which migrates an older one.
func (w *World) OpenStore(ctx context.Context) (*store.DB, error) {
	state, err := w.StateDir()
	if err != nil {
		return nil, err
	}
	return store.OpenIn(ctx, state, w.DatabaseURL)
}

// SQLiteFile returns the path of the database, unless that is on PostgreSQL.
func (w *World) SQLiteFile() (string, error) {
	state, err := w.StateDir()
	return filepath.Join(state, "vigil.db"), err
}
