package main

import (
	"context"
	"time"
)

// slotTimes are the samples of the part slot. A process's first slot is kept apart from the later ones.
type slotTimes struct {
	first, later                 pair[times]
	bareFirst, bareLater, synced times
}

// slot times one job's way from its slot to its model call.
func (b *bench) slot(ctx context.Context) (table, error) {
	t := b.speedTable()
	var s slotTimes
	for _, which := range b.byTurns(b.runs) {
		if err := b.timeSlots(ctx, which, &s); err != nil {
			return t.table, err
		}
	}
	t.addTimes("From a slot to its model call", s.later, s.bareLater)
	t.addTimes("The same, for a process's first call", s.first, s.bareFirst)
	t.addRow("One synced write to this disk", pair[string]{}, "", s.synced.String())
	return t.table, nil
}

// timeSlots times a job that runs every second in a new process. The baseline takes the half seconds.
func (b *bench) timeSlots(ctx context.Context, which build, s *slotTimes) (err error) {
	slots := sized(b, 4, 2)
	d, err := b.startAhead(ctx, which, 1, "1s", slots)
	if err != nil {
		return err
	}
	defer d.close(&err)
	bare := newBaseline()
	defer bare.close()
	for i := range slots {
		slot := d.slot.Add(time.Duration(i) * time.Second)
		call, err := receive(ctx, d.calls)
		if err != nil {
			return err
		}
		bareLate, err := bare.call(ctx, slot.Add(time.Second/2), call, 1)
		if err != nil {
			return err
		}
		synced, err := syncedWrite(d.Dir)
		if err != nil {
			return err
		}
		s.synced = append(s.synced, synced)
		if i == 0 {
			s.first[which] = append(s.first[which], call.At.Sub(slot))
			s.bareFirst = append(s.bareFirst, bareLate)
		} else {
			s.later[which] = append(s.later[which], call.At.Sub(slot))
			s.bareLater = append(s.bareLater, bareLate)
		}
	}
	return nil
}
