package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/schedule"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

const (
	noteLife       = 14 * 24 * time.Hour
	reminderTokens = 2000
	dateLayout     = "Mon 2006-01-02 15:04"
)

type noteArguments struct {
	Kind               store.NoteKind
	Text, Expires, Job string
	Urgent             bool
}

func (k *Toolset) remember() agent.Tool {
	return agent.NewTool("remember", func(ctx context.Context, a noteArguments) (string, error) {
		if !slices.Contains([]store.NoteKind{store.Watch, store.Handled, store.FactNote, store.Preference}, a.Kind) {
			return "", errors.New("kind must be watch, handled, fact or preference")
		}
		note, err := k.note(a.Kind, a.Text, memory.NoteTokens)
		if err != nil {
			return "", err
		}
		jobs := []string{""}
		if a.Kind == store.Preference && a.Job != "" {
			if jobs, err = k.steerable(a.Job); err != nil {
				return "", err
			}
		}
		if a.Expires != "" && a.Expires != "never" {
			if note.Expires, err = k.future(a.Expires); err != nil {
				return "", fmt.Errorf("expires: %w", err)
			}
		} else if a.Expires == "" && (a.Kind == store.Watch || a.Kind == store.Handled) {
			note.Expires = k.now().Add(noteLife)
		}
		if a.Kind == store.Watch {
			note.Urgent = a.Urgent
			return k.watch(note)
		}
		if a.Kind == store.Preference {
			if err := k.roomForPreference(ctx, note, jobs); err != nil {
				return "", err
			}
		}
		for _, job := range jobs {
			note.Job = job
			k.Notes = append(k.Notes, note)
		}
		if a.Kind == store.Preference && a.Job == "" && note.Expires.IsZero() {
			return prompts.Phrase("preferenceKept"), nil
		}
		return remembered(note), nil
	})
}

func remembered(note store.Note) string {
	if note.Expires.IsZero() {
		return prompts.Phrase("remembered")
	}
	return prompts.Phrase("rememberedUntil", note.Expires.Format(dateLayout))
}

// watch stages a watch in place of any with the same words, so that one can be made urgent afterwards.
func (k *Toolset) watch(note store.Note) (string, error) {
	same := func(n store.Note) bool { return n.Kind == store.Watch && n.Text == note.Text }
	if !k.roomFor(note) {
		return "", errors.New("too many watches are open: resolve one first")
	}
	k.Notes = append(slices.DeleteFunc(k.Notes, same), note)
	for _, open := range k.Watches {
		if same(open) {
			k.Resolved = append(k.Resolved, open.ID)
		}
	}
	result := remembered(note)
	if len(k.Snapshot.Watchers(note.Owner)) == 0 {
		result = prompts.Phrase("watchUnseen")
	}
	if holds := k.holds(); len(holds) > 0 && !note.Urgent {
		result += " " + prompts.Phrase("watchHeld", strings.Join(holds, "; "))
	}
	return result, nil
}

// holds names all that would keep back a post about a watch that is not urgent.
func (k *Toolset) holds() (holds []string) {
	if k.QuietUntil.After(k.now()) {
		holds = append(holds, prompts.Phrase("heldByQuiet", k.QuietUntil.In(k.now().Location()).Format(dateLayout)))
	}
	for _, job := range k.Snapshot.Jobs { // One that is only ever run by hand can meet a watch too.
		if job.Owner == k.Memory.Owner && job.Spec.Enabled && job.ReadsMemory() && job.QuietHours != nil {
			holds = append(holds, prompts.Phrase("heldByHours", job.ID, k.hours(*job.QuietHours)))
		}
	}
	return holds
}

func (k *Toolset) hours(w schedule.Window) string {
	clock := func(d time.Duration) string { return fmt.Sprintf("%02d:%02d", d/time.Hour, d%time.Hour/time.Minute) }
	words := []string{clock(w.Start) + "-" + clock(w.End)}
	for _, day := range w.Days {
		words = append(words, day.String()[:3])
	}
	if w.Zone != nil && w.Zone.String() != k.now().Location().String() {
		words = append(words, w.Zone.String())
	}
	return strings.Join(words, " ")
}

// steerable returns the ids of the jobs that a name stands for, if their models would be shown this owner's preference.
func (k *Toolset) steerable(name string) (ids []string, err error) {
	jobs, err := k.Snapshot.FindAll(name)
	for _, job := range jobs {
		switch {
		case job.Owner != k.Memory.Owner:
			return nil, fmt.Errorf("%s is another owner's job", job.ID)
		case !job.Spec.Payload.Kind.UsesModel():
			return nil, fmt.Errorf("%s uses no model, so nothing would read a preference: change the job itself", job.ID)
		}
		ids = append(ids, job.ID)
	}
	return ids, err
}

// roomForPreference refuses one that a job could not be shown beside those that it has. The id "" stands for every job.
func (k *Toolset) roomForPreference(ctx context.Context, note store.Note, ids []string) error {
	if ids[0] == "" {
		for _, job := range k.Snapshot.Jobs {
			if job.Owner == note.Owner && job.Spec.Payload.Kind.UsesModel() && job.PostsToOwnerAlone() {
				ids = append(ids, job.ID)
			}
		}
	}
	var refusal error
	err := k.Memory.DB.Read(ctx, func(r *store.Reader) {
		for _, id := range ids {
			others := slices.DeleteFunc(slices.Concat(k.Memory.Preferences(r, id, true), k.Notes), func(n store.Note) bool {
				return n.Text == note.Text || n.Job != "" && n.Job != id
			})
			if !memory.PreferencesFit(append(others, note)) {
				refusal = errors.New("not kept: there is no room for another preference. Tell the owner, and offer to forget one, or to write them into the job's own task")
			}
		}
	})
	return cmp.Or(err, refusal)
}

func (k *Toolset) roomFor(watch store.Note) bool {
	open := slices.DeleteFunc(slices.Concat(k.Watches, k.Notes), func(n store.Note) bool {
		return n.Kind != store.Watch || n.Text == watch.Text || slices.Contains(k.Resolved, n.ID)
	})
	open = append(open, watch)
	const roomForIDs = 100
	return llm.Fit(memory.WatchLines(open), memory.WatchTokens-roomForIDs) == len(open)
}

func (k *Toolset) note(kind store.NoteKind, text string, tokens int) (store.Note, error) {
	text = k.Snapshot.Env.Redact(strings.TrimSpace(text))
	if text == "" {
		return store.Note{}, errors.New("text is empty")
	}
	if size := llm.Estimate(text); size > tokens {
		return store.Note{}, fmt.Errorf("text is about %d tokens, and the limit is %d: shorten it", size, tokens)
	}
	return store.Note{Owner: k.Memory.Owner, Kind: kind, Text: text, CreatedAt: k.now()}, nil
}

// future reads a delay, or a date and time in the owner's zone.
func (k *Toolset) future(text string) (time.Time, error) {
	at := k.now()
	if delay, err := manifest.ParseDuration(text); err == nil {
		at = at.Add(delay.Std())
	} else if moment, err := manifest.ParseMoment(text); err == nil {
		at = moment.In(at.Location())
	} else {
		return at, fmt.Errorf("%w, or give a delay like 20m", err)
	}
	if !at.After(k.now()) {
		return at, fmt.Errorf("%s has passed: it is now %s", at.Format(dateLayout), k.now().Format(dateLayout))
	}
	return at, nil
}

func (k *Toolset) remind() agent.Tool {
	return agent.NewTool("remind", func(_ context.Context, a struct{ At, Text string }) (string, error) {
		note, err := k.note(store.Reminder, a.Text, reminderTokens)
		if err != nil {
			return "", err
		}
		if note.Expires, err = k.future(a.At); err != nil {
			return "", fmt.Errorf("at: %w", err)
		}
		k.Notes = append(k.Notes, note)
		return prompts.Phrase("reminderSet", note.Expires.Format(dateLayout)), nil
	})
}

func (k *Toolset) resolve() agent.Tool {
	return agent.NewTool("resolve", func(_ context.Context, a struct{ ID json.Number }) (string, error) {
		id, _ := a.ID.Int64()
		if !slices.ContainsFunc(k.Watches, func(w store.Note) bool { return w.ID == id }) {
			return "", fmt.Errorf("no open watch has the id %q", a.ID)
		}
		k.Resolved = append(k.Resolved, id)
		return prompts.Phrase("resolved"), nil
	})
}

func (k *Toolset) recall() agent.Tool {
	return agent.NewTool("recall", func(ctx context.Context, a struct{ Query string }) (agent.Output, error) {
		if strings.TrimSpace(a.Query) == "" {
			return agent.Output{}, errors.New("query is empty")
		}
		found, err := k.Memory.Recall(ctx, a.Query)
		if k.Sightings != nil && err == nil {
			var seen string
			seen, err = k.Sightings(ctx, a.Query)
			found = agent.Join(seen, found)
		}
		if found == "" {
			return agent.Output{Text: prompts.Phrase("noMatch")}, err
		}
		return k.Data("recall", found), err
	})
}
