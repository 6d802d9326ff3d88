package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/prompts"
)

// StateBytes is the most that a job's saved values may take, as JSON.
const StateBytes = 4096

type stateArguments struct {
	Key   string
	Value any
}

func (ts *Toolset) state() agent.Tool {
	tool := agent.NewTool("state", func(_ context.Context, a stateArguments) (string, error) {
		if a.Key == "" {
			return "", errors.New("key is empty")
		}
		if a.Value == nil {
			value, err := json.Marshal(ts.State[a.Key])
			return string(value), err
		}
		next := map[string]any{}
		maps.Copy(next, ts.State)
		if text, ok := a.Value.(string); ok {
			a.Value = ts.Snapshot.Env.Redact(text)
		}
		next[a.Key] = a.Value
		if a.Value == "" {
			delete(next, a.Key)
		}
		if whole, err := json.Marshal(next); err != nil || len(whole) > StateBytes {
			return "", fmt.Errorf("the state would pass its limit of %d bytes: store less, or delete a key", StateBytes)
		}
		ts.State = next
		return prompts.Phrase("done"), nil
	})
	tool.Reads = func(arguments json.RawMessage) bool {
		var a stateArguments
		return json.Unmarshal(arguments, &a) == nil && a.Value == nil
	}
	return tool
}
