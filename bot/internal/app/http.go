package app

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs"
)

const (
	maxHookBody = 1 << 20
	// socketPatience is how long the socket may be down, as it is at each refresh, and count as healthy.
	socketPatience = 10 * time.Second
	listenAgain    = 5 * time.Second
)

// serveHTTP listens wherever [http] in the settings says, until ctx ends. An address that cannot be had stops no job.
func (p *process) serveHTTP(ctx context.Context) error {
	var serving, told string
	stop := func() {}
	defer func() { stop() }()
	for {
		reloaded := p.engine.Reloaded()
		var again <-chan time.Time
		if address := p.engine.Snapshot().Settings.HTTP.Listen; address != serving {
			stop()
			var err error
			if stop, err = p.listen(ctx, address); err == nil {
				serving, told = address, ""
			} else if serving, again = "", time.After(listenAgain); told != address {
				p.engine.Log().Error("http.listen cannot be used", "error", err)
				if told = address; p.engine.Serving() {
					p.engine.Tell(ctx, fmt.Sprintf("Webhooks, /healthz and /metrics are down (%v): free that port, or change listen under [http] in the settings.", err))
				}
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-reloaded:
		case <-again:
		}
	}
}

func (p *process) listen(ctx context.Context, address string) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return func() {}, err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", p.healthz)
	routes.Handle("GET /metrics", p.metrics())
	routes.HandleFunc("POST /hooks/{job}", p.hook)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: time.Minute}
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(listener) // it returns when stopped
	}()
	p.engine.Log().Info("listening", "address", listener.Addr().String())
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = server.Shutdown(ctx), server.Close()
		<-served
	}, nil
}

func (p *process) healthz(w http.ResponseWriter, _ *http.Request) {
	server := p.server.Load()
	if server == nil {
		_, _ = io.WriteString(w, "standing by\n")
		return
	}
	err := server.Health()
	if state := p.slack.current().State(); err == nil && p.Console == nil {
		if state.Problem != "" && state.Connected || !state.Connected && time.Since(state.Since) > socketPatience {
			err = errors.New("no working connection to Slack: " + state.Problem)
		}
	}
	if err != nil {
		http.Error(w, p.engine.Snapshot().Env.Hide(err.Error()), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// hook acknowledges an event only once it is stored.
func (p *process) hook(w http.ResponseWriter, r *http.Request) {
	snapshot := p.engine.Snapshot()
	job := snapshot.Job(r.PathValue("job"))
	if job == nil || job.Spec.Webhook == nil || !job.Spec.Enabled {
		http.Error(w, "no enabled job of that name has a [webhook]", http.StatusNotFound)
		return
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token := snapshot.Env.Get(job.Spec.Webhook.TokenEnv)
	want, got := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(given))
	if token == "" || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(want[:], got[:]) != 1 {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send the value of the job's webhook.tokenEnv, which must be set, as Authorization: Bearer …", http.StatusUnauthorized)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxHookBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the body is over the limit of 1 MiB", http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "the body did not arrive whole", http.StatusBadRequest)
		return
	}
	switch id, err := p.engine.Hook(r.Context(), job, string(body)); {
	case errors.Is(err, jobs.ErrBacklog):
		w.Header().Set("Retry-After", "60")
		http.Error(w, err.Error(), http.StatusTooManyRequests)
	case err != nil:
		p.engine.Log().Error("a webhook's event was not stored", "job", job.ID, "error", err)
		http.Error(w, "the event was not stored: send it again", http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusAccepted)
		_, _ = fmt.Fprintf(w, `{"id":%d}`+"\n", id)
	}
}
