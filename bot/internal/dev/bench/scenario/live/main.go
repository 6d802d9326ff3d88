// Command live reads a scenario's plan as JSON, and prints its result as JSON.
// Its one argument is the folder for the workspace. The benchmark builds it
// within the release's source.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/vigil/vigil/bot/internal/dev/bench/scenario"
)

func main() {
	// Nothing is timed here, so memory is traded for speed.
	debug.SetGCPercent(400)
	if err := live(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func live(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: live FOLDER <plan.json")
	}
	var plan scenario.Plan
	if err := json.NewDecoder(os.Stdin).Decode(&plan); err != nil {
		return fmt.Errorf("reading the plan: %w", err)
	}
	result, err := plan.Live(context.Background(), args[0])
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
