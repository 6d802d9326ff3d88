package jobs_test

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/llmtest"
)

// wantRecords checks the labels of all of a job's records, oldest first.
func (w *world) wantRecords(id string, want ...string) {
	w.t.Helper()
	var got, details []string
	for _, run := range w.records(id) {
		got, details = append(got, run.Label()), append(details, run.Detail.String())
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the records of %s are %q, want %q\n%s", id, got, want, strings.Join(details, "\n"))
	}
}

// wantSlots checks the slots of all of a job's records, as times of day in UTC.
func (w *world) wantSlots(id string, want ...string) {
	w.t.Helper()
	var got []string
	for _, run := range w.records(id) {
		got = append(got, run.ScheduledAt.UTC().Format("15:04"))
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the slots of %s are %q, want %q", id, got, want)
	}
}

// wantPosts checks the texts of all that jobs have posted.
func (w *world) wantPosts(want ...string) {
	w.t.Helper()
	var got []string
	for _, m := range w.chat.posts() {
		got = append(got, m.Text)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the posts are %q, want %q", got, want)
	}
}

// wantNotices checks that the owner has had one notice for each part, in order, which holds that part.
func (w *world) wantNotices(parts ...string) {
	w.t.Helper()
	if got := w.chat.notices(); !slices.EqualFunc(got, parts, strings.Contains) {
		w.t.Fatalf("the notices are %q, want one each with %q", got, parts)
	}
}

func (w *world) wantCalls(want int) {
	w.t.Helper()
	if got := len(w.model.Calls()); got != want {
		w.t.Fatalf("the model was called %d times, want %d", got, want)
	}
}

func (w *world) wantIn(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (w *world) wantNotIn(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

func (w *world) lastCall() llmtest.Call {
	w.t.Helper()
	calls := w.model.Calls()
	if len(calls) == 0 {
		w.t.Fatal("the model was not called")
	}
	return calls[len(calls)-1]
}
