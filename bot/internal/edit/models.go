package edit

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/workspace"
)

// modelTrial is how a new model answered.
type modelTrial struct {
	id string
	// tried is false if its provider is new or changed, or lacks its key.
	tried bool
	err   error
}

func (m modelTrial) words() (rank, message.Message) {
	switch id := post.Inline(m.id); {
	case !m.tried:
		return major, message.New("proposal.modelUntried", "model", id)
	case m.err != nil:
		return warning, message.New("proposal.modelFailed", "model", id, "problem", m.err)
	default:
		return minor, message.New("proposal.modelWorks", "model", id)
	}
}

func modelFailures(trials []modelTrial) error {
	var errs []error
	for _, trial := range trials {
		if trial.err != nil {
			errs = append(errs, errors.New(trial.id+": "+trial.err.Error()))
		}
	}
	return errors.Join(errs...)
}

// namedModels returns those that a snapshot uses, or has an alias for.
func namedModels(snapshot *workspace.Snapshot) []workspace.Model {
	models := snapshot.AnsweringModels()
	for _, alias := range slices.Sorted(maps.Keys(snapshot.Settings.Models)) {
		chain, _ := snapshot.Settings.Chain(alias) // The settings have loaded, so each alias has one.
		models = append(models, chain...)
	}
	return append(models, snapshot.Settings.HelperModels()...)
}

// newModels returns, each once, those that the workspace does not yet call in this way. A price makes no model new.
func (t transition) newModels() (models []workspace.Model) {
	known := namedModels(t.before)
	for _, model := range namedModels(t.after) {
		same := func(other workspace.Model) bool {
			other.Price = model.Price
			return reflect.DeepEqual(model, other)
		}
		if !slices.ContainsFunc(known, same) {
			known, models = append(known, model), append(models, model)
		}
	}
	return models
}

// mayTry reports whether a model's provider is as it is in force, and has its key. Nothing goes to another before approval.
func (t transition) mayTry(model workspace.Model) bool {
	inForce, err := t.before.Settings.Chain(model.ID)
	key := model.Provider.APIKeyEnv
	return err == nil && reflect.DeepEqual(inForce[0].Provider, model.Provider) && (key == "" || t.before.Env.Get(key) != "")
}

// tryModels asks each new model a question or, if it takes none, looks for it in its provider's list.
func (t transition) tryModels(ctx context.Context, engine *jobs.Engine) []modelTrial {
	models := t.newModels()
	trials := make([]modelTrial, len(models))
	var tries sync.WaitGroup
	for i, model := range models {
		trial := &trials[i]
		*trial = modelTrial{id: model.ID, tried: t.mayTry(model)}
		switch {
		case !trial.tried:
		case slices.ContainsFunc(t.after.Settings.HelperModels(), func(m workspace.Model) bool { return m.ID == model.ID }):
			tries.Go(func() {
				var doubt message.Message
				if doubt, trial.err = engine.Checks().Model(ctx, model); !doubt.IsZero() {
					trial.err = fault.New(doubt)
				}
			})
		default:
			tries.Go(func() { trial.err = engine.Checks().TryModel(ctx, model) })
		}
	}
	tries.Wait()
	return trials
}
