package edit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/dotenv"
	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// maxSecrets is how many inputs one dialog has.
const maxSecrets = 10

// SecretButtons returns the button that asks for those of the variables that a dialog may set, if there are any.
// Its value is their names, with spaces between.
func SecretButtons(snapshot *workspace.Snapshot, names []string) []post.Button {
	names = slices.DeleteFunc(slices.Clone(names), dotenv.Reserved)
	if len(names) == 0 {
		return nil
	}
	value := strings.Join(names[:min(len(names), maxSecrets)], " ")
	return []post.Button{{Action: post.Secret, Label: snapshot.Say(message.New("post.setSecret")), Value: value}}
}

func secretsToSet(names []string) (lines []message.Message) {
	for _, name := range names {
		if dotenv.Reserved(name) {
			lines = append(lines, message.New("secrets.unsetReserved", "name", name))
		} else {
			lines = append(lines, message.New("secrets.unset", "name", name))
		}
	}
	return lines
}

// checkNoSecret refuses changes that would leave a secret's value in a file, whoever put it there.
func checkNoSecret(changes []patch.Change, snapshots ...*workspace.Snapshot) error {
	for _, change := range changes {
		for _, snapshot := range snapshots {
			if names := snapshot.Env.Found(textOf(change.After)); len(names) > 0 {
				return message.Error("editing.holdsSecret", "path", change.Path, "names", post.InlineList(names), "example", post.Inline("${"+names[0]+"}"))
			}
		}
	}
	return nil
}

// unredact puts the real values in place of the marks that the model saw in a file, so that no mark is written over one.
func unredact(changes []patch.Change, env *secret.Env) error {
	for i, change := range changes {
		if change.After == nil {
			continue
		}
		restored, err := env.Restore(textOf(change.Before), *change.After)
		if err != nil {
			return fmt.Errorf("%s: %w; a secret is written as ${NAME}", change.Path, err)
		}
		changes[i].After = &restored
	}
	return nil
}

// SecretsToAsk returns the variables of a button that are not set yet. Once all are, it returns all, so that a wrong value can be replaced.
func (e *Editor) SecretsToAsk(ctx context.Context, button post.Button) ([]string, error) {
	names := strings.Fields(button.Value)
	if err := e.checkSecrets(ctx, names); err != nil {
		return nil, err
	}
	env := e.engine.Snapshot().Env
	unset := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return env.Get(name) != "" })
	if len(unset) == 0 {
		return names, nil
	}
	return unset, nil
}

// checkSecrets refuses a variable that is reserved, or that no manifest, setting or open proposal names.
func (e *Editor) checkSecrets(ctx context.Context, names []string) error {
	if err := Writable(e.dir); err != nil {
		return message.Error("secrets.readOnly")
	}
	named := e.engine.Snapshot().Secrets()
	open, err := e.engine.Proposals().List(ctx, store.Proposed)
	if err != nil {
		return err
	}
	for _, name := range names {
		if dotenv.Reserved(name) {
			return message.Error("secrets.reserved", "name", post.Inline(name))
		}
		// A proposal is compiled only while the name is still to be found, since a dialog must open within a second.
		for ; !slices.Contains(named, name) && len(open) > 0; open = open[1:] {
			named = append(named, e.secretsOf(open[0])...)
		}
		if !slices.Contains(named, name) {
			return message.Error("secrets.unnamed", "name", post.Inline(name))
		}
	}
	return nil
}

// secretsOf returns the variables that the workspace would name with a proposal applied, or none if that cannot be told.
func (e *Editor) secretsOf(p store.Approval) []string {
	stored, err := decodeChanges(p)
	if err != nil {
		return nil
	}
	t, _, err := e.preview(stored.changes())
	if err != nil {
		return nil
	}
	return t.after.Secrets()
}

// SetSecrets writes values to .env and puts them in force. It returns what became of each. No value is in its result.
func (e *Editor) SetSecrets(ctx context.Context, values map[string]string) (message.Message, error) {
	names := slices.Sorted(maps.Keys(values))
	if len(names) == 0 {
		return message.New("secrets.noneGiven"), nil
	}
	if err := e.checkSecrets(ctx, names); err != nil {
		return message.Message{}, err
	}
	var lines []message.Message
	err := e.exclusively(ctx, func() error {
		for _, name := range names {
			lines = append(lines, e.setSecret(name, values[name]))
		}
		return nil
	})
	if err != nil {
		return message.Message{}, err
	}
	if err := e.engine.Reload(ctx); err != nil {
		lines = append(lines, message.New("secrets.notYetLoaded", "reason", err))
	}
	return message.Lines(lines...), nil
}

func (e *Editor) setSecret(name, value string) message.Message {
	if err := dotenv.Set(e.dir, name, value); err != nil {
		return message.New("secrets.notStored", "name", post.Inline(name), "error", err)
	}
	for _, entry := range e.engine.Snapshot().Environ {
		if inherited, found := strings.CutPrefix(entry, name+"="); found && inherited != "" && inherited != value {
			return message.New("secrets.overridden", "name", post.Inline(name))
		}
	}
	return message.New("secrets.stored", "name", post.Inline(name))
}
