package reuse_test

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/internal/reuse"
)

func hour(h int) time.Time {
	return time.Date(2027, 1, 5, h, 0, 0, 0, time.FixedZone("Taipei", 8*3600))
}

// silenceOn is a silence from 9:00 to 13:00 that rests on one page.
func silenceOn(page string) reuse.Silence {
	return reuse.Silence{Prompt: "task", Calls: []reuse.Call{{Tool: "fetch", Arguments: "{}", Result: page}}, Since: hour(9), Until: hour(13)}
}

func TestWhenASilenceEnds(t *testing.T) {
	for name, c := range map[string]struct{ now, said, want time.Time }{
		"after its longest":       {now: hour(9), want: hour(13)},
		"at local midnight":       {now: hour(22), want: hour(24)},
		"when the model said":     {now: hour(9), said: hour(10), want: hour(10)},
		"no later for its saying": {now: hour(9), said: hour(18), want: hour(13)},
	} {
		if got := reuse.Ends(c.now, 4*time.Hour, c.said); !got.Equal(c.want) {
			t.Errorf("%s: it ends at %s, want %s", name, got, c.want)
		}
	}
}

func TestWhenASilenceStands(t *testing.T) {
	for name, c := range map[string]struct {
		prompt, page string
		now          time.Time
		want         bool
	}{
		"nothing has changed":    {"task", "A", hour(12), true},
		"another prompt":         {"edited", "A", hour(12), false},
		"another result":         {"task", "B", hour(12), false},
		"the call was not made":  {"task", "", hour(12), false},
		"its time is over":       {"task", "A", hour(13), false},
		"the clock was set back": {"task", "A", hour(8), false},
	} {
		m := &reuse.Memory{Silence: silenceOn("A")}
		assert.Equal(t, name, m.Standing(c.prompt, c.now, func(reuse.Call) string { return c.page }) != nil, c.want)
	}
}

func TestAChangeIsJudgedOnceFromTheSameResultsToTheSame(t *testing.T) {
	for pages, want := range map[string]string{"AAA": "A..", "ABABAB": "ABA...", "ABCB": "ABCB", "ABCABC": "ABCA.."} {
		var m *reuse.Memory
		var judged string
		for page := range strings.SplitSeq(pages, "") {
			reads := 0
			if standing := m.Standing("task", hour(10), func(reuse.Call) string { reads++; return page }); standing != nil {
				m, judged = standing, judged+"."
			} else {
				m, judged = m.After(silenceOn(page)), judged+page
			}
			if reads > 1 {
				t.Errorf("%s: one look read the page %d times", pages, reads)
			}
		}
		assert.Equal(t, "what is judged of "+pages, judged, want)
	}
}

func TestATurnThatIsTooLargeIsNotKept(t *testing.T) {
	for name, calls := range map[string][]reuse.Call{"many calls": make([]reuse.Call, 65), "long arguments": {{Arguments: strings.Repeat("x", 33<<10)}}} {
		m := &reuse.Memory{Silence: silenceOn("A")}
		assert.Equal(t, name, m.After(reuse.Silence{Calls: calls}), nil)
	}
}
