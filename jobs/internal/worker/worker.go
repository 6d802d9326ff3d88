package worker

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/vigil/vigil/jobs/browser"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// overtime lets the asker's timeout come first, so that it is the one that is reported.
	overtime = time.Second
	// sweepEvery is how long a dead asker's answers may stay in the queue.
	sweepEvery = time.Minute
	// largestProduct, in base64, is within River's limit on a job's output.
	largestProduct = 23 << 20
)

// Worker carries out the orders for one name.
type Worker struct {
	Presence
	Snapshot func() *workspace.Snapshot
	Web      *web.Client
	Browser  *browser.Pool
	Log      *slog.Logger
	// Behind is called when an order is for another version of a job. It must not wait.
	Behind func()
	// Drain is how long work in hand may go on once the worker is asked to stop.
	Drain time.Duration
}

// Run works on the PostgreSQL database at url until ctx ends, and then drains, or until hurry ends.
func (w Worker) Run(ctx, hurry context.Context, url string) error {
	if url == "" {
		return fault.New(message.New("worker.needsPostgres"), message.New("worker.sameDatabase", "name", workspace.DatabaseURLVar))
	}
	pool, err := newPool(url)
	if err != nil {
		return err
	}
	defer pool.Close()
	s, err := openSession(ctx, pool, w.title(), func(string) {})
	if err != nil {
		return err
	}
	defer s.close()
	w.id = s.id

	workers := river.NewWorkers()
	river.AddWorker(workers, &handler{Worker: w, pool: pool})
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		ID:            s.id.String(),
		Workers:       workers,
		Queues:        map[string]river.QueueConfig{queueOf(w.Name): {MaxWorkers: w.Slots}},
		FetchCooldown: fetchCooldown,
		Logger:        slog.New(warningsOnly{w.Log.Handler()}),
		// River's upkeep has nothing to do: no job is retried or scheduled, and each is deleted by its asker, or swept.
		LeaderElectionDisabled: true,
		SoftStopTimeout:        w.Drain,
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	w.Log.Info("working", "name", w.Name, "slots", w.Slots)
	for going := true; going; going = pause(ctx, sweepEvery) {
		_ = sweep(ctx, pool) // River reports a database that is out of reach.
	}
	select {
	case <-client.Stopped():
		return nil
	case <-hurry.Done():
		return client.StopAndCancel(context.WithoutCancel(ctx))
	}
}

// warningsOnly keeps River's routine lines out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// handler is what River calls with each order that it has claimed.
type handler struct {
	river.WorkerDefaults[order]
	Worker
	pool *pgxpool.Pool
}

// Timeout is what is left of the order's.
func (*handler) Timeout(job *river.Job[order]) time.Duration {
	return max(job.Args.Timeout-job.AttemptedAt.Sub(job.CreatedAt), 0) + overtime
}

// Work answers an order. A failure of the work is part of the answer, and no error to River.
func (h *handler) Work(ctx context.Context, job *river.Job[order]) error {
	a := answer{Outcome: declined}
	if h.isWanted(ctx, job) {
		a = h.carryOut(ctx, job.Args)
	}
	a.Worker = h.id
	h.Log.Debug("order", "job", job.Args.Job, "action", job.Args.Action, "source", job.Args.Source, "outcome", a.Outcome)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), transferTimeout)
	defer cancel()
	err := h.reply(ctx, job, a)
	if err != nil && pause(ctx, time.Second) { // The connection may have broken while it was idle.
		err = h.reply(ctx, job, a)
	}
	if err != nil {
		h.Log.Warn("an answer was lost", "job", job.Args.Job, "error", err)
	}
	return nil
}

// isWanted reports whether the order still stands, is in time, and has an asker that is alive. In doubt it does not.
func (h *handler) isWanted(ctx context.Context, job *river.Job[order]) bool {
	var wanted bool
	err := h.pool.QueryRow(ctx, `
		SELECT NOT metadata ? 'cancel_attempted_at' AND now() < created_at + $2::interval AND NOT `+isGone(`$3`)+`
		FROM river_job WHERE id = $1`, job.ID, job.Args.Timeout, int32(job.Args.Asker)).Scan(&wanted)
	return err == nil && wanted
}

// reply stores the answer at once, and tells the asker. River would store it with its next batch, and tell nobody.
func (h *handler) reply(ctx context.Context, job *river.Job[order], a answer) error {
	_, err := river.ClientFromContext[pgx.Tx](ctx).JobUpdate(ctx, job.ID, &river.JobUpdateParams{Output: a})
	if errors.Is(err, river.ErrNotFound) { // The order was withdrawn.
		return nil
	}
	if err != nil {
		return err
	}
	// An asker that has died will not delete its order.
	_, err = h.pool.Exec(ctx, `
		WITH unwanted AS (DELETE FROM river_job WHERE id = $1 AND `+isGone(`$2`)+`) SELECT pg_notify($3, $4)`,
		job.ID, int32(job.Args.Asker), job.Args.Asker.channel(), strconv.FormatInt(job.Args.Ticket, 10))
	return err
}

// carryOut does what this worker's own copy of the job says, if that is the asker's too.
func (h *handler) carryOut(ctx context.Context, o order) answer {
	snapshot := h.Snapshot()
	job := snapshot.Job(o.Job)
	if job == nil || job.Spec.RunsOn != h.Name || fingerprint(job) != o.Fingerprint {
		h.Behind()
		return answer{Outcome: differs}
	}
	var product []byte
	var err error
	at := slices.IndexFunc(job.Sources, func(s *source.Source) bool { return s.Name == o.Source && s.Portable() })
	hasCommand := job.Spec.Payload.Kind == manifest.Command
	switch {
	case o.Action == readSource && at >= 0:
		look := h.read(ctx, snapshot, job.Sources[at], o)
		if look.Failure != nil && ctx.Err() != nil {
			return answer{Outcome: lost}
		}
		product = pack(look)
	case o.Action != readSource && hasCommand:
		product, err = runOrCheck(ctx, snapshot, job, o.Action)
	default:
		return answer{Outcome: differs}
	}
	if err != nil && ctx.Err() != nil {
		return answer{Outcome: lost}
	}
	if len(product) > largestProduct {
		product, err = nil, fault.New(message.New("worker.tooLarge", "limit", largestProduct>>20), message.New("worker.tooLargeCure"))
	}
	a := answer{Outcome: done, Product: product}
	if err != nil {
		a.Failure = pack(snapshot.Env.RedactError(h.withOwnHint(err)))
	}
	return a
}

func (h *handler) read(ctx context.Context, snapshot *workspace.Snapshot, s *source.Source, o order) source.Look {
	zone := o.zoneOf()
	if !o.Day.IsZero() {
		s, _ = s.OnDay(o.Day.In(zone))
	}
	look := s.Read(ctx, source.World{Dir: snapshot.Dir, Now: o.Now.In(zone), Language: snapshot.Language(), Env: snapshot.Env, Web: h.Web, Browser: h.Browser}, source.DecodeState(o.State))
	if look.Lacks != "" {
		look = look.Failing(h.withOwnHint(look.Failure))
	}
	return look
}

func runOrCheck(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, a action) ([]byte, error) {
	command, err := job.Command().Resolve(snapshot.Dir, snapshot.Env)
	if err != nil {
		return nil, err
	}
	if a == checkCommand {
		return nil, command.Check()
	}
	output, err := proc.Run(ctx, command)
	return []byte(snapshot.Env.Redact(output.Stdout)), err
}

// withOwnHint says that a secret which is missing must be set on this machine.
func (h *handler) withOwnHint(err error) error {
	if missing, found := errors.AsType[secret.Missing](err); found {
		return fault.Of(err).Saying(missing.Message(), message.New("worker.missingCure", "variable", missing.Name, "name", h.Name))
	}
	return err
}
