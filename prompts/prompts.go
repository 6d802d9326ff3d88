// Package prompts holds every word that a model is told.
package prompts

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"sync"

	"github.com/BurntSushi/toml"
)

// Files are the prompts that a new workspace starts with and, under builtin/, Vigil's own.
//
//go:embed *.md builtin
var Files embed.FS

type tool struct {
	Description string
	Parameters  json.RawMessage
}

var (
	phrases = load[string]("builtin/phrases/*.toml", toml.Unmarshal)
	tools   = load[tool]("builtin/tools/*.json", json.Unmarshal)
)

// load joins the files that match a pattern. It panics on one that does not parse, which only a faulty build can hold.
func load[T any](pattern string, unmarshal func([]byte, any) error) func() map[string]T {
	return sync.OnceValue(func() map[string]T {
		table := map[string]T{}
		names, _ := fs.Glob(Files, pattern)
		for _, name := range names {
			data, err := Files.ReadFile(name)
			if err == nil {
				err = unmarshal(data, &table)
			}
			if err != nil {
				panic(err)
			}
		}
		return table
	})
}

// Phrase fills in an entry of builtin/phrases/.
func Phrase(name string, values ...any) string { return fmt.Sprintf(phrases()[name], values...) }

// Tool returns an entry of builtin/tools/. The parameters are a JSON Schema, in the file's order.
func Tool(name string) (description string, parameters json.RawMessage) {
	var compact bytes.Buffer
	_ = json.Compact(&compact, tools()[name].Parameters) // valid, since it was parsed
	return tools()[name].Description, compact.Bytes()
}
