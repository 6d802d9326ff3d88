package app

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	storedAudience = jobs.Fact[audience]("audience")
	// toldDeaf has the channels in onMessage that cannot be heard, and toldUnread the channels and DMs whose history cannot be read.
	toldDeaf   = jobs.Fact[[]told]("toldDeaf")
	toldUnread = jobs.Fact[[]told]("toldUnread")

	// channelCheck is how often it is checked that the bot is still in the channels that jobs follow.
	channelCheck = 10 * time.Minute
	// ackTimeout is how long a person's message can wait and still be acknowledged before Slack sends it again.
	ackTimeout = 2 * time.Second
)

// hearing is the bot as one Slack client hears for it. It sees that what was missed comes
// before what is new, and that an owner knows of what cannot be heard.
type hearing struct {
	*bot
	client *slack.Client
	// backlog is that of the latest connection.
	backlog atomic.Pointer[backlog]
	// mu is held from the reading of a fact until it is written.
	mu sync.Mutex
}

// backlog is what was missed before a connection. It is cleared once that has been fetched, or could not be.
type backlog struct {
	since   time.Time
	cleared chan struct{}
	clear   func()
}

// connected must be called before the connection's first message.
func (h *hearing) connected() {
	cleared := make(chan struct{})
	h.backlog.Store(&backlog{since: time.Now(), cleared: cleared, clear: sync.OnceFunc(func() { close(cleared) })})
	h.requestCatchUp()
}

// wait returns once the backlog is cleared, or is as old as timeout.
func (b *backlog) wait(ctx context.Context, timeout time.Duration) {
	select {
	case <-b.cleared:
	case <-ctx.Done():
	case <-time.After(timeout - time.Since(b.since)):
	}
}

// Hear waits only briefly for the backlog, since a turn can also be held once it is stored.
func (h *hearing) Hear(ctx context.Context, m view.Incoming) error {
	h.backlog.Load().wait(ctx, ackTimeout)
	return h.bot.Hear(ctx, m)
}

// Overhear waits for the backlog, since a job's runs start in the order in which they are stored.
func (h *hearing) Overhear(ctx context.Context, target string, said post.Said) error {
	h.backlog.Load().wait(ctx, longestHold)
	err := h.bot.Overhear(ctx, target, said)
	if store.Failed(err) {
		h.requestCatchUp()
	}
	if err != nil {
		return err
	}
	return h.forget(ctx, toldDeaf, func(t told) bool { return t.Channel == target })
}

// audience says since when each person has been admitted, and each job has followed its
// channel. What was written in a channel before that is old news, and is not for them.
type audience struct {
	People map[string]time.Time `json:"people"`
	Jobs   map[string]follower  `json:"jobs"`
}

type follower struct {
	Target string    `json:"target"`
	Since  time.Time `json:"since"`
	// Digest is that of the job's manifest, by which it is known after a rename.
	Digest string `json:"digest"`
}

// next returns the audience of a snapshot. Whoever is new to it counts from now.
func (a audience) next(snapshot *workspace.Snapshot, now time.Time) audience {
	next := audience{People: map[string]time.Time{}, Jobs: map[string]follower{}}
	for _, user := range slices.Concat(snapshot.Settings.Owners, snapshot.Settings.Members) {
		next.People[user] = now
		if since, known := a.People[user]; known {
			next.People[user] = since
		}
	}
	for _, job := range following(snapshot) {
		f := follower{Target: job.Spec.OnMessage, Since: now, Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(job.Inputs[job.Path])))}
		for id, was := range a.Jobs {
			renamed := was.Digest == f.Digest && snapshot.Job(id) == nil
			if was.Target == f.Target && (id == job.ID || renamed) && was.Since.Before(f.Since) {
				f.Since = was.Since
			}
		}
		next.Jobs[job.ID] = f
	}
	return next
}

// followersAt returns the jobs that followed a channel at that time, by the target with which they name it.
func (a audience) followersAt(channel slack.Channel, at time.Time) map[string][]string {
	followers := map[string][]string{}
	for id, f := range a.Jobs {
		if channel.Is(f.Target) && at.After(f.Since) {
			followers[f.Target] = append(followers[f.Target], id)
		}
	}
	return followers
}

// following returns the jobs that messages start.
func following(snapshot *workspace.Snapshot) []*workspace.Job {
	return slices.DeleteFunc(slices.Clone(snapshot.Jobs), func(job *workspace.Job) bool { return !job.Spec.Enabled || job.Spec.OnMessage == "" })
}

// audience brings the stored audience up to date, and returns it.
func (h *hearing) audience(ctx context.Context) (audience, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	was, err := storedAudience.Get(ctx, h.engine)
	if err != nil {
		return audience{}, err
	}
	now := was.next(h.engine.Snapshot(), h.engine.Now())
	if maps.Equal(now.People, was.People) && maps.Equal(now.Jobs, was.Jobs) {
		return now, nil
	}
	return now, storedAudience.Set(ctx, h.engine, now)
}

// watchFollowers keeps the audience current and checks its channels: at once, after each reload, and now and then.
func (h *hearing) watchFollowers(ctx context.Context) {
	for {
		reloaded := h.engine.Reloaded()
		_, err := h.audience(ctx)
		if err == nil {
			err = h.checkChannels(ctx)
		}
		wait := channelCheck
		if err != nil && ctx.Err() == nil {
			h.engine.Log().Debug("the channels in onMessage could not be checked", "error", err)
			wait = max(longestBackoff, fault.Of(err).RetryAfter)
		}
		select {
		case <-ctx.Done():
			return
		case <-reloaded:
		case <-time.After(wait):
		}
	}
}

// checkChannels tells each owner once of a channel that their jobs follow and the bot is not in.
func (h *hearing) checkChannels(ctx context.Context) error {
	followers := following(h.engine.Snapshot())
	var joined []slack.Channel
	problem := message.New("serving.notInChannel")
	if len(followers) > 0 {
		var err error
		if joined, err = h.client.Joined(ctx); err != nil {
			if fault.Of(err).Retryable {
				return err
			}
			problem = message.Of(err)
		}
	}
	deaf := map[told][]message.Message{}
	for _, job := range followers {
		if !slices.ContainsFunc(joined, func(channel slack.Channel) bool { return channel.Is(job.Spec.OnMessage) }) {
			about := told{Owner: job.Owner, Channel: job.Spec.OnMessage}
			deaf[about] = append(deaf[about], message.Quote(job.ID))
		}
	}
	for about, ids := range deaf {
		notice := message.New("serving.channelUnheard", "channel", about.Channel, "jobs", message.List(ids...), "problem", problem)
		if err := h.tellOnce(ctx, toldDeaf, about, notice); err != nil {
			return err
		}
	}
	return h.forget(ctx, toldDeaf, func(t told) bool { return deaf[t] == nil })
}

// told is a channel of whose trouble an owner knows.
type told struct {
	Owner   string `json:"owner"`
	Channel string `json:"channel"`
}

// tellOnce gives the notice, unless the list has it as told.
func (h *hearing) tellOnce(ctx context.Context, list jobs.Fact[[]told], about told, notice message.Message) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	all, err := list.Get(ctx, h.engine)
	if err != nil || slices.Contains(all, about) {
		return err
	}
	return list.SetAndFollowUp(ctx, h.engine, append(all, about), jobs.FollowUp{Owner: about.Owner, Notice: notice})
}

// forget takes out of a list the troubles that are over, so that they are told again if they come back.
func (h *hearing) forget(ctx context.Context, list jobs.Fact[[]told], over func(told) bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	all, err := list.Get(ctx, h.engine)
	if err != nil || !slices.ContainsFunc(all, over) {
		return err
	}
	return list.Set(ctx, h.engine, slices.DeleteFunc(all, over))
}
