package jobtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// This file says how what happened differs from what a case expects.

func (want runExpectation) differences(r run.Result, prompt string, tracked map[string]float64) (found []string) {
	got := r.AsDelivered()
	expected := record.Verdict{Outcome: cmp.Or(want.Outcome, got.Outcome), Reason: want.Reason}
	switch {
	case errors.Is(r.Err, errNotGiven) && want.Outcome == "":
		return []string{r.Err.Error()}
	case errors.Is(r.Err, errNotGiven):
		return []string{fmt.Sprintf("expected %s, but %v", expected.Label(), r.Err)}
	case got.Outcome == record.Failed && want.Outcome == "" && want.Reason == "":
		// A job that fails at every look sends no post either, and must not pass for a quiet one.
		return []string{fmt.Sprintf(`the run is %s: %s; if it is meant to fail, add expect.outcome = "failed"`, got.Label(), got.Detail)}
	case got.Outcome != expected.Outcome || want.Reason != "" && got.Reason != want.Reason:
		found = append(found, fmt.Sprintf("expected %s, got %s: %s", expected.Label(), got.Label(), got.Detail))
	}
	found = append(found, want.textExpectation.differences(r.Product.Text)...)
	for _, part := range want.PromptContains {
		if !strings.Contains(prompt, part) {
			found = append(found, fmt.Sprintf("the prompt lacks %q; it is:\n%s", part, prompt))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(want.Track)) {
		const tolerance = 1e-9 // Otherwise 0.1 + 0.2 would not be 0.3.
		number, stored := tracked[name]
		if !stored {
			found = append(found, fmt.Sprintf("expected track.%s to be %v, but this look stored none", name, want.Track[name]))
		} else if math.Abs(number-want.Track[name]) > tolerance*math.Abs(number) {
			found = append(found, fmt.Sprintf("expected track.%s to be %v, got %v", name, want.Track[name], number))
		}
	}
	return found
}

func (want textExpectation) differences(text string) (found []string) {
	if want.Text != nil {
		diff := udiff.Unified("expected", "got", strings.TrimSpace(*want.Text)+"\n", strings.TrimSpace(text)+"\n")
		if diff != "" {
			found = append(found, "the text differs:\n"+strings.TrimSpace(diff))
		}
	}
	for _, part := range want.Contains {
		if !strings.Contains(text, part) {
			found = append(found, fmt.Sprintf("the text lacks %q; it is:\n%s", part, text))
		}
	}
	return found
}

// differences holds the alerts as they are now, and these messages, against what is expected. It never returns nil.
func (w *world) differences(ctx context.Context, want expectation, messages []sent) ([]string, error) {
	found := []string{}
	if want.Sent != nil {
		found = append(found, w.sentDifferences(want.Sent, messages)...)
	}
	if want.Alerts == nil {
		return found, nil
	}
	var alerts []alertSpec
	err := w.db.Read(ctx, func(r *store.Reader) { alerts = alertsOf(r, w.job) })
	if expected, got := listAlerts(want.Alerts), listAlerts(alerts); expected != got {
		found = append(found, fmt.Sprintf("expected the alerts %s, got %s", expected, got))
	}
	return found, err
}

func alertsOf(r *store.Reader, job *workspace.Job) (alerts []alertSpec) {
	for _, a := range r.AlertsOf(job.ID) {
		alerts = append(alerts, alertSpec{Key: a.Key, State: a.State})
	}
	return alerts
}

// listAlerts writes equal sets of alerts alike, whatever their order.
func listAlerts(alerts []alertSpec) string {
	var entries []string
	for _, a := range alerts {
		if a.Key == "" {
			entries = append(entries, string(a.State))
		} else {
			entries = append(entries, fmt.Sprintf("%q %s", a.Key, a.State))
		}
	}
	slices.Sort(entries)
	return "[" + strings.Join(entries, ", ") + "]"
}

// sentDifferences tells of the first message that differs, and shows it among its neighbours.
func (w *world) sentDifferences(want []sentSpec, got []sent) []string {
	for i := range max(len(want), len(got)) {
		var found []string
		switch {
		case i == len(want):
			found = []string{"expected no more, got " + got[i].title()}
		case i == len(got):
			found = []string{"expected " + w.supposed(want[i], sent{}).title() + ", got no more"}
		case w.supposed(want[i], got[i]).title() != got[i].title():
			found = []string{"expected " + w.supposed(want[i], sent{}).title() + ", got " + got[i].title()}
		default:
			found = want[i].differences(got[i].text)
		}
		if len(found) > 0 {
			found[0] = fmt.Sprintf("message %d: %s", i+1, found[0])
			return append(found, listSent(got, i))
		}
	}
	return nil
}

// supposed returns a message with the kind, time, place and mentions that are expected, where any are.
func (w *world) supposed(want sentSpec, s sent) sent {
	s.kind = want.Kind
	s.to = cmp.Or(want.To, s.to)
	if want.At != nil {
		s.at = want.At.In(w.job.Zone)
	}
	if want.Mention != nil {
		s.mention = want.Mention
	}
	return s
}

func (s sent) title() string {
	title := string(s.kind)
	if !s.at.IsZero() {
		title += " at " + stamp(s.at)
	}
	if s.to != "" {
		title += " to " + s.to
	}
	if len(s.mention) > 0 {
		title += " with " + strings.Join(s.mention, " ")
	}
	return title
}

func listSent(messages []sent, around int) string {
	const neighbours, tokensEach = 5, 30
	if len(messages) == 0 {
		return "nothing was sent"
	}
	lines := []string{fmt.Sprintf("%d sent:", len(messages))}
	for i := max(around-neighbours, 0); i < min(around+neighbours+1, len(messages)); i++ {
		lines = append(lines, fmt.Sprintf("%d. %s: %q", i+1, messages[i].title(), agent.Clip(messages[i].text, tokensEach)))
	}
	return strings.Join(lines, "\n")
}
