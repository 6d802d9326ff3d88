// Package openclaw turns OpenClaw's jobs and heartbeat into manifests.
package openclaw

import (
	"errors"
	"fmt"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/workspace"
)

// Options are the user's choices, and the time.
type Options struct {
	// Shell lets jobs that had OpenClaw's shell keep it.
	Shell bool
	// Now tells which one-offs are past.
	Now time.Time
}

// Report is what an import did.
type Report struct {
	Source string `json:"source"`
}

// View shows the report.
func (r Report) View() view.View { return view.View{view.Heading(r.Source)} }

// Import writes a manifest for each job in a job store, an export or an OpenClaw folder.
func Import(_ *workspace.Snapshot, path string, _ Options) (Report, error) {
	return Report{Source: path}, fmt.Errorf("%s: %w", path, errors.ErrUnsupported)
}
