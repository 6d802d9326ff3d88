package source_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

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
	if got := r.Prompt(); !strings.HasPrefix(got, want) || llm.Estimate(r.Excerpt().Text) > 60 {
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
	w.UsedBy(func(string) bool { return false })
	first := w.see("open")
	first.Prompt()
	first.handle()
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

// However a change reaches the model, it stays a change until each of its lines has been shown, once.
func TestAChangeThatDoesNotFitIsShownOverSeveralRuns(t *testing.T) {
	template := func(field string) func(reading) string {
		return func(r reading) string {
			r.Fit(func(path string) bool { return path == "s."+field })
			text, err := r.eval("s." + field)
			assert.NoError(t, err)
			if field == "added" {
				return "[added] " + strings.ReplaceAll(text, "\n", "\n[added] ")
			}
			return text
		}
	}
	addedLine := regexp.MustCompile(`\[added\] (new \d+)`)
	for way, show := range map[string]func(reading) string{"prompt": reading.Prompt, "added": template("added"), "text": template("text")} {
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
			w := watchText(t, "maxTokens = 80")
			w.see(strings.Join(before, "\n"))
			runs := 0
			for r := w.see(strings.Join(after, "\n")); r.Changed() && runs < 200; r = w.look() {
				for _, match := range addedLine.FindAllStringSubmatch(show(r), -1) {
					got = append(got, match[1])
				}
				r.handle()
				runs++
			}
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) || runs < 2 || runs == 200 {
				t.Errorf("%s, seed %d: %d runs showed %q", way, seed, runs, got)
			}
		}
	}
}

func TestItemsThatATemplateOrASmallRoomLeavesOutStayNew(t *testing.T) {
	w := watchList(t, "maxTokens = 5")
	w.see(`[1000, 1001]`).handle()
	r := w.see(`[1000, 1001, 1002, 1003, 1004, 1005]`)
	r.Fit(func(path string) bool { return path == "s.items" })
	r.has("s.items", "1002, 1003, 1004").handle()
	w.look().has("s.new", "1005")

	w = watchList(t, "")
	r = w.see(`[1000, 1001]`)
	equal(t, "prompt", r.PromptWithin(1), "1000\n[1 more items are not shown]")
	r.handle()
	w.look().has("s.new", "1001")
}
