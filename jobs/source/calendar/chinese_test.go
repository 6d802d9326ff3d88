package calendar

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
)

// The lunar years 2025 to 2027 begin on 29 January, 17 February and 6 February.
// 2025 has a leap 6th month, from 25 July to 22 August.
func TestChineseRules(t *testing.T) {
	from := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, test := range []struct{ name, start, rule, want string }{
		{"Mid-Autumn", "19900101", "YEARLY;BYMONTH=8;BYMONTHDAY=15", "2025-10-06 2026-09-25 2027-09-15"},
		{"a birthday", "20000205", "YEARLY", "2025-01-29 2026-02-17 2027-02-06"},
		{"every other year", "20000205", "YEARLY;INTERVAL=2", "2026-02-17"},
		{"counted", "20000205", "YEARLY;COUNT=27", "2025-01-29 2026-02-17"},
		{"until", "20000205", "YEARLY;UNTIL=20260216", "2025-01-29"},
		{"not again in the leap month", "20250625", "YEARLY", "2025-06-25 2026-07-14 2027-07-04"},
		{"a leap month, omitted", "20250725", "YEARLY", "2025-07-25"},
		{"a leap month, backward", "20250725", "YEARLY;SKIP=BACKWARD", "2025-07-25 2026-07-14 2027-07-04"},
		{"a leap month, forward", "20000101", "YEARLY;BYMONTH=6L;BYMONTHDAY=1;SKIP=FORWARD", "2025-07-25 2026-08-13 2027-08-02"},
		{"into the next year", "20000101", "YEARLY;BYMONTH=1,12L;BYMONTHDAY=1;SKIP=FORWARD", "2025-01-29 2026-02-17 2027-02-06"},
		{"a 30th, omitted", "20240209", "YEARLY", ""},
		{"a 30th, backward", "20240209", "YEARLY;SKIP=BACKWARD", "2025-01-28 2026-02-16 2027-02-05"},
		{"a 30th, forward", "20240209", "YEARLY;SKIP=FORWARD", "2025-01-29 2026-02-17 2027-02-06"},
		{"the month's last day", "20240209", "YEARLY;BYMONTH=12;BYMONTHDAY=-1", "2025-01-28 2026-02-16 2027-02-05"},
		{"the year's last day", "20240209", "YEARLY;BYYEARDAY=-1", "2025-01-28 2026-02-16 2027-02-05"},
		{"the first Monday", "20240212", "YEARLY;BYMONTH=1;BYDAY=1MO", "2025-02-03 2026-02-23 2027-02-08"},
		{"the first workday", "20240212", "YEARLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1", "2025-01-29 2026-02-17 2027-02-08"},
		{"monthly", "20250625", "MONTHLY;COUNT=3", "2025-06-25 2025-07-25 2025-08-23"},
		{"twice a month", "20250625", "MONTHLY;BYMONTHDAY=15,1;COUNT=4", "2025-06-25 2025-07-09 2025-07-25 2025-08-08"},
		{"every other month", "20250625", "MONTHLY;INTERVAL=2;COUNT=2", "2025-06-25 2025-08-23"},
		{"skipped onto another", "20250725", "MONTHLY;BYMONTHDAY=1,30;SKIP=FORWARD;COUNT=3", "2025-07-25 2025-08-23 2025-09-21"},
		{"weekly", "20250625", "WEEKLY;COUNT=2", "2025-06-25 2025-07-02"},
	} {
		text := ics("DTSTART;VALUE=DATE:" + test.start + "|RRULE:RSCALE=CHINESE;FREQ=" + test.rule)
		events, err := Occurrences(t.Context(), text, from, from.AddDate(3, 0, 0), time.UTC)
		assert.NoError(t, err)
		var got []string
		for _, e := range events {
			got = append(got, e.Start.Format(time.DateOnly)+e.Unreadable)
		}
		assert.Equal(t, test.name, strings.Join(got, " "), test.want)
	}
}
