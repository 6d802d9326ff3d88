package source_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/source"

	"github.com/vigil/vigil/jobs/llm"
)

// rows returns lines that a format makes of the numbers from 0.
func rows(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

func watchText(t *testing.T, keys string) *watcher {
	t.Helper()
	return watch(t, `kind = "file"; path = "list"; %s`, keys)
}

func TestAddedAndRemoved(t *testing.T) {
	w := watchText(t, "")
	w.see("Basic 10\nFamily 20").has("s.added + s.removed", "")
	w.see("Basic 10\nTeam 30").has("[s.added, s.removed]", "Team 30, Family 20")
	w.see("Basic 10\nTeam 30\nPro 50").has("[s.added, s.removed]", "Team 30\nPro 50, Family 20").handle()
	w.see("Basic 10\nTeam 30\nPro 50").has("s.added + s.removed", "")

	if _, err := watchList(t, "").see("[]").eval("s.added"); err == nil {
		t.Error("a source with items has the field added")
	}
}

func TestManyEditsLeaveTheOtherLinesOut(t *testing.T) {
	w := watchText(t, "")
	w.see("up\ndown\n" + rows(400, "service %d\nup"))
	w.see("up\ndown\n"+rows(400, "service %d\ndown")).has(`s.added contains "service"`, "false").has(`len(split(s.added, "\n"))`, "400")
}

func TestTheModelSeesAChangeFirst(t *testing.T) {
	w := watchText(t, "maxTokens = 60")
	w.see(rows(300, "row %d") + "Billing is fine\nEnd")
	r := w.see(rows(300, "row %d") + "Billing is down\nEnd")
	const want = "[what has changed]\nrow 298\nrow 299\n[removed] Billing is fine\n[added] Billing is down\nEnd\n\n[the whole text, as it is now]\nrow 0\n"
	// The labels come on top of maxTokens.
	if got := r.Prompt(); !strings.HasPrefix(got, want) || llm.Estimate(got) > 60+20 {
		t.Errorf("got %q", got)
	}
	r.handle()
	w.look().has("s.changed", "false")
}

func TestAChangeInOneLongLineIsShown(t *testing.T) {
	w := watchText(t, "maxTokens = 100")
	members := strings.ReplaceAll(rows(2000, `"k%d":1,`), "\n", "")
	w.see("{" + members + `"price":5}`)
	equal(t, "the new price is shown", strings.Contains(w.see("{"+members+`"price":4}`).Prompt(), `[added] "price":4}`), true)
}

func TestAJobWithoutAConditionIsShownTheChangeToo(t *testing.T) {
	w := watchText(t, "")
	w.when(true)
	w.see("open").handle()
	equal(t, "the change is shown", strings.Contains(w.see("closed").Prompt(), "[removed] open\n[added] closed"), true)
}

func TestWithCompareOneRunHandlesTheChange(t *testing.T) {
	w := watchText(t, `maxTokens = 60; compare = "s.text contains 'v2'"`)
	w.see(rows(100, "noise %d") + "v1")
	r := w.see(rows(100, "other noise %d") + "v2")
	equal(t, "the value is shown", strings.HasPrefix(r.Prompt(), "[s.text contains 'v2' is now: true]"), true)
	r.handle()
	w.look().has("s.changed", "false")
}

// A change is shown in one run, unless maxTokens caps it. Then it stays a change until each of its lines has been shown, once.
func TestEachLineOfAChangeIsShownOnce(t *testing.T) {
	addedLine := regexp.MustCompile(`\[added\] (new \d+)`)
	for _, keys := range []string{"", "maxTokens = 80"} {
		for seed := range uint64(5) {
			random := rand.New(rand.NewPCG(seed, 0))
			before := strings.Split(rows(200, "row %d"), "\n")
			after := slices.Clone(before)
			var want, got []string
			for i := range 60 {
				at := random.IntN(len(after))
				if strings.HasPrefix(after[at], "row") {
					after = slices.Delete(after, at, at+random.IntN(2))
				}
				want = append(want, fmt.Sprint("new ", i))
				after = slices.Insert(after, at, want[i])
			}
			w := watchText(t, keys)
			w.see(strings.Join(before, "\n"))
			runs := 0
			for r := w.see(strings.Join(after, "\n")); r.Changed() && runs < 200; r = w.look() {
				for _, match := range addedLine.FindAllStringSubmatch(r.Prompt(), -1) {
					got = append(got, match[1])
				}
				r.handle()
				runs++
			}
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) || (runs == 1) != (keys == "") || runs == 200 {
				t.Errorf("%q, seed %d: %d runs showed %q", keys, seed, runs, got)
			}
		}
	}
}

func TestItemsThatMaxTokensKeepsOutOfATemplateStayNew(t *testing.T) {
	w := watchList(t, `maxTokens = 5; show = "none"`)
	w.UsedBy(source.Usage{Anywhere: only("s.new"), When: only(), Template: only("s.new"), Model: true})
	w.see(`[1000, 1001]`).handle()
	r := w.see(`[1000, 1001, 1002, 1003, 1004, 1005]`)
	r.Value = r.Capped()
	r.has("s.new", "1002, 1003").handle()
	w.look().has("s.new", "1004, 1005")
}

func TestAJobThatWaitsForAPagesChangeIsShownLittleElse(t *testing.T) {
	site := newSite(t)
	waits, reads := watch(t, `kind = "http"; url = %q`, site.url), watch(t, `kind = "http"; url = %q`, site.url)
	waits.when(true, "s.changed")
	reads.when(true)
	article := rows(400, "<p>Paragraph %d of the terms.</p>") + "<h2>Fees</h2>"
	site.answer(200, "text/html", article+"<p>The fee is 10.</p>")
	waits.look()
	reads.look().handle()
	site.answer(200, "text/html", article+"<p>The fee is 12.</p>")
	for _, w := range []*watcher{waits, reads} {
		prompt := w.look().Prompt()
		assert.Contains(t, prompt, "Fees\n[removed] The fee is 10.\n[added] The fee is 12.")
		equal(t, "the rest of the page is shown", strings.Contains(prompt, "Paragraph 200 "), w == reads)
	}
}

func TestNoiseIsNoChangeButAPriceThatAlwaysMovesIs(t *testing.T) {
	site := newSite(t)
	w := watch(t, `kind = "http"; url = %q`, site.url)
	see := func(minutes, price int) reading {
		site.answer(200, "text/html", fmt.Sprintf("<h1>Kettle</h1><p>Updated %d minutes ago</p><p>Price: %d</p>", minutes, price))
		w.world.Now = w.world.Now.Add(time.Minute)
		return w.look()
	}
	see(2, 10).handle()
	assert.Contains(t, see(3, 10).has("s.changed", "false").Summary().String(), "minutes ago")
	for price := 11; price < 16; price++ {
		r := see(price, price).has("s.changed", "true")
		diff, err := r.eval("s.diff")
		assert.NoError(t, err)
		assert.Contains(t, diff, fmt.Sprintf("~~%d~~ **%d**", price-1, price))
		assert.Lacks(t, diff, "minutes")
		r.handle()
	}
}

func TestANewSelectorComparesLikeWithLike(t *testing.T) {
	for price, want := range map[string]string{"10": "false, 10", "12": "true, 10"} {
		site := newSite(t)
		w := watch(t, `kind = "http"; url = %q`, site.url)
		site.answer(200, "text/html", "<h1>Kettle</h1><p>10</p>")
		w.look().handle()
		w.edit(`kind = "http"; url = %q; selector = "p"`, site.url)
		site.answer(200, "text/html", "<h1>A fine kettle</h1><p>"+price+"</p>")
		w.look().has("[s.changed, s.previous.text]", want)
	}
}
