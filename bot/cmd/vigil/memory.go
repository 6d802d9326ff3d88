package main

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/vigil/vigil/jobs"
)

// returnMemory gives the system back what loading the workspace has left over, once the files
// have been still for a while, until ctx ends. Go would keep room for as much again.
func returnMemory(ctx context.Context, engine *jobs.Engine) {
	const still = 10 * time.Second
	timer := time.NewTimer(still)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-engine.Reloaded():
			timer.Reset(still)
		case <-timer.C:
			debug.FreeOSMemory()
		}
	}
}
