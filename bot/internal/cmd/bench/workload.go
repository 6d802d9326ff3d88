package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const silence = "NO_REPLY"

// These texts are about as long as those with which the peers were measured: 25, 21, 41 and 154 tokens of o200k.
const (
	checklist = `- Check for urgent unread mail
- Check the calendar for the next two hours
- Remind me of overdue promises
`
	task         = "Look over the state of the nightly backups and tell me in one line if anything needs my attention today."
	questionForm = "Point %d: I am planning the storage migration for the billing team next week. " +
		"What should I check before we move the second database, and who needs to know about it before the end of Friday?"
	answerText = "Start with the backups: restore last night's copy to a spare machine, and compare the row counts with production. " +
		"Then look at replication lag during the busiest hour, since the cutover needs it to stay under a few seconds. " +
		"List every service that holds a connection string, including the reporting jobs that run only at the end of the month. " +
		"Agree on a rollback point, and write down who can call it. " +
		"Tell the billing lead, the support desk and whoever is on call, at least two working days ahead, with the window and the expected downtime. " +
		"Finance should hear too, because invoices go out on Friday morning. " +
		"Afterwards, keep the old database read-only for a week, and watch the error rates and slow queries each day, before you finally switch it off."
	// notes is what the fake model's summaries are made of.
	notes = "Open: restore test of the 14 March backup (Tue); confirm the cutover window with billing, 22:00-23:30; tell support and on-call by Wed. " +
		"Decided: second database moves first; rollback if lag passes 5 s; old copy stays read-only for 7 days. " +
		"Facts: invoices go out Friday 09:00; month-end reports hold their own connection strings; prefers short answers."
)

func question(turn int) string { return fmt.Sprintf(questionForm, turn) }

// words returns so many words of notes.
func words(count int) string {
	stock := strings.Fields(notes)
	chosen := make([]string, count)
	for i := range chosen {
		chosen[i] = stock[i%len(stock)]
	}
	return strings.Join(chosen, " ")
}

var wordLimit = regexp.MustCompile(`Use at most (\d+) words`)

// summaryFor returns the longest summary that a prompt allows, if it asks for one.
func summaryFor(prompt string) (string, bool) {
	match := wordLimit.FindStringSubmatch(prompt)
	if match == nil {
		return "", false
	}
	limit, _ := strconv.Atoi(match[1]) // digits
	return words(limit), true
}

func jobPath(id string) string { return "manifests/" + id + ".toml" }

// isolatedJob calls the model at first, and then at this interval.
func isolatedJob(first time.Time, every string) string {
	return fmt.Sprintf("schedule = { every = %q, anchor = %q }\npayload = { kind = \"agentTurn\", message = %q }\n", every, first.UTC().Format(time.RFC3339), task)
}

// watcher is a typical job, whose one slot of the year is months away.
func watcher(i int) string {
	return fmt.Sprintf(`description = "Market news %[1]d"
model = "cheap"
when = "len(news.new) > 0"
postWhen = "result.score >= 6"
schedule = { cron = "%[2]d 9 1 %[3]d *" }
sources.news = { kind = "feed", url = "http://127.0.0.1/%[1]d.xml" }
payload = { kind = "agentTurn", message = "Pick the stories that matter on {{ weekday }}." }
output.score = { type = "number", description = "0-10" }
`, i, i%60, time.Now().AddDate(0, 6, 0).Month())
}

// manifestsOf returns so many jobs' files.
func manifestsOf(count int, job func(i int) string) map[string]string {
	files := map[string]string{}
	for i := range count {
		files[jobPath(fmt.Sprint("job", i))] = job(i)
	}
	return files
}
