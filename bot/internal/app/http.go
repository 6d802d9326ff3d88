package app

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

const (
	// socketTimeout is how long the socket may be down, as it is at each refresh, and count as healthy.
	socketTimeout = 10 * time.Second
	listenAgain   = 5 * time.Second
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
			stop, err = p.listen(ctx, address)
			if err == nil {
				serving = address
				told = ""
			} else {
				serving = ""
				again = time.After(listenAgain)
				if told != address {
					told = address
					p.reportNoListener(ctx, err)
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

func (p *process) reportNoListener(ctx context.Context, err error) {
	p.engine.Log().Error("http.listen cannot be used", "error", err)
	if p.engine.Serving() {
		p.engine.Notify(ctx, message.New("serving.httpDown", "problem", err))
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
	routes.HandleFunc("POST /hooks/{job...}", (&hooks{process: p, toldAt: map[message.Message]time.Time{}}).hook)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: time.Minute}
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(listener) // It returns when it is stopped.
	}()
	p.engine.Log().Info("listening", "address", listener.Addr().String())
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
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
	if err == nil && p.Console == nil {
		state := p.slack.current().State()
		// Restarting this process would not close another's socket, so that is no ill health.
		refused := state.Connected && !state.Trouble.IsZero() && state.Trouble.ID() != "slack.otherConnections"
		down := !state.Connected && time.Since(state.Since) > socketTimeout
		if refused || down {
			err = errors.New("no working connection to Slack: " + state.Problem)
		}
	}
	if err != nil {
		http.Error(w, p.engine.Snapshot().Env.Redact(err.Error()), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
