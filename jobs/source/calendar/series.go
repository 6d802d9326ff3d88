package calendar

import (
	"cmp"
	"slices"
	"time"
)

// series is the current entries that share a UID.
type series struct {
	// masters has more than one entry only where a generator reuses a UID.
	masters []*entry
	// overrides each move, edit or cancel an occurrence. They are sorted by the start that they replace.
	overrides []*entry
}

// gather groups entries by UID, in the order of the file, and drops superseded versions.
func gather(entries []*entry) []*series {
	var all []*series
	byUID := map[string]*series{}
	for _, e := range entries {
		s := byUID[e.uid]
		if s == nil {
			s = &series{}
			byUID[e.uid] = s
			all = append(all, s)
		}
		if e.replaces == nil {
			s.masters = append(s.masters, e)
		} else {
			s.overrides = append(s.overrides, e)
		}
	}
	for _, s := range all {
		s.masters = currentMasters(s.masters)
		s.overrides = currentOverrides(s.overrides)
		for _, override := range s.overrides {
			if len(s.masters) > 0 {
				override.title = cmp.Or(override.title, s.masters[0].title)
			}
		}
	}
	return all
}

func currentMasters(masters []*entry) []*entry {
	if len(masters) < 2 {
		return masters
	}
	latest := slices.MaxFunc(masters, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.sequence, b.sequence), cmp.Compare(a.modified, b.modified))
	})
	return slices.DeleteFunc(masters, func(e *entry) bool { return e.hasUID && latest.supersedes(e) })
}

// currentOverrides keeps one override of each occurrence: between equals, the last in the file.
func currentOverrides(overrides []*entry) []*entry {
	slices.SortStableFunc(overrides, func(a, b *entry) int { return a.replaces.instant().Compare(b.replaces.instant()) })
	var current []*entry
	for _, e := range overrides {
		last := len(current) - 1
		switch {
		case last < 0 || !current[last].replaces.instant().Equal(e.replaces.instant()):
			current = append(current, e)
		case !current[last].supersedes(e):
			current[last] = e
		}
	}
	return current
}

// stretch is a part of a series whose occurrences are alike: all of it, or from
// one RANGE=THISANDFUTURE override up to the next.
type stretch struct {
	// shape is the master or that override. It gives the title and the rest.
	shape *entry
	// from and until bound the starts that the master gives, as wall times. Nil is no bound.
	from, until *time.Time
	// shift is how far the override moves each start on the clock.
	shift time.Duration
}

func (s *series) stretches(master *entry, local zone) []stretch {
	stretches := []stretch{{shape: master}}
	for _, override := range s.overrides {
		if !override.thisAndFuture {
			continue
		}
		from := master.start.wallOf(*override.replaces, local)
		moved := override.start.wall
		if !master.start.isDate && !override.start.isDate {
			moved = master.start.wallOf(override.start, local)
		}
		stretches[len(stretches)-1].until = &from
		stretches = append(stretches, stretch{shape: override, from: &from, shift: moved.Sub(from)})
	}
	return stretches
}

func (s stretch) holds(wall time.Time) bool {
	return (s.from == nil || !wall.Before(*s.from)) && (s.until == nil || wall.Before(*s.until))
}

// place returns where an occurrence of the master falls in this stretch.
func (s stretch) place(p period) period {
	if s.from == nil {
		return p
	}
	like := p.start
	if like.isDate || s.shape.start.isDate {
		like = s.shape.start
	}
	return period{like.at(p.start.wall.Add(s.shift)), s.shape.length}
}
