package main

import (
	"cmp"
	"context"
	"runtime/debug"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
)

// version is set by the release build.
var version string

type showVersion struct{}

func (showVersion) answer(context.Context, *shell) (command.Answer, error) {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = cmp.Or(info.Main.Version, built)
	}
	name := cmp.Or(version, built)
	return command.Answer{View: view.View{view.Text("vigil " + name)}, JSON: map[string]string{"version": name}}, nil
}
