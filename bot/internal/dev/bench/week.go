package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	lookEvery = 15 * time.Minute
	// One edition of a page in newsEvery is worth a post.
	newsEvery = 5
	newsMark  = "Action needed"
)

// week counts five jobs in prose, with no condition. Each has the model fetch two or three pages every 15 minutes.
func (b *bench) week(ctx context.Context) (table, error) {
	t := backgroundTable()
	spent, err := b.liveWeek(ctx, sized(b, 7*24*time.Hour, 11*time.Hour))
	t.addCounts("A week of five jobs in prose: model calls", spent.total().calls, spent.floor().calls)
	t.addCounts("That week's tokens", spent.total().tokens, spent.floor().tokens)
	t.add("That week's posts", number(spent.posts), "", "")
	return t, err
}

// proseJob is a job, and the numbers of the pages that it reads.
type proseJob struct {
	id    string
	pages []int
}

func proseJobs() []proseJob {
	return []proseJob{
		{"vendors", []int{0, 1, 2}},
		{"school", []int{3, 4}},
		{"transit", []int{5, 6, 7}},
		{"tenders", []int{8, 9}},
		{"standards", []int{10, 11, 12}},
	}
}

func (b *bench) liveWeek(ctx context.Context, length time.Duration) (result spending, err error) {
	clock := rig.NewClock(monday())
	site := httptest.NewServer(pages(clock.Now))
	defer site.Close()

	files := map[string]string{
		// The default budget would stop the jobs early each day, unless they reuse their silences.
		workspace.SettingsPath: fmt.Sprintf("allowHosts = [%q]\nbudget.dailyTokens = 1_000_000_000\n", site.Listener.Addr()),
	}
	var ids []string
	for _, job := range proseJobs() {
		ids = append(ids, job.id)
		files[jobPath(job.id)] = job.manifest(site.URL)
	}
	model := &reader{lastRead: map[string][]string{}, turns: map[string]cost{}}
	d, err := drive(ctx, b.scratch, clock, files, model.answer)
	if err != nil {
		return result, err
	}
	defer d.close(&err)

	var seen cost
	for elapsed := time.Duration(0); elapsed < length; elapsed += lookEvery {
		clock.Set(monday().Add(elapsed))
		if err := d.bot.Settle(ctx); err != nil {
			return result, err
		}
		// A week's prompts would fill the fake's memory.
		seen = seen.plus(costOf(d.Model.Calls()...))
		d.Model.Forget()
	}
	result.repeats, err = model.result()
	if err != nil {
		return result, err
	}
	result.posts = len(d.Slack.Posts())
	if want := newsIn(length); result.posts != want {
		return result, fmt.Errorf("the pages had news for %d posts, but there were %d", want, result.posts)
	}
	result.jobs, err = d.costsSince(ctx, monday(), ids, seen)
	return result, err
}

func (job proseJob) manifest(site string) string {
	message := "Look at these pages, and tell me if anything matters:"
	for _, page := range job.pages {
		message += fmt.Sprintf("\n%s/pages/%d", site, page)
	}
	return fmt.Sprintf("model = \"cheap\"\nreuse = \"12h\"\nschedule.every = \"15m\"\npayload = { kind = \"agentTurn\", message = %q, tools = [\"fetch\"] }\n", message)
}

// newsIn counts the looks of all jobs that find news, so that no token can be saved by missing some.
func newsIn(length time.Duration) (looks int) {
	for _, job := range proseJobs() {
		for elapsed := time.Duration(0); elapsed < length; elapsed += lookEvery {
			now := monday().Add(elapsed)
			if slices.ContainsFunc(job.pages, func(page int) bool {
				text := pageAt(page, now)
				return strings.Contains(text, newsMark) && text != pageAt(page, now.Add(-lookEvery))
			}) {
				looks++
			}
		}
	}
	return looks
}

// pages serves each page as it stands at the clock's time.
func pages(now func() time.Time) http.Handler {
	mux := http.NewServeMux()
	for _, job := range proseJobs() {
		for _, page := range job.pages {
			mux.HandleFunc(fmt.Sprint("/pages/", page), func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/plain; charset=utf-8")
				_, _ = io.WriteString(w, pageAt(page, now())) // The bot reports a broken read.
			})
		}
	}
	return mux
}

// pageAt returns a page's text. The pages' periods run from 18 to 30 hours, and they start out of step.
func pageAt(page int, now time.Time) string {
	period := time.Duration(18+page) * time.Hour
	headStart := period * time.Duration(page*5%13) / 13
	edition := int((now.Sub(monday()) + headStart) / period)
	headline := "Routine update"
	if edition > 0 && (edition+page)%newsEvery == 0 {
		headline = newsMark
	}
	return fmt.Sprintf("Notices, page %d, edition %d: %s\n\n%s\n", page, edition, headline, words(300))
}

var pageAddress = regexp.MustCompile(`http://[\d.:]+/pages/\d+`)

var editionLine = regexp.MustCompile(`Notices, page \d+, edition \d+: \w+ \w+`)

// editionOf returns a fetched page's first line, which comes after any account of what has changed. A failure is returned whole.
func editionOf(result string) string {
	if lines := editionLine.FindAllString(result, -1); lines != nil {
		return lines[len(lines)-1]
	}
	return result
}

// reader plays a model that fetches its task's pages one at a time, and speaks once of each edition
// that is news. It also adds up the turns that read the same pages as their job's turn before.
type reader struct {
	mu sync.Mutex
	// lastRead holds the pages of each job's latest turn, by the address of its first page.
	lastRead map[string][]string
	// turns holds the cost so far of each job's turn in progress, under the same key.
	turns   map[string]cost
	repeats cost
	err     error
}

func (r *reader) answer(call llmtest.Call) llmtest.Reply {
	var addresses, read []string
	for _, message := range call.Messages {
		switch message.Role {
		case "user":
			addresses = append(addresses, pageAddress.FindAllString(message.Text, -1)...)
		case "tool":
			read = append(read, editionOf(message.Text))
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(addresses) == 0 {
		r.err = fmt.Errorf("a call names no page:\n%s", call.Prompt())
		return llmtest.Say(silence)
	}
	job := addresses[0]
	r.turns[job] = r.turns[job].plus(costOf(call))
	if len(read) < len(addresses) {
		return llmtest.Use("fetch", map[string]string{"url": addresses[len(read)]})
	}

	before := r.lastRead[job]
	if slices.Equal(read, before) {
		r.repeats = r.repeats.plus(r.turns[job])
	}
	r.lastRead[job] = read
	delete(r.turns, job)
	reply := silence
	for _, page := range read {
		if !strings.Contains(page, "Notices, page") {
			r.err = fmt.Errorf("a page could not be read: %s", page)
		}
		if strings.Contains(page, newsMark) && !slices.Contains(before, page) {
			reply = words(40)
		}
	}
	return llmtest.Say(reply)
}

// result returns the cost of the repeated turns, or what made the turns unfit to count.
func (r *reader) result() (cost, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.repeats, r.err
}
