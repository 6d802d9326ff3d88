package feed

import (
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
)

var taipei = time.FixedZone("Taipei", 8*3600)

// noons are all 12:00 UTC on 4 March 2026, to a reader in Taipei.
func noons() []string {
	return []string{
		"Wed, 04 Mar 2026 12:00:00 GMT", "Wed, 4 Mar 2026 04:00:00 PST", "Wed, 04 Mar 26 20:00:00 +0800", "04 Mar 2026 12:00 UT",
		"Mon, 04 Mar 2026 12:00:00 Z", "Wednesday, 04 March 2026 12:00:00 +0000", "Wed,04 Mar 2026  20:00:00 +0800",
		"Wed, 04 Mar 2026 20:00:00 +08:00", "Wed, 04 Mar 2026 20:00:00 GMT+8", "Wed, 04 Mar 2026 20:00:00 GMT+0800",
		"2026-03-04 20:00:00", "2026-03-04T12:00:00.000Z", "2026-03-04T20:00+08:00", "March 4, 2026 8:00 PM", "1772625600", "1772625600000",
		"Wed, 04 Mar 2026 23:00:00 AEDT", "Wed, 04 Mar 2026 17:30:00 GMT+05:30", "Wed, 04 Mar 2026 20:00:00 +0800 (CST)", "Wed, 04 Mar 2026 20:00:00 +0800 CST",
		"Mi, 04 Mär 2026 13:00:00 MEZ", "mer., 04 mars 2026 13:00:00 +0100", "Weds, 04 Mar 2026 12:00:00 UTC", "星期三, 04 Mar 2026 12:00:00 GMT",
		"Wed Mar 04 2026 20:00:00 GMT+0800 (China Standard Time)", "Wed, 04 Mar 2026 09:00:00 UTC-3", "Wed, 04 Mar 2026 06:00:00 CST",

		"Wed, 04 Mar 2026 07:00:00 ET", "Wed, 04 Mar 2026 04:00:00 PT", "Wed, 04 Mar 2026 06:00 CT", "2026-03-04 05:00:00 MT", "Wed, 04 Mar 2026 07:00:00 est",
		"March 4, 2026 at 7:00 a.m. ET", "Mar. 4, 2026, 7am (ET)", "7:00 AM ET, March 4, 2026", "Wednesday 4th of March 2026 12.00pm GMT", "March 4th, 2026 noon UTC",
		"Wed, 04 Mar 2026 07:00:00 Eastern Standard Time", "Wed, 04 Mar 2026 04:00:00 Pacific Time", "Wed, 04 Mar 2026 07:00:00 America/New_York",
		"2026-03-04T20:00:00+08:00[Asia/Taipei]", "Wed, 03/04/2026 - 20:00", "Wed 04 Mar 2026 12:00:00 GMT", "Wed Mar 4 07:00:00 EST 2026", "Wed Mar  4 20:00:00 2026",
		"20260304T120000Z", "20260304200000", "04.03.2026 20:00", "2026.03.04 20:00", "2026-3-4 20:0:0", "2026-03-04 20:00:00 +08", "2026-03-04T20:00:00 0800",
		"2026-03-03T24:00:00-12:00", "04/Mar/2026:12:00:00 +0000", "Wednesday, 04-Mar-26 12:00:00 GMT", "2026-03-04 20:00:00.0", "Wed, 04 Mar 2026 12:00:00 GMT +0000",
		"2026-03-04 12:00:00 +0000 UTC", "2026-03-04T12:00:00+00:00Z", "Wed, 04 Mar 2026\n\t12:00:00 GMT",

		"2026年3月4日 20:00", "2026年03月04日20时00分00秒", "2026年3月4日 星期三 下午8:00", "2026/3/4 下午 08:00:00", "2026年3月4日（三）晚上8點", "２０２６年３月４日　２０：００",
		"週三, 04 三月 2026 20:00:00 +0800", "周三, 04 3月 2026 12:00:00 GMT", "三, 04 3月 2026 20:00:00 +0800", "星期三 三月 04 20:00:00 2026",
		"民國115年3月4日 20:00", "115/03/04 20:00", "2026-03-04 20:00 北京时间", "2026-03-04 20:00:00 (台北標準時間)", "2026年3月4号 20点",
	}
}

func TestDates(t *testing.T) {
	for _, text := range noons() {
		if got, unread := newDateReader(taipei, false).first([]string{"soon", text}); !got.Equal(noon) || unread != "" {
			t.Errorf("%q: got %v, and %q unread", text, got, unread)
		}
	}
	for text, want := range map[string]string{
		"Sat, 04 Jul 2026 08:00:00 ET": "2026-07-04 12:00:00",
		"2026-03-04":                   "2026-03-03 16:00:00",
		"4 Sept 2026 GMT":              "2026-09-04 00:00:00",
		"2026-03-04-05:00":             "2026-03-04 05:00:00",
		"1772582400":                   "2026-03-04 00:00:00",
		"2026/3/4 上午 12:30:00":         "2026-03-03 16:30:00",
		"2026年3月4日 中午12點半":             "2026-03-04 04:30:00",
		"13/03/2026 12:00 UTC":         "2026-03-13 12:00:00",
	} {
		got, _ := newDateReader(taipei, false).first([]string{text})
		assert.Equal(t, text, got.Format(time.DateTime), want)
	}
}

func TestADateThatCannotBeReadIsQuoted(t *testing.T) {
	for date, want := range map[string]Entry{
		"":                              {},
		"3 小時前":                         {UnreadDate: "3 小時前"},
		"March 4":                       {UnreadDate: "March 4"},
		"2026-02-30 12:00":              {UnreadDate: "2026-02-30 12:00"},
		"0001-01-01T00:00:00Z":          {UnreadDate: "0001-01-01T00:00:00Z"},
		"Wed, 04 Mar 2026 20:00:00 XYT": {Item: Item{Time: noon}, UnreadDate: "Wed, 04 Mar 2026 20:00:00 XYT"},
	} {
		got, err := Parse(rss("<guid>1</guid><pubDate>"+date+"</pubDate>"), site, taipei)
		assert.NoError(t, err)
		want.ID = "1"
		assert.Equal(t, date, got, []Entry{want})
	}
}

func TestCSTIsChinasInAChineseFeed(t *testing.T) {
	const date = "Wed, 04 Mar 2026 12:00:00 CST"
	const china, chicago = 4, 18
	for body, want := range map[string]int{
		"<rss><channel><item><title>A</title><pubDate>" + date + "</pubDate></item><language>zh-cn</language></channel></rss>": china,
		`<feed xml:lang="zh-Hant"><entry><title>A</title><updated>` + date + "</updated></entry></feed>":                       china,
		`{"version": "https://jsonfeed.org/version/1.1", "language": "zh", "items": [{"date_published": "` + date + `"}]}`:     china,
		rss("<title>停水通知</title><pubDate>" + date + "</pubDate>"):                                                              china,
		rss("<title>断水のお知らせ</title><pubDate>" + date + "</pubDate>"):                                                           chicago,
		rss("<title>Water off</title><pubDate>"+date+"</pubDate>", "<title>Try 麻婆豆腐</title>"):                                  chicago,
	} {
		got, err := Parse(body, site, taipei)
		assert.NoError(t, err)
		assert.Equal(t, body, got[0].Time.Hour(), want)
	}
}

func FuzzDate(f *testing.F) {
	for _, seed := range noons() {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := newDateReader(taipei, true).first([]string{text})
		if _, err := got.MarshalJSON(); err != nil {
			t.Error(err)
		}
		if got.IsZero() && !idTime([]string{text}).IsZero() && idTime([]string{text}).Year() > 2 {
			t.Errorf("%q is in a standard form, and was not read", text)
		}
	})
}
