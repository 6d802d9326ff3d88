package schedule

// horizon is how far ahead a cron slot is sought. The rarest date, 29 February on a
// given weekday, can be 40 years away.
const horizon = 41 * 366 * day

// timing is how one slot leads to the next.
type timing interface {
	// start returns the first slot of a job that appears at since, or never.
	start(since millis) millis
	// next returns the slot after last that is not before since, or never.
	next(last, since millis) millis
	// tally takes a slot that is at most until. It returns how many there are
	// from that one to until, both included, and the latest of them.
	tally(slot, until millis) (n int, latest millis)
}

// calendar is a timing whose slots do not depend on when the job last ran.
type calendar struct {
	slots series
	// reach is how far ahead of any instant the next slot can be.
	reach millis
}

func (c calendar) start(since millis) millis { return c.slots.first(since, since+c.reach) }

func (c calendar) next(last, since millis) millis { return c.start(max(last+1, since)) }

func (c calendar) tally(slot, until millis) (int, millis) {
	n := c.slots.count(slot, until+1)
	// Bisect: slot is always a slot, and none lies past until.
	for n > 1 && slot < until {
		middle := slot + (until-slot+1)/2
		if later := c.slots.first(middle, until+1); later != never {
			slot = later
		} else {
			until = middle - 1
		}
	}
	return n, slot
}

// once is the timing of a single instant, however long before the job it lies.
type once struct{ at millis }

func (o once) start(millis) millis { return o.at }

func (o once) next(last, _ millis) millis {
	if o.at > last {
		return o.at
	}
	return never
}

func (o once) tally(millis, millis) (int, millis) { return 1, o.at }

// interval is a timing in which each slot follows the one before by a step, and
// which starts afresh from the window's opening when a slot falls outside.
type interval struct {
	step, delay millis
	window      Window
}

func (r interval) start(since millis) millis {
	opening := r.window.opening(since)
	return max(opening, r.window.delayed(opening, r.delay))
}

func (r interval) next(last, since millis) millis {
	slot := max(last+r.step, since)
	if opening := r.window.opening(slot); opening != slot {
		return r.start(opening)
	}
	return slot
}

func (r interval) tally(slot, until millis) (n int, latest millis) {
	for slot <= until {
		steps := (min(r.window.closing(slot)-1, until) - slot) / r.step
		n += int(steps) + 1
		latest = slot + steps*r.step
		slot = r.next(latest, latest)
	}
	return n, latest
}
