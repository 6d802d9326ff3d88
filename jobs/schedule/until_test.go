package schedule

import (
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

func TestUntilEndsTheSlotsAndKeepsTheRhythm(t *testing.T) {
	start := time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	end := start.AddDate(0, 0, 2)
	for _, spec := range []Spec{{Crons: []string{"0 9 * * *"}}, {Every: 24 * time.Hour}, {Every: 24 * time.Hour, Anchor: start}} {
		endless, _ := New(spec)
		spec.Until = end
		s, err := New(spec)
		if err != nil {
			t.Fatal(err)
		}
		if s.Key() != endless.Key() {
			t.Errorf("%s: the end changed the key to %q", s, s.Key())
		}
		if n := s.Count(start, end.AddDate(1, 0, 0)); n != 2 {
			t.Errorf("%s: %d slots after the first, want 2", s, n)
		}
		if slot, ok := s.Next(Cursor{Since: start, Last: end}); ok {
			t.Errorf("%s: a slot at %s, after the end", s, slot)
		}
		cursor := Cursor{Since: start, Last: start}
		if due := s.Due(cursor, end.Add(time.Second)); !due.Run.Equal(end) {
			t.Errorf("%s: the slot at the very end does not run: %+v", s, due)
		}
		if due := s.Due(cursor, end.AddDate(0, 0, 9)); !due.Run.IsZero() || due.Missed != 2 {
			t.Errorf("%s: long after the end, got %+v, want two missed and none to run", s, due)
		}
	}
	if _, err := New(Spec{At: end, Until: start}); err == nil {
		t.Error("a time after the end was accepted")
	}
}

func TestWordsInChinese(t *testing.T) {
	endOfDay := time.Date(2030, 1, 3, 0, 0, 0, 0, time.UTC).Add(-time.Millisecond)
	for want, spec := range map[string]Spec{
		"週一至週五 08:00":               {Crons: []string{"0 8 * * 1-5"}},
		"每天 22:00":                  {Crons: []string{"0 22 * * *"}},
		"每月最後一個週五 17:00":            {Crons: []string{"0 17 * * 5L"}},
		"每 1 小時 30 分鐘":              {Every: 90 * time.Minute},
		"每小時，直到 2030 年 1 月 2 日（週三）": {Every: time.Hour, Until: endOfDay},
	} {
		s, err := New(spec)
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Words().In(message.TraditionalChinese); got != want {
			t.Errorf("%s: got %q, want %q", s, got, want)
		}
	}
}
