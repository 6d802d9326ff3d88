package app

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (p *process) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), measures{p})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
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
