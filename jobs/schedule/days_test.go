package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/message"
)

func january(day int) Date { return Date{2027, time.January, day} }

// trading is closed on Friday the 1st and Tuesday the 5th, and open on Saturday the 2nd.
func trading() *Days {
	return &Days{Name: "trading", Closed: []Date{january(1), january(5)}, Open: []Date{january(2)}}
}

func cronSpec(crons ...string) Spec  { return Spec{Crons: crons} }
func lunarSpec(crons ...string) Spec { return Spec{Crons: crons, Lunar: true} }

func (spec Spec) on(days *Days) Spec {
	spec.Days = days
	return spec
}

func TestListsLunarDatesAndDays(t *testing.T) {
	for name, test := range map[string]struct {
		spec       Spec
		from, want string
	}{
		"two times a day":     {cronSpec("0 14 * * *", "30 8 * * *"), "2027-01-01T00:00", "2027-01-01T08:30 2027-01-01T14:00 2027-01-02T08:30"},
		"slots that coincide": {cronSpec("0 9 * * *", "0 9 * * 5"), "2027-01-01T00:00", "2027-01-01T09:00 2027-01-02T09:00"},
		"two rare ones":       {cronSpec("0 0 29 2 *", "0 0 1 1 */7"), "2027-01-01T00:00", "2028-02-29T00:00 2032-02-29T00:00 2034-01-01T00:00"},

		"Mid-Autumn":                            {lunarSpec("0 9 15 8 *"), "2027-01-01T00:00", "2027-09-15T09:00 2028-10-03T09:00"},
		"a birthday is not in the leap month":   {lunarSpec("0 9 1 6 *"), "2025-01-01T00:00", "2025-06-25T09:00 2026-07-14T09:00"},
		"every month takes in the leap month":   {lunarSpec("0 9 1 * *"), "2025-06-01T00:00", "2025-06-25T09:00 2025-07-25T09:00 2025-08-23T09:00"},
		"the 30th of a short month is the 29th": {lunarSpec("0 9 30 12 *"), "2024-01-01T00:00", "2024-02-09T09:00 2025-01-28T09:00"},
		"the last lunar day":                    {lunarSpec("0 9 L 12 *"), "2024-01-01T00:00", "2024-02-09T09:00 2025-01-28T09:00"},
		"the year's first Monday":               {lunarSpec("0 9 * 1 1#1"), "2025-01-01T00:00", "2025-02-03T09:00 2026-02-23T09:00"},

		"cron on days":                   {cronSpec("0 1 * * *").on(trading()), "2027-01-01T00:00", "2027-01-02T01:00 2027-01-04T01:00 2027-01-06T01:00"},
		"every on days":                  {Spec{Every: 24 * time.Hour}.on(trading()), "2027-01-01T07:00", "2027-01-02T07:00 2027-01-04T07:00 2027-01-06T07:00"},
		"a week that begins on a Sunday": {Spec{Every: 168 * time.Hour}.on(trading()), "2027-01-03T07:00", "2027-01-04T07:00 2027-01-11T07:00"},
		"a week that meets a holiday":    {Spec{Every: 168 * time.Hour}.on(trading()), "2026-12-29T07:00", "2026-12-29T07:00 2027-01-12T07:00"},
		"make-up days alone":             {cronSpec("0 9 * * 6").on(trading()), "2026-12-01T00:00", "2027-01-02T09:00 never"},
		"all three":                      {lunarSpec("0 9 1 * *", "0 10 15 * *").on(trading()), "2027-02-01T00:00", "2027-03-08T09:00 2027-03-22T10:00"},
	} {
		const layout = "2006-01-02T15:04"
		test.spec.Zone = loadZone(t, "Asia/Taipei")
		s, c := mustNew(t, test.spec), Cursor{Since: parseTime(t, test.from+":00+08:00")}
		var got []string
		for range strings.FieldsSeq(test.want) {
			slot, ok := s.Next(c)
			if !ok {
				got = append(got, "never")
				break
			}
			got, c.Last = append(got, slot.Format(layout)), slot
		}
		assert.Equal(t, name, strings.Join(got, " "), test.want)
	}
}

func TestABadCronGivesItsIndex(t *testing.T) {
	for want, spec := range map[string]Spec{
		`hour "24"`:    cronSpec("@daily", "0 24 * * *"),
		"has 0":        cronSpec("@daily", ""),
		"never fires":  lunarSpec("@daily", "0 9 31 * *"),
		"active hours": {Crons: []string{"0 8 * * *", "0 9 * * *"}, Window: hours(8, 9)},
	} {
		_, err := New(spec)
		if bad, ok := errors.AsType[*CronError](err); !ok || bad.Index != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s at 1", err, want)
		}
	}
}

func TestRefusalsOfListsLunarDatesAndDays(t *testing.T) {
	const never = `never fires on the days "trading"`
	for _, test := range []struct {
		spec Spec
		want string
	}{
		{cronSpec(slices.Repeat([]string{"@daily"}, maxCrons+1)...), "more than 50"},
		{Spec{Every: time.Hour, Lunar: true}, "calendar goes only with cron"},
		{Spec{At: monday(0, 0)}.on(trading()), "on goes only with"},
		{cronSpec("0 9 * * 0").on(trading()), never},
		{Spec{Every: time.Second, Window: hours(8, 9, time.Sunday)}.on(trading()), never},
		{Spec{Every: 168 * time.Hour, Anchor: monday(-1, 0)}.on(trading()), never},
		{cronSpec("@daily").on(&Days{Closed: []Date{january(4)}, Open: []Date{january(4)}}), "2027-01-04 as both closed and open"},
		{cronSpec("@daily").on(&Days{Closed: []Date{january(32)}}), "2027-01-32, which is no date"},
	} {
		_, err := New(test.spec)
		if err == nil || !strings.Contains(err.Error(), test.want) || errors.Is(err, ErrOutsideDays) != (test.want == never) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func TestRatesOfLists(t *testing.T) {
	for _, test := range []struct {
		spec     Spec
		most     int
		frequent bool
	}{
		{cronSpec("30 8 * * *", "0 14 * * *"), 2, false},
		{cronSpec("50 8 * * *", "10 9 * * *"), 2, true},
		{cronSpec("0 9 * * 1-5", "30 9 * * 0,6"), 1, false},
		{cronSpec("@hourly", "0 9 * * *"), 24, false},
		{cronSpec("0 9 29 2 *", "0 12 * * 1"), 2, false},
		{cronSpec("0 9 * * *", "* * * * 0"), 1440, true},
		{cronSpec("0 9 * * *", "* * * * 0").on(trading()), 1, false},
		{lunarSpec("0 9 29 * *", "0 12 30 * *"), 2, false},
	} {
		if s := mustNew(t, test.spec); s.MaxPerDay() != test.most || s.Frequent() != test.frequent {
			t.Errorf("%s: got %d, %v; want %d, %v", s, s.MaxPerDay(), s.Frequent(), test.most, test.frequent)
		}
	}
}

func TestStoredKeysHold(t *testing.T) {
	key := func(spec Spec) string { return mustNew(t, spec).Key() }
	assert.Equal(t, "one cron", key(cronSpec("0 9 * * 1-5")), "cron 0 9 * * 1-5 in UTC")
	assert.Equal(t, "in any order", key(cronSpec("@daily", "@hourly", "0 0 * * *")), key(cronSpec("@hourly", "@daily")))
	keys := []string{key(cronSpec("@daily")), key(cronSpec("@daily", "@hourly")), key(lunarSpec("@daily")), key(cronSpec("@daily").on(trading()))}
	assert.Equal(t, "distinct keys", len(slices.Compact(slices.Sorted(slices.Values(keys)))), len(keys))
}

func TestEditingTheDaysMissesNothing(t *testing.T) {
	edited := trading()
	edited.Closed = nil
	cursor := Cursor{Since: monday(0, 0), Last: monday(14, 0)}
	for _, spec := range []Spec{cronSpec("0 2,14 * * *"), {Every: 12 * time.Hour}} {
		before, after := mustNew(t, spec.on(trading())), mustNew(t, spec.on(edited))
		if before.Key() != after.Key() || before.DaysKey() == after.DaysKey() {
			t.Errorf("%s: the edit changed Key, or left DaysKey", before)
		}
		for now, want := range map[time.Time]struct{ run, next time.Time }{
			monday(15, 0):     {next: monday(24+2, 0)},
			monday(24+14, 30): {run: monday(24+14, 0), next: monday(24+14, 0)},
			monday(24+20, 0):  {next: monday(48+2, 0)},
		} {
			c := after.AfterDaysEdit(cursor, now)
			next, _ := after.Next(c)
			if due := after.Due(c, now); !sameDue(due, Due{Run: want.run}) || !next.Equal(want.next) {
				t.Errorf("%s, edited at %s: due %+v, next %s", after, now, due, next)
			}
		}
	}
}

func TestLastYear(t *testing.T) {
	assert.Equal(t, "no dates", Days{}.LastYear(), 0)
	assert.Equal(t, "dates", Days{Closed: []Date{{2028, 1, 1}, january(1)}, Open: []Date{january(2)}}.LastYear(), 2028)
}

func TestWordsOfListsLunarDatesAndDays(t *testing.T) {
	for _, test := range []struct {
		spec       Spec
		en, tw, cn string
	}{
		{
			cronSpec("0 14 * * *", "30 8 * * *").on(trading()), `at 08:30 and 14:00 every day, only on "trading" days`,
			"每天 08:30、14:00，僅限「trading」日期表上的日子", "每天 08:30、14:00，仅限“trading”日期表上的日子",
		},
		{
			cronSpec("0 9 * * 1-5", "0 10 * * 6"), "at 09:00, Monday to Friday; at 10:00, every Saturday",
			"週一至週五 09:00；每週六 10:00", "周一至周五 09:00；每周六 10:00",
		},
		{lunarSpec("0 9 15 8 *"), "at 09:00, on the 15th of the 8th lunar month", "農曆八月十五 09:00", "农历八月十五 09:00"},
		{lunarSpec("0 6 1,15 * *"), "at 06:00, on the 1st and 15th of the lunar month", "農曆每月初一、十五 06:00", "农历每月初一、十五 06:00"},
		{
			lunarSpec("0 9 30 12 *"), "at 09:00, on the 30th of the 12th lunar month (the 29th in a short month)",
			"農曆十二月三十（小月為廿九） 09:00", "农历十二月三十（小月为廿九） 09:00",
		},
		{lunarSpec("0 9 */2 * *"), `cron "0 9 */2 * *" in the lunar calendar`, `依照農曆的 cron "0 9 */2 * *"`, `按照农历的 cron "0 9 */2 * *"`},
	} {
		words := mustNew(t, test.spec).Words()
		got := []string{words.In(message.English), words.In(message.TraditionalChinese), words.In(message.SimplifiedChinese)}
		assert.Equal(t, test.en, got, []string{test.en, test.tw, test.cn})
	}
}

func BenchmarkRareSlots(b *testing.B) {
	for name, spec := range map[string]Spec{
		"list":                cronSpec("0 0 29 2 */7", "* * * * *"),
		"lunar":               lunarSpec("0 9 15 8 *"),
		"lunar list":          lunarSpec("0 9 15 8 *", "0 9 1 1 *"),
		"no more days":        cronSpec("* * * * 6", "0 0 29 2 */7").on(trading()),
		"every, no more days": Spec{Every: time.Second, Window: hours(8, 9, time.Saturday)}.on(trading()),
	} {
		spec.Zone = loadZone(b, "America/New_York")
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s := mustNew(b, spec)
				s.Due(Cursor{Since: monday(0, 0)}, monday(365*24, 0))
				s.MaxPerDay()
			}
		})
	}
}

func TestACronAsPeopleTypeIt(t *testing.T) {
	for _, typed := range []string{"0 8, 14 * * *", "０　8，14 ＊ ＊ ＊"} {
		fields, err := cronFields(typed)
		assert.NoError(t, err)
		assert.Equal(t, typed, fields, []string{"0", "8,14", "*", "*", "*"})
	}
	_, err := cronFields("30 8 * * *, 0 14 * * *")
	assert.Contains(t, fmt.Sprint(err), "write them as a list")
}
