package message

import "time"

// Moment says a time in its own zone, with only as much as tells it from now.
func Moment(t, now time.Time) Message {
	clock := t.Format("15:04")
	if t.Second() != 0 {
		clock = t.Format(time.TimeOnly)
	}
	dateIn := func(days int) string { return now.In(t.Location()).AddDate(0, 0, days).Format(time.DateOnly) }
	date := t.Format(time.DateOnly)
	switch date {
	case dateIn(0):
		return New("moment.today", "time", clock)
	case dateIn(-1):
		return New("moment.yesterday", "time", clock)
	case dateIn(1):
		return New("moment.tomorrow", "time", clock)
	}
	weekdays := []Message{
		New("moment.sun"), New("moment.mon"), New("moment.tue"), New("moment.wed"),
		New("moment.thu"), New("moment.fri"), New("moment.sat"),
	}
	return New("moment.dated", "weekday", weekdays[t.Weekday()], "date", date, "time", clock)
}
