package message

import "time"

// Length says a length of time, as in "1 hour 30 minutes".
func Length(d time.Duration) Message {
	const day = 24 * time.Hour
	var larger Message
	switch {
	case d >= day:
		larger = New("length.days", "count", int(d/day))
		d %= day
	case d >= time.Hour:
		larger = New("length.hours", "count", int(d/time.Hour))
		d %= time.Hour
	case d >= time.Minute:
		larger = New("length.minutes", "count", int(d/time.Minute))
		d %= time.Minute
	case d >= time.Second || d < time.Millisecond:
		larger = New("length.seconds", "count", int(d/time.Second))
		d %= time.Second
	default:
		return New("length.milliseconds", "count", d.Milliseconds())
	}
	if d < time.Millisecond {
		return larger
	}
	return New("length.both", "larger", larger, "smaller", Length(d))
}
