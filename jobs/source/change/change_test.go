package change

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/assert"
)

func pages(before, after string) Change {
	return Between(Version{Text: before, Page: true}, Version{Text: after, Page: true}, Noise{})
}

func texts(before, after string) Change {
	return Between(Version{Text: before}, Version{Text: after}, Noise{})
}

func numbered(format string, n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func TestAddedAndRemoved(t *testing.T) {
	members, sentences := numbered(`"k%d":0,`, 300), numbered(" Sentence %d.", 200)
	for name, test := range map[string]struct {
		change         Change
		added, removed string
	}{
		"lines":            {texts("a\nb\n\nc", "a\nx\nc\ny"), "x\ny", "b"},
		"order":            {pages("first\nsecond\nthird", "third\nfirst\nsecond"), "third", "third"},
		"compact JSON":     {texts(members, strings.Replace(members, `"k70":0`, `"k70":1`, 1)), `"k70":1,`, `"k70":0,`},
		"long paragraph":   {pages(sentences, strings.Replace(sentences, " 70.", " 7a.", 1)), " Sentence 7a.", " Sentence 70."},
		"noise beside it":  {pages("1 day ago\n39", "2 days ago\n41"), "41", "39"},
		"no noise in text": {texts("1 day ago", "2 days ago"), "2 days ago", "1 day ago"},
		"many edits":       {texts(numbered("same %[1]d\nold %[1]d\n", 500), numbered("same %d\n", 500)), "", strings.TrimSpace(numbered("old %d\n", 500))},
	} {
		assert.Equal(t, name, []string{test.change.Added(), test.change.Removed()}, []string{test.added, test.removed})
	}
}

func TestForModel(t *testing.T) {
	long := numbered("w%d ", 100)
	for name, test := range map[string]struct {
		change Change
		want   string
	}{
		"nothing": {pages("a", "a"), ""},
		"spacing": {texts("a\nb", "a\n\nb "), "[only spaces or line breaks differ]"},
		"heading and neighbours": {pages("# Top\n## Fees\na\nb\n[c](https://x/c)\nNow 3\nd\ne", "# Top\n## Fees\na\nb\n[c](https://x/c)\nNow 4\nd\ne"),
			"## Fees\n…\nb\n[c]\n[removed] Now 3\n[added] Now 4\nd"},
		"old link":     {pages("See [it](https://x/1) soon", "See [it](https://x/1) now"), "[removed] See [it] soon\n[added] See [it] now"},
		"changed link": {pages("See [it](https://x/1)", "See [it](https://x/2)"), "[removed] See [it](https://x/1)\n[added] See [it](https://x/2)"},
		"new link":     {pages("a", "a\n[b](https://x/b) [c](https://x/b)"), "a\n[added] [b](https://x/b) [c]"},
		"long line": {pages(long, strings.Replace(long, "w50", "new", 1)),
			"[removed] … w40 w41 w42 w43 w44 w45 w46 w47 w48 w49 w50 w51 w52 w53 w54 w55 w56 w57 w58 w59 w60 …\n" +
				"[added] … w40 w41 w42 w43 w44 w45 w46 w47 w48 w49 new w51 w52 w53 w54 w55 w56 w57 w58 w59 w60 …"},
	} {
		assert.Equal(t, name, test.change.ForModel(), test.want)
	}
}

func TestForModelHasEveryWordAndFewAddresses(t *testing.T) {
	got := pages("a", numbered("[word%[1]d](https://x/"+strings.Repeat("y", 100)+"%[1]d) ", 2000)).ForModel()
	assert.Equal(t, "words", strings.Count(got, "word"), 2000)
	if addresses := strings.Count(got, "https://"); addresses == 0 || addresses > 200 {
		t.Errorf("it has %d addresses", addresses)
	}
	for line := range strings.Lines(got) {
		if len(line) > longLine+20 {
			t.Errorf("a line has %d bytes", len(line))
		}
	}
}

func TestForPerson(t *testing.T) {
	long := numbered("w%d ", 60)
	for name, test := range map[string]struct {
		change Change
		want   string
	}{
		"word":          {pages("## Basic\nFree\n## Team\nIt costs 12.50 a seat.", "## Basic\nFree\n## Team\nIt costs 15.50 a seat."), "## Team\nIt costs ~~12.50~~ **15.50** a seat."},
		"Chinese":       {pages("收到後七天內可退貨。", "收到後三天內可退貨。"), "收到後~~七~~ **三**天內可退貨。"},
		"whole lines":   {pages("a\nOld news\nb", "a\nb\nMore to come"), "~~Old news~~\n**More to come**"},
		"replaced line": {pages("Sold out", "In stock"), "~~Sold out~~ **In stock**"},
		"line before":   {pages("The fee is 3 euros", "New\nThe fee is 4 euros"), "**New**\nThe fee is ~~3~~ **4** euros"},
		"link's words":  {pages("See [the old plan](https://x/1) here", "See [the new plan](https://x/1) here"), "See the ~~old~~ **new** plan here"},
		"link's target": {pages("See [it](https://x/1)", "See [it](https://x/2)"), "See it ~~https://x/1~~ **https://x/2**"},
		"now a link":    {pages("See the plan here", "See [the plan](https://x/1) here"), "See the plan **https://x/1** here"},
		"brackets":      {texts(`a = [1, 2]`, `a = [1, 3]`), "a = [1, ~~2~~ **3**]"},
		"long line":     {pages(long+"end", long+"stop"), "… w50 w51 w52 w53 w54 w55 w56 w57 w58 w59 ~~end~~ **stop**"},
	} {
		assert.Equal(t, name, test.change.ForPerson(), test.want)
	}
}

func TestBrief(t *testing.T) {
	text := "[a](https://x.org/A_(b)?c=1)\n\n[again](https://x.org/A_(b)?c=1) [long](https://y.org/" + strings.Repeat("z", 300) + ") (aside)"
	assert.Equal(t, "text", Brief(text), "[a](https://x.org/A_(b)?c=1)\n\n[again] [long](y.org/…) (aside)")
}

func FuzzBetween(f *testing.F) {
	f.Add("# A\n[a](https://x/?t=1a2b3c) 12:00", "# A\n[a](https://x/?t=4d5e6f) 12:01", true)
	f.Add("3 分鐘前 ]( ~~9~~", "© 2026 Dec 31, 2026 at 1:05 pm](x)", true)
	f.Add("a\n\n b", strings.Repeat("一，", 300), false)
	f.Fuzz(func(t *testing.T, old, now string, isPage bool) {
		before, after := Version{old, noon, isPage}, Version{now, noon.Add(time.Minute), isPage}
		n := Noise{}.Learn(before, after)
		c := Between(before, after, n)
		assert.Equal(t, "empty", c.Empty(), n.Digest(before) == n.Digest(after))
		assert.Equal(t, "nothing for the model", c.ForModel() == "", c.Empty())
		all := c.ForModel() + c.ForPerson() + c.Added() + c.Removed() + Brief(now) + n.Ignored(after).String()
		if utf8.ValidString(old) && utf8.ValidString(now) && !utf8.ValidString(all) {
			t.Errorf("a character was split: %q", all)
		}
	})
}

func BenchmarkBetween(b *testing.B) {
	const n = 50_000
	before := numbered("line %d is as it was\n", n)
	for name, after := range map[string]string{
		"one line":   strings.Replace(before, "line 777 ", "row 777 ", 1),
		"every line": numbered("row %d has other words now\n", n),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				texts(before, after).ForModel()
			}
		})
	}
}
