package slack

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/post"
)

const (
	witnessTimeout = 5 * time.Second
	// witnessMemory is how long an answer stands, so that many looks that fail together make one request.
	witnessMemory = 500 * time.Millisecond
)

var _ post.Witness = (*Client)(nil)

// witness is the latest answer to Reachable.
type witness struct {
	mu        sync.Mutex
	at        time.Time
	reachable bool
}

// Reachable reports whether Slack's API gives any answer.
func (c *Client) Reachable(ctx context.Context) bool {
	w := &c.witness
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.at) < witnessMemory {
		return w.reachable
	}
	ctx, cancel := context.WithTimeout(ctx, witnessTimeout)
	defer cancel()
	_, err := c.api.AuthTestContext(ctx)
	_, unanswered := errors.AsType[*url.Error](err)
	w.at, w.reachable = time.Now(), !unanswered && ctx.Err() == nil
	return w.reachable
}
