package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/llmtest"
)

const silence = "NO_REPLY"

// These texts are about as long as those with which the peers were measured: 25, 21, 41 and 154 tokens of o200k.
const (
	checklist = `- Check for urgent unread mail
- Check the calendar for the next two hours
- Remind me of overdue promises
`
	// backupTask is the prompt of an isolated job.
	backupTask   = "Look over the state of the nightly backups and tell me in one line if anything needs my attention today."
	questionForm = "Point %d: I am planning the storage migration for the billing team next week. " +
		"What should I check before we move the second database, and who needs to know about it before the end of Friday?"
	// chatAnswer is what the fake model says in chat.
	chatAnswer = "Start with the backups: restore last night's copy to a spare machine, and compare the row counts with production. " +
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

// question returns what the owner asks in a turn of chat.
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

var pointNumber = regexp.MustCompile(`Point (\d+):`)

// latestPoint returns a label, always of four bytes, for the last of the owner's questions in a text.
// Answers and summaries carry it, so that a new talk is news to whatever reads only a part of it.
func latestPoint(text string) string {
	latest := 0
	for _, match := range pointNumber.FindAllStringSubmatch(text, -1) {
		latest, _ = strconv.Atoi(match[1]) // The pattern matches only digits.
	}
	return fmt.Sprintf("#%03d", latest)
}

// answerTo returns chatAnswer, at the same length, with a label for the question at each end.
func answerTo(asked string) string {
	point := latestPoint(asked)
	return strings.NewReplacer("Start with", "For "+point+", ", "finally", "("+point+") ").Replace(chatAnswer)
}

var wordLimit = regexp.MustCompile(`Use at most (\d+) words`)

// summaryFor returns the longest summary that a prompt allows, if it asks for one.
func summaryFor(prompt string) (string, bool) {
	match := wordLimit.FindStringSubmatch(prompt)
	if match == nil {
		return "", false
	}
	limit, _ := strconv.Atoi(match[1]) // The pattern matches only digits.
	return latestPoint(prompt) + ":" + strings.TrimPrefix(words(limit), "Open:"), true
}

// jobPath returns the path of a job's manifest in a workspace.
func jobPath(id string) string { return "manifests/" + id + ".toml" }

// isChat reports whether a call belongs to a turn of the owner's chat.
func isChat(call llmtest.Call) bool { return slices.Contains(call.Tools, "remember") }

// converse plays a model that answers the owner, writes summaries, and has nothing to say to a job.
func converse(call llmtest.Call) llmtest.Reply {
	if summary, asked := summaryFor(call.Last()); asked {
		return llmtest.Say(summary)
	}
	if isChat(call) {
		return llmtest.Say(answerTo(call.Last()))
	}
	return llmtest.Say(silence)
}
