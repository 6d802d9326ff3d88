package schedule

// series is a fixed set of instants.
type series interface {
	// first returns the earliest in [from, to), or never.
	first(from, to millis) millis
	// count returns how many lie in [from, to).
	count(from, to millis) int
}

// grid is start and every step after it.
type grid struct{ start, step millis }

// before returns how many slots precede t.
func (g grid) before(t millis) millis { return ceilDiv(max(t-g.start, 0), g.step) }

func (g grid) count(from, to millis) int { return int(max(g.before(to)-g.before(from), 0)) }

// gate is open at some times: a window, or a table of days.
type gate interface {
	// opening returns the first instant from t on at which it is open, or never.
	opening(t millis) millis
	// closing returns the first instant from t on at which it is not, or never.
	closing(t millis) millis
}

// filtered is a series less what comes while a gate is closed.
type filtered struct {
	base series
	gate gate
}

func (f filtered) first(from, to millis) millis {
	for from < to {
		slot := f.base.first(from, to)
		if slot == never {
			break
		}
		if from = f.gate.opening(slot); from == slot {
			return slot
		}
	}
	return never
}

func (f filtered) count(from, to millis) int {
	return countByOpening(f, f.gate, from, to, func(slot, closing millis) int {
		return f.base.count(slot+1, min(closing, to))
	})
}

// moved is a grid whose slots outside a window become one at its next opening.
type moved struct {
	base   grid
	window Window
}

func (m moved) first(from, to millis) millis {
	// The slot before from may have been moved past it.
	earlier := m.base.start + max(m.base.before(from)-1, 0)*m.base.step
	slot := m.window.opening(earlier)
	if slot < from {
		slot = m.window.opening(earlier + m.base.step)
	}
	if slot >= to {
		return never
	}
	return slot
}

func (m moved) count(from, to millis) int {
	return countByOpening(m, m.window, from, to, func(slot, closing millis) int {
		return m.base.count(slot+1, min(closing, to))
	})
}

// staggered delays a series that lies inside a window. Slots that the delay
// would push out become one, in the window's last second.
type staggered struct {
	base   series
	window Window
	delay  millis
}

// delayed returns a slot inside the window, put off no further than its last second.
func (w Window) delayed(slot, delay millis) millis {
	return min(slot+delay, w.closing(slot)-second)
}

func (s staggered) first(from, to millis) millis {
	for slot := s.base.first(from-s.delay, to+second); slot != never; {
		switch late := s.window.delayed(slot, s.delay); {
		case late >= to:
			return never
		case late >= from:
			return late
		}
		slot = s.base.first(s.window.closing(slot), to+second)
	}
	return never
}

func (s staggered) count(from, to millis) int {
	return countByOpening(s, s.window, from, to, func(slot, closing millis) int {
		last := closing - second
		n := s.base.count(slot+1-s.delay, min(last, to)-s.delay)
		if slot < last && last < to && s.base.first(last-s.delay, closing) != never {
			n++
		}
		return n
	})
}

// countByOpening counts a series that lies inside w. For each opening of w it
// finds the first slot, and asks rest how many follow before the closing.
func countByOpening(s series, w gate, from, to millis, rest func(slot, closing millis) int) int {
	n := 0
	for from < to {
		slot := s.first(from, to)
		if slot == never {
			break
		}
		from = w.closing(slot)
		n += 1 + rest(slot, from)
	}
	return n
}
