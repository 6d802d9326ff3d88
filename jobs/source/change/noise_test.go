package change

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
)

var noon = time.Date(2026, time.March, 9, 12, 7, 20, 0, time.UTC)

// watch takes five looks, and returns "x" for each of the last four that is a change and "." for each that is not.
func watch(every time.Duration, text func(look int, at time.Time) string) (outcomes string, n Noise) {
	previous := Version{text(0, noon), noon, true}
	handled := previous
	for look := 1; look < 5; look++ {
		at := noon.Add(time.Duration(look) * every)
		v := Version{text(look, at), at, true}
		n, previous = n.Learn(previous, v), v
		if Between(handled, v, n).Empty() {
			outcomes += "."
		} else {
			outcomes, handled = outcomes+"x", v
		}
	}
	return outcomes, n
}

func random(look int) string { return shortHash(fmt.Sprint(look)) + "a1b2" }

func TestLinks(t *testing.T) {
	for format, want := range map[string]string{
		"[Help](https://x/help?visitor=%s)":                                   "....",
		"[Help](https://x/help?lang=en&zz=%s)":                                "x...",
		"[A](https://x/a?zz=%[1]s) [B](https://x/b?zz=%[1]s) [C](c?zz=%[1]s)": "....",
		"[Today's report](https://x/march.pdf?zz=%s)":                         "x...",
		"[Today's report](https://x/get?zz=%s)":                               "xxxx",
		"[Open](https://x/report?zz=%s)":                                      "xxxx",
		"[Play](https://x/w?v=%s)":                                            "xxxx",
		"[Read](https://x/r?docId=%s)":                                        "xxxx",
		"[Read](https://x/%s)":                                                "xxxx",
		"[Read](https://x/#/r/%s)":                                            "xxxx",
		"Your code is %s":                                                     "xxxx",
	} {
		got, _ := watch(time.Hour, func(look int, _ time.Time) string { return fmt.Sprintf(format, random(look)) })
		assert.Equal(t, format, got, want)
	}
	got, _ := watch(time.Hour, func(look int, _ time.Time) string { return fmt.Sprintf("[Read](https://x/r?zz=%d)", 120+look) })
	assert.Equal(t, "a counter", got, "xxxx")
	got, _ = watch(time.Hour, func(look int, _ time.Time) string { return "[Read](https://x/r?zz=" + random(look/2) + ")" })
	assert.Equal(t, "now and then", got, ".x.x")
}

func TestClocks(t *testing.T) {
	const day = 24 * time.Hour
	for _, test := range []struct {
		layout        string
		every, offset time.Duration
		want          string
	}{
		{"As of 2006-01-02 15:04:05", time.Second, 0, "...."},
		{"2006-01-02T15:04:05.000Z", time.Hour, 8 * time.Hour, "...."},
		{"It is 3:04 PM", 7 * time.Hour, -5 * time.Hour, "...."},
		{"Mon, 02 Jan 2006 15:04:05 GMT", day, 5*time.Hour + 30*time.Minute, "...."},
		{"Monday, January 2, 2006 at 3:04pm", day, 0, "...."},
		{"15:04 on 02/01/2006", day, 0, "...."},
		{"更新時間：2006年1月2日 15時04分", day, 8 * time.Hour, "...."},
		{"Today is Monday, 2 January 2006", day, 0, "x..."},
		{"Effective January 2, 2006", day, 0, "xxxx"},
		{"Back on 2006-01-02", day, 3 * day, "xxxx"},
		{"Sale at 2006-01-02 15:04", time.Hour, 2 * day, "xxxx"},
		{"Boarding 15:04", time.Hour, 10 * time.Minute, "xxxx"},
		{"Next train 15:04", time.Hour, time.Hour, "xxxx"},
	} {
		got, _ := watch(test.every, func(_ int, at time.Time) string { return at.Add(test.offset).Format(test.layout) })
		assert.Equal(t, test.layout, got, test.want)
	}
	got, _ := watch(time.Hour, func(look int, at time.Time) string {
		return fmt.Sprintf("At %s: %d euros", at.Format(time.TimeOnly), 40+look/2)
	})
	assert.Equal(t, "a price beside a clock", got, ".x.x")
	got, _ = watch(time.Hour, func(look int, at time.Time) string { return at.AddDate(0, look/3, 0).Format(time.DateTime) })
	assert.Equal(t, "a clock that gives way to a date", got, "..xx")
}

func TestNoiseByForm(t *testing.T) {
	for _, test := range []struct {
		before, after string
		isNoise       bool
	}{
		{"Posted 59 minutes ago", "Posted an hour ago", true},
		{"Ada · just now", "Ada · 2h ago", true},
		{"更新於 3 分鐘前", "更新於 1 小時前", true},
		{"小明 剛剛", "小明 5分鐘前", true},
		{"© 2019-2025 Shop", "© 2019-2026 Shop", true},
		{"[a](http://x.org/a/)", "[a](https://www.x.org/a)", true},
		{"Menu Close", "Menu\n\nClose", true},
		{"請於3天前預約", "請於7天前預約", false},
		{"更新於 三分鐘前", "更新於 十五分鐘前", true},
		{"Posted 3 min. ago", "Posted 4 min. ago", true},
		{"Last incident: 44 days ago", "Last incident: 45 days ago", true},
		{"Last incident: 45 days ago", "Last incident: 2 minutes ago", false},
		{"Last backup 2 hours ago", "Last backup 3 days ago", false},
		{"Founded 20 years ago", "Founded 30 years ago", false},
		{"報名截止：3 天前", "報名截止：7 天前", false},
		{"Wait 3 minutes", "Wait 4 minutes", false},
		{"3 sold 1 day ago", "4 sold 1 day ago", false},
		{"a\nb", "b\na", false},
	} {
		assert.Equal(t, test.before, pages(test.before, test.after).Empty(), test.isNoise)
	}
}

func noisyPage(look int, at time.Time) string {
	return "As of " + at.Format(time.TimeOnly) + "\n3 days ago\n[Help](https://x/?visitor=" + random(look) + ")"
}

func TestIgnored(t *testing.T) {
	_, n := watch(time.Hour, noisyPage)
	assert.Equal(t, "words", n.Ignored(Version{noisyPage(0, noon), noon, true}).String(),
		"ignored as noise: the time of the look (`12:07:20`), how long ago something was (`3 days ago`), the changing value of `visitor` in links")
	assert.Equal(t, "a quiet page", n.Ignored(Version{"Tea", noon, true}).IsZero(), true)
}

func TestNoiseIsStableAndSmall(t *testing.T) {
	_, n := watch(time.Hour, noisyPage)
	data, err := json.Marshal(n)
	assert.NoError(t, err)
	var stored Noise
	assert.NoError(t, json.Unmarshal(data, &stored))
	later := noon.Add(time.Hour)
	assert.Equal(t, "with nothing new", stored.Learn(Version{noisyPage(8, noon), noon, true}, Version{noisyPage(9, later), later, true}), n)

	_, n = watch(time.Hour, func(look int, _ time.Time) string {
		return strings.ReplaceAll(numbered("[a](https://x/%[1]d?nonce%[1]d=VALUE)\n", 500), "VALUE", random(look))
	})
	assert.Equal(t, "tokens", len(n.Tokens), maxLearnt)
}

func TestACachedCopyDoesNotHideAToken(t *testing.T) {
	start := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	for rest, want := range map[time.Duration]int{time.Minute: 1, 24 * time.Hour: 0} {
		look := func(value string, at time.Duration) Version {
			return Version{Page: true, Text: "[Help](https://example.com/help?x=" + value + ")", At: start.Add(at)}
		}
		second := look("9b1e44c7d0", 0)
		noise := Noise{}.Learn(look("3fa85f6457", 0), second).Learn(second, look("9b1e44c7d0", rest)).Learn(second, look("c0ffee12ab", 2*rest))
		if len(noise.Tokens) != want {
			t.Errorf("after the same page %v later, the tokens are %q", rest, noise.Tokens)
		}
	}
}
