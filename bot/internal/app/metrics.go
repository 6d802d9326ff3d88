package app

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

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
