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

func (ts *Toolset) remember() agent.Tool {
	return agent.NewTool("remember", func(ctx context.Context, a noteArguments) (string, error) {
		if !slices.Contains([]store.NoteKind{store.Watch, store.Handled, store.FactNote, store.Preference}, a.Kind) {
			return "", errors.New("kind must be watch, handled, fact or preference")
		}
		note, err := ts.note(a.Kind, a.Text, memory.NoteTokens)
		if err != nil {
			return "", err
		}
		jobs := []string{""}
		if a.Kind == store.Preference && a.Job != "" {
			if jobs, err = ts.steerable(a.Job); err != nil {
				return "", err
			}
		}
		if a.Expires != "" && a.Expires != "never" {
			if note.Expires, err = ts.future(a.Expires); err != nil {
				return "", fmt.Errorf("expires: %w", err)
			}
		} else if a.Expires == "" && (a.Kind == store.Watch || a.Kind == store.Handled) {
			note.Expires = ts.now().Add(noteLife)
		}
		if a.Kind == store.Watch {
			note.Urgent = a.Urgent
			return ts.watch(note)
		}
		if a.Kind == store.Preference {
			if err := ts.roomForPreference(ctx, note, jobs); err != nil {
				return "", err
			}
		}
		for _, job := range jobs {
			note.Job = job
			ts.Notes = append(ts.Notes, note)
		}
		switch {
		case a.Kind != store.Preference || !note.Expires.IsZero():
		case a.Job == "":
			return prompts.Phrase("preferenceKept"), nil
		default:
			return prompts.Phrase("jobPreferenceKept"), nil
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
func (ts *Toolset) watch(note store.Note) (string, error) {
	same := func(n store.Note) bool { return n.Kind == store.Watch && n.Text == note.Text }
	if !ts.roomFor(note) {
		return "", errors.New("too many watches are open: resolve one first")
	}
	ts.Notes = append(slices.DeleteFunc(ts.Notes, same), note)
	for _, open := range ts.Watches {
		if same(open) {
			ts.Resolved = append(ts.Resolved, open.ID)
		}
	}
	result := remembered(note)
	if len(ts.Snapshot.Watchers(note.Owner)) == 0 {
		result = prompts.Phrase("watchUnseen")
	}
	if holds := ts.holds(); len(holds) > 0 && !note.Urgent {
		result += " " + prompts.Phrase("watchHeld", strings.Join(holds, "; "))
	}
	return result, nil
}

// holds names all that would keep back a post about a watch that is not urgent.
func (ts *Toolset) holds() (holds []string) {
	if ts.QuietUntil.After(ts.now()) {
		holds = append(holds, prompts.Phrase("heldByQuiet", ts.QuietUntil.In(ts.now().Location()).Format(dateLayout)))
	}
	for _, job := range ts.Snapshot.Jobs { // One that is only ever run by hand can meet a watch too.
		if job.Owner == ts.Memory.Owner && job.Spec.Enabled && job.ReadsMemory() && job.QuietHours != nil {
			holds = append(holds, prompts.Phrase("heldByHours", job.ID, ts.hours(*job.QuietHours)))
		}
	}
	return holds
}

func (ts *Toolset) hours(w schedule.Window) string {
	clock := func(d time.Duration) string { return fmt.Sprintf("%02d:%02d", d/time.Hour, d%time.Hour/time.Minute) }
	words := []string{clock(w.Start) + "-" + clock(w.End)}
	for _, day := range w.Days {
		words = append(words, day.String()[:3])
	}
	if w.Zone != nil && w.Zone.String() != ts.now().Location().String() {
		words = append(words, w.Zone.String())
	}
	return strings.Join(words, " ")
}

// steerable returns the ids of the jobs that a name stands for, if their models would be shown this owner's preference.
func (ts *Toolset) steerable(name string) (ids []string, err error) {
	jobs, err := ts.Snapshot.FindAll(name)
	for _, job := range jobs {
		switch {
		case job.Owner != ts.Memory.Owner:
			return nil, fmt.Errorf("%s is another owner's job", job.ID)
		case !job.Spec.Payload.Kind.UsesModel():
			return nil, fmt.Errorf("%s uses no model, so nothing would read a preference: change the job itself", job.ID)
		}
		ids = append(ids, job.ID)
	}
	return ids, err
}

// roomForPreference refuses one that a job could not be shown beside those that it has. The id "" stands for every job.
func (ts *Toolset) roomForPreference(ctx context.Context, note store.Note, ids []string) error {
	if ids[0] == "" {
		for _, job := range ts.Snapshot.Jobs {
			if job.Owner == note.Owner && job.Spec.Payload.Kind.UsesModel() && job.PostsToOwnerAlone() {
				ids = append(ids, job.ID)
			}
		}
	}
	var refusal error
	err := ts.Memory.DB.Read(ctx, func(r *store.Reader) {
		for _, id := range ids {
			others := slices.DeleteFunc(slices.Concat(ts.Memory.Preferences(r, id, true), ts.Notes), func(n store.Note) bool {
				return n.Text == note.Text || n.Job != "" && n.Job != id
			})
			if !memory.PreferencesFit(append(others, note)) {
				refusal = errors.New("not kept: there is no room for another preference. Tell the owner, and offer to forget one, or to write them into the job's own task")
			}
		}
	})
	return cmp.Or(err, refusal)
}

func (ts *Toolset) roomFor(watch store.Note) bool {
	open := slices.DeleteFunc(slices.Concat(ts.Watches, ts.Notes), func(n store.Note) bool {
		return n.Kind != store.Watch || n.Text == watch.Text || slices.Contains(ts.Resolved, n.ID)
	})
	open = append(open, watch)
	const roomForIDs = 100
	return llm.Fit(memory.WatchLines(open), memory.WatchTokens-roomForIDs) == len(open)
}

func (ts *Toolset) note(kind store.NoteKind, text string, tokens int) (store.Note, error) {
	text = ts.Snapshot.Env.Redact(strings.TrimSpace(text))
	if text == "" {
		return store.Note{}, errors.New("text is empty")
	}
	if size := llm.Estimate(text); size > tokens {
		return store.Note{}, fmt.Errorf("text is about %d tokens, and the limit is %d: shorten it", size, tokens)
	}
	return store.Note{Owner: ts.Memory.Owner, Kind: kind, Text: text, CreatedAt: ts.now()}, nil
}

// future reads a delay, or a date and time in the owner's zone.
func (ts *Toolset) future(text string) (time.Time, error) {
	at := ts.now()
	if delay, err := manifest.ParseDuration(text); err == nil {
		at = at.Add(delay.Std())
	} else if moment, err := manifest.ParseMoment(text); err == nil {
		at = moment.In(at.Location())
	} else {
		return at, fmt.Errorf("%w, or give a delay like 20m", err)
	}
	if !at.After(ts.now()) {
		return at, fmt.Errorf("%s has passed: it is now %s", at.Format(dateLayout), ts.now().Format(dateLayout))
	}
	return at, nil
}

func (ts *Toolset) remind() agent.Tool {
	return agent.NewTool("remind", func(_ context.Context, a struct{ At, Text string }) (string, error) {
		note, err := ts.note(store.Reminder, a.Text, reminderTokens)
		if err != nil {
			return "", err
		}
		if note.Expires, err = ts.future(a.At); err != nil {
			return "", fmt.Errorf("at: %w", err)
		}
		ts.Notes = append(ts.Notes, note)
		return prompts.Phrase("reminderSet", note.Expires.Format(dateLayout)), nil
	})
}

func (ts *Toolset) resolve() agent.Tool {
	return agent.NewTool("resolve", func(_ context.Context, a struct{ ID json.Number }) (string, error) {
		id, _ := a.ID.Int64()
		if !slices.ContainsFunc(ts.Watches, func(w store.Note) bool { return w.ID == id }) {
			return "", fmt.Errorf("no open watch has the id %q", a.ID)
		}
		ts.Resolved = append(ts.Resolved, id)
		return prompts.Phrase("resolved"), nil
	})
}

func (ts *Toolset) recall() agent.Tool {
	return agent.NewTool("recall", func(ctx context.Context, a struct{ Query string }) (agent.Output, error) {
		if strings.TrimSpace(a.Query) == "" {
			return agent.Output{}, errors.New("query is empty")
		}
		found, err := ts.Memory.Recall(ctx, a.Query)
		if ts.Sightings != nil && err == nil {
			var seen string
			seen, err = ts.Sightings(ctx, a.Query)
			found = agent.Join(seen, found)
		}
		if found == "" {
			return agent.Output{Text: prompts.Phrase("noMatch")}, err
		}
		return ts.Data("recall", found), err
	})
}
