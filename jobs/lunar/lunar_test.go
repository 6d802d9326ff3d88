package lunar

import (
	"fmt"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
)

func TestMonthOf(t *testing.T) {
	var c Calendar
	for text, want := range map[string]string{
		"2025-01-28": "2024-12-29 of 29",
		"2025-01-29": "2025-1-1 of 30",
		"2025-07-24": "2025-6-30 of 30",
		"2025-07-25": "2025-6L-1 of 29",
		"2026-02-17": "2026-1-1 of 30",
		"2033-12-22": "2033-11L-1 of 29",
		"1599-06-01": "",
		"3000-06-01": "",
	} {
		date, err := time.Parse(time.DateOnly, text)
		assert.NoError(t, err)
		var got string
		if m, ok := c.MonthOf(date); ok {
			got = fmt.Sprintf("%d-%d%s-%d of %d", m.Year, m.Number, map[bool]string{true: "L"}[m.Leap], m.Day(date), m.Days)
		}
		assert.Equal(t, text, got, want)
	}
}

func TestEachMonthFollowsTheOneBefore(t *testing.T) {
	assert.Long(t)
	var c Calendar
	next, number := c.Year(FirstYear)[0].Start, 12
	for year := FirstYear; year <= LastYear; year++ {
		for _, m := range c.Year(year) {
			if !m.Leap {
				number = number%12 + 1
			}
			if !m.Start.Equal(next) || m.Number != number || m.Days != 29 && m.Days != 30 {
				t.Fatalf("got %+v, want month %d from %s", m, number, next)
			}
			next = m.Date(m.Days + 1)
		}
	}
}

func BenchmarkYear(b *testing.B) {
	for year := 0; b.Loop(); year++ {
		new(Calendar).Year(2000 + year%100)
	}
}
