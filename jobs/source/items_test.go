package source_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/llm"
)

// watchList watches a JSON list in a file.
func watchList(t testing.TB, keys string, args ...any) *watcher {
	t.Helper()
	return watch(t, `kind = "file"; path = "list"; items = "s.json"; %s`, fmt.Sprintf(keys, args...))
}

func (w *watcher) see(list string) reading {
	w.t.Helper()
	w.write("list", list)
	return w.look()
}

// numbers is the JSON list from one number up to, but not with, another.
func numbers(from, to int) string {
	all := []int{}
	for n := from; n < to; n++ {
		all = append(all, n)
	}
	text, _ := json.Marshal(all)
	return string(text)
}

func TestItemsWaitTheirTurn(t *testing.T) {
	w := watchList(t, `limit = 2`)
	w.see(`[1, 2, 3]`).has("s.new", "1, 2")
	w.see(`[1, 2, 3]`).has("s.new", "1, 2").handle()
	w.see(`[1, 2, 3]`).has("s.new", "") // at the first look, what is past limit is old
	w.see(`[4, 4, 5, 6, 7]`).has("s.new", "4, 5").handle()
	w.see(`[8]`).has("s.new", "6, 7").has("s.items", "8").handle()
	w.see(`broken`).fails("not JSON").has("s.new", "8").handle()
	w.see(`[1, 8, 4]`).has("s.new", "")
}

func TestBaselineIsTheFirstGoodLook(t *testing.T) {
	w := watchList(t, `firstRun = "baseline"`)
	w.look().fails("does not exist")
	w.see(`[1, 2]`).has("s.new", "")
	w.see(`[3, 1, 2]`).has("s.new", "3")
}

func TestItemsExpireAtMaxAge(t *testing.T) {
	w := watchList(t, `maxAge = "1h"`)
	w.see(`[1]`)
	w.world.Now = w.world.Now.Add(time.Hour)
	w.see(`[1, 2]`).has("s.new", "1, 2")
	w.world.Now = w.world.Now.Add(time.Second)
	w.see(`[1, 2]`).has("s.new", "2")
	w.world.Now = w.world.Now.Add(time.Hour)
	w.see(`broken`).has("s.new", "")
}

func TestAWaitingItemThatTheFilterNowRefusesIsDropped(t *testing.T) {
	w := watchList(t, `id = "item.n"; filter = "item.open"`)
	w.see(`[{"n": 1, "open": true}, {"n": 2, "open": true}]`).has("map(s.new, .n)", "1, 2")
	w.see(`[{"n": 1, "open": false}, {"open": false}]`).has("map(s.new, .n)", "2").handle()
	w.see(`[{"n": 1, "open": true}]`).has("map(s.new, .n)", "1")
}

func TestEditingCompareKeepsTheItems(t *testing.T) {
	w := watchList(t, ``)
	w.see(`[1]`).handle()
	w.see(`[1, 2]`)
	w.edit(`kind = "file"; path = "list"; items = "s.json"; compare = "len(s.json)"`)
	w.see(`[1, 3]`).has("s.new", "2, 3").has("s.changed", "false")
}

func TestEveryNewItemIsShownBeforeItIsHandled(t *testing.T) {
	list, boxes := watchList(t, `show = "all"; maxTokens = 10`), watch(t, `kind = "file"; path = "list"; maxTokens = 30`)
	var checklist string
	for n := 1000; n < 1020; n++ {
		checklist += fmt.Sprintf("- [ ] %d\n", n)
	}
	for w, content := range map[*watcher]string{list: numbers(1000, 1020), boxes: checklist} {
		var seen string
		for runs := 0; len(w.see(content).New) > 0 && runs < 20; runs++ {
			r := w.look()
			seen += r.Prompt()
			r.handle()
		}
		for n := 1000; n < 1020; n++ {
			equal(t, fmt.Sprint(n, " was shown"), strings.Contains(seen, strconv.Itoa(n)), true)
		}
		w.look().has("len(s.new)", "0")
	}
}

func TestFilterAndID(t *testing.T) {
	w := watchList(t, `id = "item.n"; filter = "item.votes > hour"; limit = 1`)
	w.see(`[{"n": 1, "votes": 3}, {"n": 2, "votes": 10}]`).has("map(s.new, .n)", "2").has("len(s.items)", "1")
	w.see(`[{"n": 1, "votes": 4}, {"n": 2, "votes": 11}]`).has("map(s.new, .votes)", "11").handle()
	w.see(`[{"n": 1, "votes": 5}, {"n": 2, "votes": 11}]`).has("[len(s.new), s.changed]", "0, false")
	w.see(`[{"n": 2, "votes": 12}, {"n": 1, "votes": 10}]`).has("map(s.new, .n)", "1")

	w.see(`[{"n": 1, "votes": 10}, {"votes": 10}]`).fails("id: item 2 has no item.n: name a field that every item has")
	w.see(`[{"n": 1, "votes": "many"}]`).fails("filter, at item 1: ")
	w.see(`{"n": 1}`).fails("items: s.json is not a list: name the field that holds one")
	w.see(`null`).fails("items: s.json is not in the answer")
}

func TestItemsThatDifferAreToldApart(t *testing.T) {
	watchList(t, ``).see(`[{"a": 1, "b": 2}, {"b": 2, "a": 1}, 9007199254740992, 9007199254740993, null]`).has("len(s.new)", "4")
	watchList(t, `id = "date(item)"`).see(`["2027-01-05T09:00:01Z", "2027-01-05T09:00:02Z"]`).has("len(s.new)", "2")
	watchList(t, `id = "item.link"`).see(`[{"link": "", "n": 1}, {"link": "", "n": 2}]`).has("len(s.new)", "2")
}

func TestItemsThatMaxTokensLeavesOutStayNew(t *testing.T) {
	w := watchList(t, `maxTokens = 6`)
	list := `["a&b<c>", "second", "third!", "` + strings.Repeat("x", 40) + `", "\\u0026"]`
	for _, want := range []struct {
		prompt   string
		warnings []string
	}{
		{prompt: "\"a&b<c>\"\n\"second\"\n[3 more items are not shown]"},
		{prompt: "\"third!\"\n[2 more items are not shown]"},
		{prompt: `"` + strings.Repeat("x", 23) + "…[cut: the rest is not shown]\n[1 more items are not shown]", warnings: []string{"cut"}},
		{prompt: `"\\u0026"`},
		{prompt: "[nothing]"},
	} {
		r := w.see(list).warns(want.warnings...)
		equal(t, "prompt", r.Prompt(), want.prompt)
		r.handle()
		list = `[]`
	}

	all := watchList(t, `show = "all"`)
	all.see(`[1]`).handle()
	equal(t, "show = all", all.see(`[1, 2]`).Prompt(), "1\n2")
}

func TestOneRunShowsAllThatIsNew(t *testing.T) {
	w := watchList(t, ``)
	w.see(numbers(0, 50)).has("len(s.new)", "20").handle() // A first look leaves out the archive.
	r := w.see(numbers(0, 3050)).has("len(s.new)", "3000").warns()
	equal(t, "lines", strings.Count(r.Prompt(), "\n")+1, 3000)
	r.handle()
	w.look().has("len(s.new)", "0")
}

func TestALineThatKeepsGrowingIsTold(t *testing.T) {
	w := watchList(t, `limit = 1`)
	w.see(`[]`).handle()
	w.see(numbers(0, 3)).warns().handle()
	w.see(numbers(0, 6)).warns().handle()
	w.see(numbers(0, 9)).warns("behind")
}

func TestAnItemIsDeadLetteredAtItsThirdRejection(t *testing.T) {
	reject := func(w *watcher, list string) string {
		r := w.see(list)
		state, aside := r.Rejected(nil)
		w.save(state)
		var samples []string
		for _, item := range aside {
			samples = append(samples, item.Sample())
		}
		return strings.Join(samples, " ")
	}
	shown, unseen := watchList(t, `limit = 2`), watchList(t, `show = "none"`)
	for _, step := range [][2]string{{`[1]`, ""}, {`[1, 2, 3]`, ""}, {`[1, 2, 3]`, "1"}, {`[1, 2, 3]`, "2"}} {
		equal(t, "dead-lettered", reject(shown, step[0]), step[1])
		equal(t, "dead-lettered unseen", reject(unseen, step[0]), "")
	}
	shown.see(`[1, 2, 3]`).has("s.new", "3")
}

func TestStateIsBounded(t *testing.T) {
	w := watchList(t, `limit = 100`)
	w.see(`[]`)
	r := w.see(numbers(0, 10_200)).warns("full")
	equal(t, "items stored", len(r.Handled().Waiting), 10_000)

	w = watchList(t, ``)
	w.see(`[]`)
	var sizes []int
	for thousand := 10; thousand < 18; thousand++ {
		r := w.see(numbers(thousand*1000, (thousand+1)*1000))
		r.handle()
		sizes = append(sizes, len(r.Handled().Old))
	}
	equal(t, "ids remembered", sizes[7], sizes[6])
	w.see(numbers(13_000, 14_000)).has("len(s.new)", "0")
}

// shownNumbers returns the lines of a prompt that are items, and not remarks in brackets.
func shownNumbers(r reading) string {
	return strings.Join(regexp.MustCompile(`(?m)^\d+$`).FindAllString(r.Prompt(), -1), "\n")
}

// Items come and go while runs crash, stop, are rejected or finish. Each item that a saved look saw ends up handled or dead-lettered, once.
func TestEachItemIsHandledExactlyOnce(t *testing.T) {
	assert.Long(t)
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		maxTokens := 1 + random.IntN(8)
		w := watchList(t, `limit = %d; maxTokens = %d`, 1+random.IntN(6), maxTokens)
		w.see(`[]`)
		seen, taken := map[string]bool{}, map[string]int{}
		finish := func(r reading, shown string) {
			for _, item := range strings.Fields(shown) {
				taken[item]++
			}
			r.handle()
		}
		for step := range 50 {
			var present []string
			for range random.IntN(8) {
				present = append(present, strconv.Itoa(1000+step+random.IntN(20)))
			}
			list, before := "["+strings.Join(present, ",")+"]", w.saved
			if random.IntN(6) == 0 {
				list, present = "unreadable", nil
			}
			r := w.see(list)
			shown := shownNumbers(r)
			if llm.Estimate(shown) > maxTokens {
				t.Fatalf("seed %d: %q is over %d tokens", seed, shown, maxTokens)
			}
			switch random.IntN(5) {
			case 0: // a crash saves nothing
				w.saved, present = before, nil
			case 1: // `when` stops the run
			case 2, 3:
				state, aside := r.Rejected(nil)
				for _, item := range aside {
					taken[item.Sample()]++
				}
				w.save(state)
			default:
				finish(r, shown)
			}
			for _, item := range present {
				seen[item] = true
			}
		}
		for range len(seen) {
			r := w.see(`[]`)
			finish(r, shownNumbers(r))
		}
		var wrong []string
		for item := range seen {
			if taken[item] != 1 {
				wrong = append(wrong, fmt.Sprintf("%s×%d", item, taken[item]))
			}
		}
		if slices.Sort(wrong); len(wrong) > 0 || len(taken) != len(seen) {
			t.Errorf("seed %d: %d items seen, %d taken; not once: %v", seed, len(seen), len(taken), wrong)
		}
	}
}
