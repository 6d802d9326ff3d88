package meter

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/limit"
	"github.com/vigil/vigil/jobs/llm/openai"
)

const (
	// freeRefusals is how many times in a row a key is refused with no backoff, since a new key may take a moment to work.
	freeRefusals   = 3
	firstBackoff   = 15 * time.Second
	longestBackoff = 5 * time.Minute
)

// backoffs keeps calls from providers that refuse their keys. It lives in memory, so a restart tries again.
type backoffs struct {
	now func() time.Time
	// trials lets one call at a time try a key that was refused.
	trials limit.Group

	mu         sync.Mutex
	byProvider map[string]backoff
}

type backoff struct {
	// refused is the provider as it was called, and failure what it answered last.
	refused openai.Provider
	failure error

	refusals int
	wait     time.Duration
	until    time.Time
}

// current returns a provider's backoff. One that came of another key or other settings does not count.
// The caller holds mu.
func (b *backoffs) current(p openai.Provider) backoff {
	state := b.byProvider[p.Name]
	was := state.refused
	if was.Key != p.Key || was.BaseURL != p.BaseURL || was.Responses != p.Responses || !maps.Equal(was.Headers, p.Headers) {
		return backoff{}
	}
	return state
}

func (b *backoffs) of(p openai.Provider) backoff {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.current(p)
}

// admit returns the provider's last refusal while its backoff lasts. After that, one call tries the
// key and the others wait for its answer, so that all go ahead if it works. Call endTrial after record.
func (b *backoffs) admit(ctx context.Context, p openai.Provider) (endTrial func(), err error) {
	if b.of(p).refusals == 0 {
		return func() {}, nil
	}
	leave, err := b.trials.Enter(ctx, p.Name, 1)
	if err != nil {
		return nil, noTurn(p.Name, err)
	}
	state := b.of(p)
	switch {
	case state.refusals == 0:
		leave()
		return func() {}, nil
	case b.now().Before(state.until):
		leave()
		return nil, state.failure
	}
	return leave, nil
}

// record takes note of how a call ended. Anything but a refusal of the key ends the backoff.
func (b *backoffs) record(p openai.Provider, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !errors.Is(err, openai.ErrKeyRefused) {
		delete(b.byProvider, p.Name)
		return
	}
	state := b.current(p)
	state.refused = p
	state.failure = err
	state.refusals++
	now := b.now()
	if state.refusals > freeRefusals && !now.Before(state.until) {
		state.wait = min(max(2*state.wait, firstBackoff), longestBackoff)
		state.until = now.Add(state.wait)
	}
	if b.byProvider == nil {
		b.byProvider = map[string]backoff{}
	}
	b.byProvider[p.Name] = state
}
