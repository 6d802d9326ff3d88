package source_test

import "testing"

func TestCalendarOnAnotherDay(t *testing.T) {
	w := watch(t, `kind = "calendar"; path = "a.ics"; within = "2h"`)
	w.write("a.ics", ics("0105T1000", "0112T0000", "0112T2300", "0113T0000"))
	usual := w.Source
	w.Source, _ = usual.OnDay(w.world.Now.AddDate(0, 0, 7))
	w.look().has("map(s.items, .title)", "0112T0000, 0112T2300")
	w.Source = usual
	w.look().has("map(s.items, .title)", "0105T1000")

	_, moved := watch(t, `kind = "file"; path = "a.ics"`).OnDay(w.world.Now)
	equal(t, "a file has days", moved, false)
}
