package view

import (
	"math"
	"slices"

	"github.com/vigil/vigil/jobs/post"
)

// Sample returns at most n of the points that can be drawn; n is at least 3. The first and
// the last stay. From each stretch between them it takes the point furthest from the
// one taken before, so that a spike is not lost.
func (c Chart) Sample(n int) []post.Point {
	points := slices.DeleteFunc(slices.Clone(c.Points), func(p post.Point) bool {
		return math.IsNaN(p.Value) || math.IsInf(p.Value, 0)
	})
	if len(points) <= n {
		return points
	}
	inner := points[1 : len(points)-1]
	stretches := n - 2
	sample := []post.Point{points[0]}
	for i := range stretches {
		previous := sample[len(sample)-1].Value
		stretch := inner[i*len(inner)/stretches : (i+1)*len(inner)/stretches]
		furthest := stretch[0]
		for _, p := range stretch {
			if math.Abs(p.Value-previous) > math.Abs(furthest.Value-previous) {
				furthest = p
			}
		}
		sample = append(sample, furthest)
	}
	return append(sample, points[len(points)-1])
}
