package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/workspace"
)

// manyItems shows how one run grows with the number of a feed's new items.
func (b *bench) manyItems(ctx context.Context) (table, error) {
	t := labelled("Growth with new items", "New items", "From the feed's answer to the post",
		"Over the first column (target: at most 12)", "Model calls", "Items that the model saw", "The largest prompt, in tokens")
	var first time.Duration
	for _, items := range sized(b, []int{500, 5000}, []int{3, 30}) {
		var calls []llmtest.Call
		took, err := repeat(b.runs, func(int) (took time.Duration, err error) {
			took, calls, err = b.timeItems(ctx, items)
			return took, err
		})
		if err != nil {
			return t, err
		}
		first = cmp.Or(first, median(took))
		largest, seen := 0, map[string]bool{}
		for _, call := range calls {
			largest = max(largest, call.Tokens)
			for _, title := range storyTitle.FindAllString(call.Prompt(), -1) {
				seen[title] = true
			}
		}
		if len(seen) != items {
			return t, fmt.Errorf("the model saw %d of %d new items", len(seen), items)
		}
		t.addColumn(number(items), took.String(), ratio(median(took), first), number(len(calls)), number(len(seen)), number(largest))
	}
	return t, nil
}

// timeItems has a feed gain so many items between two looks of a new process. It returns
// how long the second look's run took to post, and its calls to the model.
func (b *bench) timeItems(ctx context.Context, items int) (took time.Duration, calls []llmtest.Call, err error) {
	web := newStepSite("application/rss+xml")
	defer web.close()
	s, err := b.newSite(b.binaries[today], map[string]string{
		workspace.SettingsPath: "budget.dailyTokens = 100_000_000\n",
		jobPath("news"): fmt.Sprintf(`when = "len(news.new) > 0"
schedule.every = "1s"
sources.news = { kind = "feed", url = %q }
payload = { kind = "agentTurn", message = "Pick the stories that matter." }`, web.url),
	})
	if err != nil {
		return 0, nil, err
	}
	defer s.close(&err)
	defer web.close() // The program would wait for its last request.
	const digest = "Chip makers are up."
	s.Model.Script(func(llmtest.Call) llmtest.Reply { return llmtest.Say(digest) })
	if _, err := s.start(ctx); err != nil {
		return 0, nil, err
	}
	var began time.Time
	for _, body := range []string{stories(0), stories(items)} {
		answer, err := web.next(ctx)
		if err != nil {
			return 0, nil, fmt.Errorf("waiting for a look: %w\n%s", err, s.log)
		}
		began = time.Now()
		answer <- body
	}
	posts, err := s.Slack.WaitPosts(ctx, 1)
	took = time.Since(began)
	if err != nil || !strings.Contains(posts[0].Text, digest) {
		return 0, nil, errors.Join(err, fmt.Errorf("the run did not post the model's answer: the posts are %+v\n%s", posts, s.log))
	}
	return took, s.Model.Calls(), nil
}

var storyTitle = regexp.MustCompile(`Story \d+:`)

// stories returns a feed of so many items, newest first.
func stories(count int) string {
	var items strings.Builder
	now := time.Now()
	for i := range count {
		fmt.Fprintf(&items, `<item><title>Story %[1]d: export orders beat forecasts</title><link>https://example.com/markets/%[1]d</link>
<pubDate>%[2]s</pubDate><description>%[3]s</description></item>`, i, now.Add(-time.Duration(i)*time.Second).Format(time.RFC1123Z), words(15))
	}
	return `<rss version="2.0"><channel><title>Markets</title>` + items.String() + `</channel></rss>`
}
