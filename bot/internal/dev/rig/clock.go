package rig

import (
	"sync/atomic"
	"time"
)

// Clock stands still until it is set. It is safe for concurrent use.
type Clock struct{ nanos atomic.Int64 }

// NewClock returns a clock that shows start.
func NewClock(start time.Time) *Clock {
	c := &Clock{}
	c.Set(start)
	return c
}

// Now is the time shown.
func (c *Clock) Now() time.Time { return time.Unix(0, c.nanos.Load()).UTC() }

// Set shows another time, earlier or later.
func (c *Clock) Set(t time.Time) { c.nanos.Store(t.UnixNano()) }

// Add moves the clock.
func (c *Clock) Add(d time.Duration) { c.nanos.Add(int64(d)) }
