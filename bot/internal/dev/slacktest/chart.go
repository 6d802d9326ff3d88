package slacktest

import (
	"slices"
	"unicode/utf8"
)

// chart is the chart in a data_visualization block.
type chart struct {
	Type   string `json:"type"`
	Series []struct {
		Name string  `json:"name"`
		Data []Point `json:"data"`
	} `json:"series"`
	Axis struct {
		Categories []string `json:"categories"`
	} `json:"axis_config"`
}

// Point is a point of a chart.
type Point struct {
	Label string  `json:"label"`
	Value float64 `json:"value"`
}

func hasLength(text string, most int) bool {
	return text != "" && utf8.RuneCountInString(text) <= most
}

func (c *chart) valid() bool {
	if c == nil || len(c.Series) == 0 {
		return false
	}
	labels := c.Axis.Categories
	distinct := slices.Compact(slices.Sorted(slices.Values(labels)))
	if len(labels) == 0 || len(labels) > maxPoints || len(distinct) < len(labels) {
		return false
	}
	for _, series := range c.Series {
		labelled := slices.EqualFunc(series.Data, labels, func(p Point, label string) bool {
			return p.Label == label && hasLength(label, maxChartLabel)
		})
		if !labelled || !hasLength(series.Name, maxChartLabel) {
			return false
		}
	}
	return true
}
