package edit

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

const (
	// owedFollowUps lists what owners are still to hear of their changes, oldest first.
	owedFollowUps = jobs.Fact[[]owed]("proposalFollowUps")
	// maxOwed caps that list, in which a change stays for as long as its secret is not set.
	maxOwed = 50
)

// owed is what is still to be told of one proposal. It is stored before the
// files are written, since afterwards nothing shows which sources were new.
type owed struct {
	Token string `json:"token"`
	// Notices counts those that were sent. The first is added to the card.
	Notices int        `json:"notices"`
	Unread  []sourceID `json:"unread"`
}

// unread returns the sources that are to be read once the change is applied. Only their owner may hear what they give.
func (t transition) unread(asker string, tried []sourceID) (ids []sourceID) {
	for _, job := range t.touched() {
		for _, name := range t.newSources(job) {
			if id := (sourceID{job.ID, name}); job.Spec.Enabled && job.Owner == asker && !slices.Contains(tried, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// planFollowUp stores which sources are to be read once a proposal is applied.
func (e *Editor) planFollowUp(ctx context.Context, p store.Approval, t transition, tried []sourceID) error {
	all, err := owedFollowUps.Get(ctx, e.engine)
	if err != nil || slices.ContainsFunc(all, func(o owed) bool { return o.Token == p.Token }) {
		return err
	}
	o := owed{Token: p.Token, Unread: t.unread(p.Asker, tried)}
	// A source that waits for a secret is read for the latest change to it alone.
	for i := range all {
		all[i].Unread = slices.DeleteFunc(all[i].Unread, func(id sourceID) bool { return slices.Contains(o.Unread, id) })
	}
	all = append(all, o)
	return owedFollowUps.Set(ctx, e.engine, all[max(0, len(all)-maxOwed):])
}

// followReloads follows up after each reload, which may have brought a secret that a source waits for.
func (e *Editor) followReloads(ctx context.Context) {
	for reloaded := e.engine.Reloaded(); ; {
		select {
		case <-ctx.Done():
			return
		case <-reloaded:
		}
		reloaded = e.engine.Reloaded()
		if !e.engine.Serving() {
			continue
		}
		e.following.Lock()
		err := e.followUp(ctx)
		e.following.Unlock()
		if err != nil && ctx.Err() == nil {
			e.engine.Log().Warn("the new sources of a change will be read later", "error", err)
		}
	}
}

// followUp tells the owners what they are owed. The caller holds e.following.
func (e *Editor) followUp(ctx context.Context) error {
	all, err := owedFollowUps.Get(ctx, e.engine)
	if err != nil {
		return err
	}
	var kept []owed
	for i, o := range all {
		p, err := e.engine.Proposals().Get(ctx, o.Token)
		if err != nil {
			return err
		}
		if p.Status == store.Approved {
			kept = append(kept, o)
		}
		if p.Status != store.Applied {
			continue
		}
		seen, waiting, err := e.readUnread(ctx, p.Asker, o.Unread)
		if err != nil {
			return err
		}
		news := len(seen) > 0 || o.Notices == 0 && len(waiting.secrets) > 0
		up := e.noticeOf(p, o, seen, waiting)
		if news {
			o.Notices++
		}
		o.Unread = waiting.sources
		if o.Unread != nil {
			kept = append(kept, o)
		}
		if !news {
			continue
		}
		if err := owedFollowUps.SetAndFollowUp(ctx, e.engine, slices.Concat(kept, all[i+1:]), up); err != nil {
			return err
		}
	}
	if len(kept) == len(all) {
		return nil
	}
	return owedFollowUps.Set(ctx, e.engine, kept)
}

// waiting is the sources that cannot be read yet, and the secrets that they wait for.
type waiting struct {
	sources []sourceID
	secrets []string
}

// readUnread reads sources of an owner's jobs. One that is gone, or whose job is switched off, is forgotten.
func (e *Editor) readUnread(ctx context.Context, owner string, unread []sourceID) ([]trialLook, waiting, error) {
	if loaded := len(unread) == 0 || e.engine.Reload(ctx) == nil; !loaded { // The change is not in force until git is done.
		return nil, waiting{sources: unread}, nil
	}
	snapshot := e.engine.Snapshot()
	names := map[string][]string{}
	for _, id := range unread {
		names[id.Job] = append(names[id.Job], id.Source)
	}
	theirs := slices.DeleteFunc(slices.Clone(snapshot.Jobs), func(job *workspace.Job) bool {
		return names[job.ID] == nil || !job.Spec.Enabled || job.Owner != owner
	})
	all, err := readEach(theirs, func(job *workspace.Job) ([]jobs.LookSummary, error) {
		return e.engine.Look(ctx, job, job.SourcesNamed(names[job.ID]))
	})
	var seen []trialLook
	var w waiting
	for _, s := range all {
		if s.Lacks == "" {
			seen = append(seen, s)
			continue
		}
		w.sources = append(w.sources, s.id())
		w.secrets = append(append(w.secrets, s.Lacks), s.job.Needs(snapshot.Settings)...)
	}
	slices.Sort(w.secrets)
	w.secrets = slices.DeleteFunc(slices.Compact(w.secrets), func(name string) bool { return snapshot.Env.Get(name) != "" })
	// A read that a shutdown has cut short says nothing of its source.
	return seen, w, cmp.Or(err, ctx.Err())
}

// noticeOf says what was seen, with a turn for the model if a source has failed.
func (e *Editor) noticeOf(p store.Approval, o owed, seen []trialLook, w waiting) jobs.FollowUp {
	first, others := trialWords(seen)
	up := jobs.FollowUp{Owner: p.Asker, Buttons: SecretButtons(e.engine.Snapshot(), w.secrets)}
	if o.Notices == 0 {
		if len(others) > 0 {
			first = message.New("proposal.andMore", "list", first, "count", len(others))
		}
		up.Card, up.Notice = p.Token, first
	} else {
		s := section{heading: message.New("proposal.readAtLast", "summary", literal(p.Summary))}
		s.add(essential, append([]message.Message{first}, others...)...)
		up.Notice = s.words()
	}
	up.Notice = message.Lines(up.Notice, message.Lines(secretsToSet(w.secrets)...))
	if failed := failures(seen); len(failed) > 0 {
		up.Task = prompts.Phrase("firstLookFailed", p.Summary)
		up.Quoted = forModel(failed)
		up.Key = p.Token + "-" + strconv.Itoa(o.Notices)
	}
	return up
}
