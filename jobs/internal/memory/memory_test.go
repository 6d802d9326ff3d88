package memory_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

// adas returns ada's memory after these writes.
func adas(t *testing.T, write func(w *store.Tx, now time.Time)) memory.Memory {
	t.Helper()
	m := memory.Memory{DB: storetest.Open(t), Owner: "ada", Now: time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)}
	assert.NoError(t, m.DB.Write(t.Context(), func(w *store.Tx) { write(w, m.Now) }))
	return m
}

func TestRecall(t *testing.T) {
	m := adas(t, func(w *store.Tx, now time.Time) {
		for _, text := range []string{"The dentist is on Friday.", "明天的會議改到三樓", strings.Repeat("Some filler. ", 500) + "The gate code is 4471."} {
			w.AddMessage(store.ChatMessage{Session: "main:ada", Owner: "ada", Role: store.User, At: now, Text: text})
		}
		w.AddMessage(store.ChatMessage{Session: "main:bo", Owner: "bo", Role: store.User, At: now, Text: "My biopsy is on Friday."})
	})
	for query, want := range map[string]string{"friday": "The dentist is on Friday.", "會議": "三樓", "樓": "三樓", "gate": "code is 4471.", "biopsy": ""} {
		got, err := m.Recall(t.Context(), query)
		assert.NoError(t, err)
		if !strings.HasSuffix(got, want) || strings.Contains(got, "\n") || want == "" && got != "" {
			t.Errorf("%q recalls %.200q, want one line that ends in %q", query, got, want)
		}
	}
}

func TestWhichPreferencesAJobIsShown(t *testing.T) {
	m := adas(t, func(w *store.Tx, now time.Time) {
		for _, n := range []store.Note{{Text: "all"}, {Text: "news", Job: "news"}, {Text: "mail", Job: "mail"}, {Text: "expired", Expires: now}} {
			n.Owner, n.Kind, n.CreatedAt = "ada", store.Preference, now
			w.AddNote(n)
		}
	})
	for toOwnerAlone, want := range map[bool]string{true: "news all ", false: "news "} {
		var got string
		assert.NoError(t, m.DB.Read(t.Context(), func(r *store.Reader) {
			for _, n := range m.Preferences(r, "news", toOwnerAlone) {
				got += n.Text + " "
			}
		}))
		assert.Equal(t, fmt.Sprint("with toOwnerAlone ", toOwnerAlone), got, want)
	}
}

func TestStatedPreferencesComeBeforeClickedExamples(t *testing.T) {
	examples := slices.Repeat([]store.Note{{Kind: store.Unwanted, Text: strings.Repeat("gossip ", 50)}}, 20)
	wish := store.Note{Kind: store.Preference, Text: strings.Repeat("字", 100)}
	for wishes, fits := range map[int]bool{1: true, 3: true, 4: false} {
		notes := slices.Concat(examples, slices.Repeat([]store.Note{wish}, wishes))
		shown := memory.ShowPreferences(notes)
		assert.Equal(t, fmt.Sprint(wishes, " wishes fit"), memory.PreferencesFit(notes), fits)
		assert.Equal(t, "wishes shown", strings.Count(shown, wish.Text), wishes)
		assert.Equal(t, "within the cap", llm.Estimate(shown) <= memory.PreferenceTokens, fits)
	}
}

func TestABriefingHasWhatIsOpenOrMatches(t *testing.T) {
	m := adas(t, func(w *store.Tx, now time.Time) {
		for _, n := range []store.Note{
			{Kind: store.Watch, Text: "The parcel"}, {Kind: store.Watch, Text: "An old wait", Expires: now},
			{Kind: store.Handled, Text: "Invoice 4471 is paid"},
			{Kind: store.FactNote, Text: "Hongda gets a discount"}, {Kind: store.FactNote, Text: "The cat hates tuna"},
		} {
			n.Owner, n.CreatedAt = "ada", now
			w.AddNote(n)
		}
	})
	var watches []store.Note
	assert.NoError(t, m.DB.Read(t.Context(), func(r *store.Reader) { watches = m.Watches(r) }))
	briefing, err := m.Briefing(t.Context(), watches, memory.Topic{News: []string{"Hongda wrote"}, Shown: func(int64) bool { return false }})
	assert.NoError(t, err)
	assert.Contains(t, briefing.Text, "id 1: The parcel", "4471", "discount")
	assert.Lacks(t, briefing.Text, "old wait", "tuna")
}

func TestHeldPostsAreCountedWhenNotAllFit(t *testing.T) {
	m := adas(t, func(w *store.Tx, now time.Time) {
		for i, target := range append(slices.Repeat([]string{"ada", "user:ada"}, 10), "bo", "#general") {
			text := fmt.Sprintf("For %s. %sEnd %d.", target, strings.Repeat("word ", 500), i)
			w.AddPost(store.Post{Kind: store.JobPost, Job: fmt.Sprint("job", i), Target: target, Text: text, Held: true, CreatedAt: now, Sending: store.Sending{Due: now.Add(time.Hour)}})
		}
	})
	var held string
	assert.NoError(t, m.DB.Read(t.Context(), func(r *store.Reader) { held = m.HeldPosts(r) }))
	assert.Contains(t, held, fmt.Sprintf("(%d of 20)", strings.Count(held, "For ")), "End 19. (held until Jan 5 10:00)")
	assert.Lacks(t, held, "For bo", "For #general", "End 0.")
}
