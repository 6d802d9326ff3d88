package run

import (
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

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

// ChartOf draws what delivery.chart names, with this run's number, or is nil.
func ChartOf(r *Run, result Result) *post.Chart {
	name := r.Job.Spec.Delivery.Chart
	points := r.Past.Series[name]
	if number, tracked := result.Tracked[name]; tracked {
		points = append(slices.Clip(points), store.Point{Time: r.Now, Value: number})
	}
	return Chart(name, points)
}
