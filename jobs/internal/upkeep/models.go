package upkeep

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// failsForGood is how long a model's retryable failures go on before they count as lasting.
const failsForGood = time.Hour

// FailingModel is a model whose fallback answers in its place.
type FailingModel struct {
	Since   time.Time       `json:"since"`
	Problem message.Message `json:"problem"`
	// Told says that the failure is a lasting one, and that the owner has heard of it.
	Told bool `json:"told,omitempty"`
}

// FailingModels has them by id.
const FailingModels = store.Fact[map[string]FailingModel]("failingModels")

// WatchModel notes that a model has answered or, with a failure, that its fallback has. It tells the owner once of one that fails for good.
func (u *Upkeep) WatchModel(ctx context.Context, snapshot *workspace.Snapshot, model string, failure *fault.Error) {
	_, overBudget := errors.AsType[*meter.OverBudget](failure.AsError())
	if failure != nil && (overBudget || failure.Rejected || errors.Is(failure, llm.ErrTooLong) || errors.Is(failure, llm.ErrEmpty)) {
		return // It may do well with other content.
	}
	if failure != nil {
		u.wellModels.Delete(model)
	} else if _, known := u.wellModels.LoadOrStore(model, true); known {
		return
	}
	var failing map[string]FailingModel
	_ = u.Writer.DB.Read(ctx, func(r *store.Reader) { failing = FailingModels.Get(r) }) // The next call tries again.
	if before, listed := failing[model]; failure == nil && !listed || failure != nil && before.Told {
		return
	}
	now := u.Now()
	_ = u.Writer.Try(ctx, func(w *store.Tx) { // Likewise.
		failing := map[string]FailingModel{}
		maps.Copy(failing, FailingModels.Get(&w.Reader))
		state := failing[model]
		delete(failing, model)
		if failure != nil {
			state.Since, state.Problem = cmp.Or(state.Since, now), snapshot.Env.RedactMessage(failure.Message())
			if !state.Told && (!failure.Retryable || now.Sub(state.Since) >= failsForGood) {
				state.Told = true
				notice := message.New("notice.modelFails", "model", model, "problem", state.Problem)
				outbox.Tell(w, snapshot, snapshot.Settings.FirstOwner(), notice, now, outbox.SecretButtons(snapshot, failure)...)
			}
			failing[model] = state
		}
		FailingModels.Set(w, failing)
	})
}
