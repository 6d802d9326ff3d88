package store_test

import (
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

// say adds lines to an owner's main session, and returns the last one's id.
func say(w *store.Tx, owner string, lines ...string) (id int64) {
	for _, line := range lines {
		id = w.AddMessage(store.ChatMessage{Session: store.MainSession(owner), Owner: owner, Role: store.User, At: at(0), Text: line})
	}
	return id
}

func TestTranscriptIsTheSummaryAndWhatFollows(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		session := store.MainSession("U1")
		say(w, "U2", "another's")
		equal(t, "before a word", w.HasSession(session), false)
		through := say(w, "U1", "one", "two")
		last := store.ChatMessage{Session: session, Owner: "U1", Role: store.Assistant, Job: "beat", At: at(time.Hour), Text: "three"}
		last.ID = w.AddMessage(last)
		equal(t, "after a word", w.HasSession(session), true)
		equal(t, "the latest", texts(w.Transcript(session, 2).Recent), []string{"two", "three"})

		w.SaveSummary(session, "counting", 0, through)
		w.SaveSummary(session, "made from the same start, but slower", 0, last.ID)
		equal(t, "summarised", w.Transcript(session, 9), store.Transcript{Summary: "counting", Through: through, Recent: []store.ChatMessage{last}})

		w.RestartSession(session)
		w.SaveSummary(session, "begun before the fresh start", through, last.ID)
		equal(t, "fresh", w.Transcript(session, 9), store.Transcript{Through: last.ID})
		equal(t, "still recalled", recalled(w.SearchWords("U1", "three", 9)), []string{"three"})
		equal(t, "another session", texts(w.Transcript(store.MainSession("U2"), 9).Recent), []string{"another's"})
	})
}

func TestConversationIsApartFromPosts(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		main := store.MainSession("U1")
		for i, m := range []store.ChatMessage{
			{Session: main, Owner: "U1", Role: store.User, Text: "too early"},
			{Session: main, Owner: "U1", Role: store.User, Text: "question"},
			{Session: main, Owner: "U1", Role: store.Assistant, Text: "answer"},
			{Session: store.ThreadSession("D1", "1.5"), Owner: "U1", Role: store.User, Text: "in a thread"},
			{Session: main, Owner: "U1", Role: store.Assistant, Job: "beat", Text: "a beat's post"},
			{Session: store.ToldSession("U1"), Owner: "U1", Role: store.Told, Job: "news", Text: "a job's post"},
			{Session: store.MainSession("U2"), Owner: "U2", Role: store.User, Text: "another owner's"},
			{Session: store.MainSession("U3"), Role: store.User, Text: "a member's"},
		} {
			m.At = at(time.Duration(i) * time.Minute)
			w.AddMessage(m)
		}
		w.AddNote(store.Note{Owner: "U1", Kind: store.FactNote, Text: "a note", CreatedAt: at(time.Hour)})

		since := at(time.Minute)
		equal(t, "conversation", texts(w.Conversation("U1", since)), []string{"question", "answer", "in a thread"})
		equal(t, "with no owner", texts(w.Conversation("", since)), nil)
		equal(t, "lately told", texts(w.LatelyTold("U1", since, 9)), []string{"a job's post", "a beat's post"})
		equal(t, "lately told, limited", texts(w.LatelyTold("U1", since, 1)), []string{"a job's post"})
		for from, want := range map[time.Time]int{since: 2, at(day): 0} {
			count, latest := w.ChatActivity("U1", from)
			equal(t, "messages", count, want)
			equal(t, "latest", latest, at(3*time.Minute))
		}
	})
}

func TestTextThatPostgreSQLRefusesIsMended(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		session := store.NamedSession("U1", "odd\x00name")
		w.AddMessage(store.ChatMessage{Session: session, Owner: "U1", Text: "nul\x00 bad\xff 好'; --"})
		equal(t, "text", texts(w.Transcript(session, 1).Recent), []string{"nul\uFFFD bad\uFFFD 好'; --"})
	})
}
