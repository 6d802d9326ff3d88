package app

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/vigil/vigil/jobs/workspace"
)

func (p *process) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), measures{p})
	serve := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !mayScrape(r, p.engine.Snapshot()) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the value of the variable that http.metricsTokenEnv names in the settings, which must be set, as Authorization: Bearer …", http.StatusUnauthorized)
			return
		}
		serve.ServeHTTP(w, r)
	})
}

// mayScrape guards the metrics, which name every job. A webhook means that there is a way in from
// outside, and a plain tunnel's requests cannot be told from this machine's own.
func mayScrape(r *http.Request, snapshot *workspace.Snapshot) bool {
	token := snapshot.Env.Get(snapshot.Settings.HTTP.MetricsTokenEnv)
	if (verifier{proof: bearerToken}).accepts(r, nil, token) {
		return true
	}
	hasWebhook := slices.ContainsFunc(snapshot.Jobs, func(job *workspace.Job) bool { return job.Spec.Enabled && job.Spec.Webhook != nil })
	return !hasWebhook && isLoopback(r.RemoteAddr) && isLoopback(r.Host) && !isForwarded(r.Header)
}

// isLoopback reports whether a host, with or without a port, is this machine's own.
func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// isForwarded reports whether a proxy has added a header of its own, such as X-Forwarded-For, X-Real-IP or CF-Connecting-IP.
func isForwarded(header http.Header) bool {
	for name := range header {
		name = strings.ToLower(name)
		if name == "via" || strings.Contains(name, "forwarded") || strings.HasSuffix(name, "-ip") {
			return true
		}
	}
	return false
}

// measures reads the metrics from the database at each scrape, so that they outlive the process.
type measures struct{ *process }

// Describe names none, since the jobs are not known in advance.
func (measures) Describe(chan<- *prometheus.Desc) {}

func (m measures) Collect(out chan<- prometheus.Metric) {
	give := func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
		desc := prometheus.NewDesc("vigil_"+name, help, nil, labels)
		metric, err := prometheus.NewConstMetric(desc, kind, value)
		if err != nil {
			metric = prometheus.NewInvalidMetric(desc, err)
		}
		out <- metric
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	oneIf := map[bool]float64{true: 1}
	snapshot := m.engine.Snapshot()
	give(gauge, "leading", "Whether this process runs the jobs.", oneIf[m.engine.Serving()], nil)
	give(gauge, "slack_connected", "Whether the socket is open.", oneIf[m.slack.current().State().Connected], nil)
	give(gauge, "jobs", "Jobs loaded.", float64(len(snapshot.Jobs)), nil)
	give(gauge, "load_errors", "Errors in the workspace's files.", float64(len(snapshot.Problems)), nil)

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	outbox, outboxErr := m.engine.Outbox(ctx)
	statuses, statusesErr := m.engine.JobStatuses(ctx)
	spending, spendingErr := m.engine.Spending(ctx, time.Time{})
	readable := errors.Join(outboxErr, statusesErr, spendingErr) == nil
	give(gauge, "database_up", "Whether the database could be read.", oneIf[readable], nil)
	if !readable {
		return
	}
	give(gauge, "outbox_waiting", "Posts not yet delivered.", float64(outbox.Waiting), nil)
	give(gauge, "outbox_held", "Posts held for quiet hours.", float64(outbox.Held), nil)
	for _, job := range snapshot.Jobs {
		give(gauge, "job_failures", "A job's failed runs in a row.", float64(statuses[job.ID].State.Progress.Failures), prometheus.Labels{"id": job.ID})
		if job.Spec.Alert != nil {
			give(gauge, "alerts_open", "A job's open alerts.", float64(statuses[job.ID].OpenAlerts), prometheus.Labels{"id": job.ID})
		}
		for _, run := range statuses[job.ID].Runs {
			give(gauge, "job_last_run_timestamp_seconds", "When a job's latest run was due, by its outcome.",
				float64(run.ScheduledAt.Unix()), prometheus.Labels{"id": job.ID, "outcome": string(run.Outcome)})
		}
	}
	for _, t := range spending.Tallies {
		labels := prometheus.Labels{"id": t.Job, "kind": string(t.Kind)}
		give(counter, "model_runs_total", "Finished runs of jobs that may call a model.", float64(t.Runs), labels)
		give(counter, "model_calls_total", "Calls to a model.", float64(t.Calls), labels)
		give(counter, "model_calls_saved_total", "Runs that needed no model.", float64(t.Saved), labels)
		give(counter, "input_tokens_total", "Input tokens, cached ones included.", float64(t.InputTokens), labels)
		give(counter, "cached_tokens_total", "Cached input tokens.", float64(t.CachedTokens), labels)
		give(counter, "output_tokens_total", "Output tokens.", float64(t.OutputTokens), labels)
		give(counter, "cost_usd_total", "The cost of the tokens whose price is known.", t.KnownUSD(), labels)
	}
}
