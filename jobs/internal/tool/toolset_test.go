package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/workspace"
)

const firstOwner, secondOwner = "U0FIRST000", "U0SECOND00"

type args = map[string]any

// bench is the first owner's toolset, in a workspace of its own.
type bench struct {
	tool.Toolset
	t *testing.T
	// effects counts the calls of BeforeEffect.
	effects int
}

func newBench(t *testing.T, settings ...string) *bench {
	t.Helper()
	dir := t.TempDir()
	save(t, filepath.Join(dir, workspace.SettingsPath), `owners = ["`+firstOwner+`", "`+secondOwner+`"]`+"\n"+strings.Join(settings, "\n"))
	origin, err := workspace.ReadOrigin(dir, []string{"PATH=" + os.Getenv("PATH"), "SLACK_BOT_TOKEN=xoxb-of-the-bot"})
	assert.NoError(t, err)
	b := &bench{t: t, Toolset: tool.Toolset{Snapshot: workspace.Compile(origin, workspace.Past{}), MCP: mcp.NewPool(), Memory: memory.Memory{Owner: firstOwner}}}
	t.Cleanup(b.MCP.Close)
	if len(b.Snapshot.Problems) > 0 {
		t.Fatal(b.Snapshot.Problems)
	}
	b.BeforeEffect = func(context.Context) error { b.effects++; return nil }
	return b
}

func save(t *testing.T, path, text string) {
	t.Helper()
	assert.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func (b *bench) path(name string) string { return filepath.Join(b.Snapshot.Dir, name) }

func (b *bench) call(name string, arguments args) (string, error) {
	b.t.Helper()
	tools, err := b.Tools(b.t.Context(), []string{name})
	assert.NoError(b.t, err)
	raw, err := json.Marshal(arguments)
	assert.NoError(b.t, err)
	output, err := tools[0].Call(b.t.Context(), raw)
	return output.Text, err
}

// gives checks that a call succeeds, and that its result holds part.
func (b *bench) gives(name string, arguments args, part string) string {
	b.t.Helper()
	result, err := b.call(name, arguments)
	if err != nil || !strings.Contains(result, part) {
		b.t.Errorf("%s%.80v gave %.200q, %v, want %q", name, arguments, result, err, part)
	}
	return result
}

// refuses checks that a call fails with an error that holds part.
func (b *bench) refuses(name string, arguments args, part string) {
	b.t.Helper()
	if result, err := b.call(name, arguments); err == nil || !strings.Contains(err.Error(), part) {
		b.t.Errorf("%s%.80v gave %.200q, %v, want an error with %q", name, arguments, result, err, part)
	}
}

func TestShellRunsInTheWorkspaceWithoutSlacksKeys(t *testing.T) {
	b := newBench(t)
	b.gives("shell", args{"command": "ls; echo ${#SLACK_BOT_TOKEN}"}, "manifests\n0")
	b.gives("shell", args{"command": "echo so far; exit 3"}, "so far")
	b.gives("shell", args{"command": "seq 100000"}, "not shown]\n</data>")
	b.refuses("shell", args{"command": " "}, "empty")
	b.refuses("shell", args{"command": 7}, "schema")
	if b.effects != 3 {
		t.Errorf("%d effects were announced, want 3", b.effects)
	}
}

func TestShellWaitsForConsent(t *testing.T) {
	b := newBench(t)
	b.Ask = func(_ context.Context, name, arguments string) error {
		return errors.New("no to " + name + " " + arguments)
	}
	b.refuses("shell", args{"command": "touch ran"}, "no to shell touch ran")
	if _, err := os.Stat(b.path("ran")); err == nil || b.effects > 0 {
		t.Error("it ran all the same")
	}
}

func TestStateKeepsSmallValues(t *testing.T) {
	b := newBench(t)
	before := map[string]any{"kept": true}
	b.State = before
	b.gives("state", args{"key": "low", "value": 42}, "")
	b.refuses("state", args{"key": "low", "value": strings.Repeat("x", tool.StateBytes)}, "limit")
	b.refuses("state", args{"value": 1}, "key")
	b.gives("state", args{"key": "low"}, "42")
	b.gives("state", args{"key": "kept", "value": ""}, "")
	b.gives("state", args{"key": "kept"}, "null")
	if len(before) != 1 || before["kept"] != true {
		t.Errorf("the state from before the turn became %v", before)
	}
}
