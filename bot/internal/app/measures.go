package app

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// scrape is how things stand at one request for the metrics.
type scrape struct {
	snapshot           *workspace.Snapshot
	leading, connected bool
	// readable says that the database gave the rest.
	readable bool
	outbox   store.Outbox
	statuses map[string]jobs.JobStatus
	tallies  []record.Tally
}

// sample is one value of a metric, with the values of its labels.
type sample struct {
	value  float64
	labels []string
}

// metric is one name in /metrics. docs/metrics.md is made from these.
type metric struct {
	name, help string
	kind       prometheus.ValueType
	labels     []string
	// stored says that it is left out while the database cannot be read.
	stored  bool
	samples func(scrape) []sample
}

func allMetrics() []metric {
	return []metric{
		flagGauge("vigil_leading", "Whether this process runs the jobs.", func(s scrape) bool { return s.leading }),
		flagGauge("vigil_slack_connected", "Whether the socket is open.", func(s scrape) bool { return s.connected }),
		flagGauge("vigil_database_up", "Whether the database could be read.", func(s scrape) bool { return s.readable }),
		gauge("vigil_jobs", "Jobs loaded.", func(s scrape) int { return len(s.snapshot.Jobs) }),
		gauge("vigil_load_errors", "Errors in the workspace's files.", func(s scrape) int { return len(s.snapshot.Problems) }),
		outboxGauge("vigil_outbox_waiting", "Posts not yet delivered.", func(o store.Outbox) int { return o.Waiting }),
		outboxGauge("vigil_outbox_held", "Posts held by quiet hours, a quiet or a mute.", func(o store.Outbox) int { return o.Held }),
		jobGauge("vigil_job_failures", "A job's failed runs in a row.", nil, failuresOf),
		jobGauge("vigil_alerts_open", "A job's open alerts, if it has [alert].", nil, openAlertsOf),
		jobGauge("vigil_job_last_run_timestamp_seconds", "When a job's latest run was due, by its outcome.", []string{"outcome"}, lastRunOf),
		counter("vigil_model_runs_total", "Finished runs of jobs that may call a model.", func(t record.Tally) int { return t.Runs }),
		counter("vigil_model_calls_total", "Calls to a model.", func(t record.Tally) int { return t.Calls }),
		counter("vigil_model_calls_saved_total", "Runs that needed no model.", func(t record.Tally) int { return t.Saved }),
		counter("vigil_input_tokens_total", "Input tokens, cached ones included.", func(t record.Tally) int { return t.InputTokens }),
		counter("vigil_cached_tokens_total", "Cached input tokens.", func(t record.Tally) int { return t.CachedTokens }),
		counter("vigil_output_tokens_total", "Output tokens.", func(t record.Tally) int { return t.OutputTokens }),
		counter("vigil_cost_usd_total", "The cost of the tokens whose price is known.", record.Tally.KnownUSD),
	}
}

func failuresOf(_ *workspace.Job, status jobs.JobStatus) (sample, bool) {
	return sample{value: float64(status.State.Progress.Failures)}, true
}

func openAlertsOf(job *workspace.Job, status jobs.JobStatus) (sample, bool) {
	return sample{value: float64(status.OpenAlerts)}, job.Spec.Alert != nil
}

func lastRunOf(_ *workspace.Job, status jobs.JobStatus) (sample, bool) {
	if len(status.Runs) == 0 {
		return sample{}, false
	}
	run := status.Runs[0]
	return sample{value: float64(run.ScheduledAt.Unix()), labels: []string{string(run.Outcome)}}, true
}

func gauge(name, help string, of func(scrape) int) metric {
	return metric{name: name, help: help, kind: prometheus.GaugeValue, samples: func(s scrape) []sample { return []sample{{value: float64(of(s))}} }}
}

// flagGauge is 1 or 0.
func flagGauge(name, help string, holds func(scrape) bool) metric {
	return gauge(name, help, func(s scrape) int { return map[bool]int{true: 1}[holds(s)] })
}

func outboxGauge(name, help string, of func(store.Outbox) int) metric {
	m := gauge(name, help, func(s scrape) int { return of(s.outbox) })
	m.stored = true
	return m
}

// jobGauge has the label id before any others, and a sample for each job for which of gives one.
func jobGauge(name, help string, labels []string, of func(*workspace.Job, jobs.JobStatus) (sample, bool)) metric {
	samples := func(s scrape) (all []sample) {
		for _, job := range s.snapshot.Jobs {
			if one, ok := of(job, s.statuses[job.ID]); ok {
				all = append(all, sample{value: one.value, labels: append([]string{job.ID}, one.labels...)})
			}
		}
		return all
	}
	return metric{name: name, help: help, kind: prometheus.GaugeValue, labels: append([]string{"id"}, labels...), stored: true, samples: samples}
}

// counter has a sample for each job and kind of work.
func counter[N int | float64](name, help string, of func(record.Tally) N) metric {
	samples := func(s scrape) (all []sample) {
		for _, t := range s.tallies {
			all = append(all, sample{value: float64(of(t)), labels: []string{t.Job, string(t.Kind)}})
		}
		return all
	}
	return metric{name: name, help: help, kind: prometheus.CounterValue, labels: []string{"id", "kind"}, stored: true, samples: samples}
}

// measures reads the metrics from the database at each scrape, so that they outlive the process.
type measures struct{ *process }

func (m metric) desc() *prometheus.Desc { return prometheus.NewDesc(m.name, m.help, m.labels, nil) }

func (measures) Describe(out chan<- *prometheus.Desc) {
	for _, m := range allMetrics() {
		out <- m.desc()
	}
}

func (m measures) Collect(out chan<- prometheus.Metric) {
	now := m.scrape()
	for _, each := range allMetrics() {
		if each.stored && !now.readable {
			continue
		}
		desc := each.desc()
		for _, s := range each.samples(now) {
			value, err := prometheus.NewConstMetric(desc, each.kind, s.value, s.labels...)
			if err != nil {
				value = prometheus.NewInvalidMetric(desc, err)
			}
			out <- value
		}
	}
}

func (m measures) scrape() scrape {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	outbox, outboxErr := m.engine.Reports().Outbox(ctx)
	statuses, statusesErr := m.engine.Reports().JobStatuses(ctx)
	spending, spendingErr := m.engine.Reports().Spending(ctx, time.Time{})
	return scrape{
		snapshot: m.engine.Snapshot(), leading: m.engine.Serving(), connected: m.slack.current().State().Connected,
		readable: errors.Join(outboxErr, statusesErr, spendingErr) == nil, outbox: outbox, statuses: statuses, tallies: spending.Tallies,
	}
}
