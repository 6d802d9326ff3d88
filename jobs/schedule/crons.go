package schedule

import (
	"slices"
	"strings"
)

// maxCrons is the most expressions that a schedule may have.
const maxCrons = 50

// CronError says that one of a Spec's Crons is malformed, or never fires.
type CronError struct {
	// Index is its place in Crons, from 0.
	Index int
	Err   error
}

func (e *CronError) Error() string { return e.Err.Error() }
func (e *CronError) Unwrap() error { return e.Err }

// crons is the series of one or more expressions in one zone. Slots that coincide are one.
type crons []*cron

func (cs crons) first(from, to millis) millis {
	if len(cs) == 1 {
		return cs[0].first(from, to)
	}
	// The search widens by steps, so that a rare expression is not followed far past a frequent one.
	for span := day; ; span *= 4 {
		end, slot := min(from+span, to), never
		for _, c := range cs {
			slot = min(slot, c.first(from, end))
		}
		if slot != never || end == to {
			return slot
		}
	}
}

func (cs crons) count(from, to millis) int {
	if len(cs) == 1 {
		return cs[0].count(from, to)
	}
	n := 0
	for from < to {
		p := periodAt(from, cs[0].zone)
		end := min(p.end, to)
		if from < p.start+day { // Expressions differ in what they make of a clock change.
			end = min(end, p.start+day)
			for slot := cs.first(from, end); slot != never; slot = cs.first(slot+1, end) {
				n++
			}
		} else {
			end = min(end, from+week)
			n += cs.countMatches(from+p.offset, end+p.offset)
		}
		from = end
	}
	return n
}

// countMatches counts the wall minutes in [from, to) that any of the expressions matches.
func (cs crons) countMatches(from, to millis) int {
	hours := make([]set, (to-from)/hour+2)
	for _, c := range cs {
		for start, minutes := range c.matches(from, to) {
			hours[(start-from.floor(hour))/hour] |= minutes
		}
	}
	n := 0
	for _, minutes := range hours {
		n += minutes.size()
	}
	return n
}

// key does not depend on the order of the expressions.
func (cs crons) key() string {
	texts := make([]string, len(cs))
	for i, c := range cs {
		texts[i] = c.text
	}
	slices.Sort(texts)
	return strings.Join(texts, " | ")
}
