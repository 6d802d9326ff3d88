package run

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// track evaluates the job's [track] table. Where a source has failed and the run goes
// on without it, a number that is missing is left out. Otherwise that ends the run.
func (r *Run) track(ctx context.Context, seen Observation) (map[string]float64, ending) {
	if len(r.Job.Tracks) == 0 {
		return nil, ending{}
	}
	numbers, env := map[string]float64{}, r.env(seen)
	for _, track := range r.Job.Tracks {
		number, err := evalNumber(ctx, track.Expr, env)
		switch {
		case err == nil:
			numbers[track.Name] = number
		case seen.failed(), r.Record.Event == "" && track.Expr.Uses("event"):
		default:
			return nil, r.badExpression(ctx, "track."+track.Name, err)
		}
	}
	return numbers, ending{}
}

// evalNumber takes a numeral for its number, a duration for its seconds, and true and false for 1 and 0.
func evalNumber(ctx context.Context, e *cond.Expr, env any) (float64, error) {
	value, err := evalKey(ctx, e, env)
	if err != nil {
		return 0, err
	}
	switch v := value.(type) {
	case time.Duration:
		return v.Seconds(), nil
	case bool:
		return map[bool]float64{true: 1}[v], nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, message.Error("run.notANumber", "expression", e, "value", agent.Clip(cond.Format(value), 50))
	}
	return number, nil
}

func (r *Run) loadSeries(db *store.Reader) map[string][]store.Point {
	if len(r.Job.Tracks) == 0 {
		return nil
	}
	series := map[string][]store.Point{}
	for _, track := range r.Job.Tracks {
		if r.Job.Uses("series." + track.Name) {
			series[track.Name] = Points(db, r.Snapshot, r.Job, track.Name, r.Vars.Now)
		}
	}
	return series
}

// Points returns a job's tracked number within retention, oldest first, with times in the job's zone.
func Points(db *store.Reader, snapshot *workspace.Snapshot, job *workspace.Job, name string, now time.Time) []store.Point {
	points := db.Points(job.ID, name, now.Add(-snapshot.Settings.Retention.Std()))
	for i := range points {
		points[i].Time = points[i].Time.In(job.Zone)
	}
	return points
}

func (r *Run) seriesVariable() any {
	members := make([]any, len(r.Job.Tracks))
	for i, track := range r.Job.Tracks {
		members[i] = r.past.series[track.Name]
	}
	return scope.Fill(r.Job.Series, members...)
}

// Chart draws points, or an even choice of them from the first to the last. With none it is nil.
func Chart(name string, points []store.Point) *post.Chart {
	const maxDrawn = 20
	if len(points) == 0 {
		return nil
	}
	drawn := min(len(points), maxDrawn)
	layout := "01-02 15:04"
	if points[len(points)-1].Time.Sub(points[0].Time) < time.Duration(drawn)*time.Minute {
		layout = time.TimeOnly
	}
	chart := &post.Chart{Title: name}
	for i := range drawn {
		point := points[i*(len(points)-1)/max(drawn-1, 1)]
		chart.Points = append(chart.Points, post.Point{Label: point.Time.Format(layout), Value: point.Value})
	}
	return chart
}
