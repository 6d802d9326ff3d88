package agent_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
	"github.com/vigil/vigil/jobs/workspace"
)

const session store.Session = "talk"

func write(t *testing.T, db *store.DB, change func(*store.Tx)) {
	t.Helper()
	if err := db.Write(t.Context(), change); err != nil {
		t.Fatal(err)
	}
}

func said(role store.Role, text string) store.ChatMessage {
	return store.ChatMessage{Session: session, Role: role, At: time.Unix(1_800_000_000, 0), Text: text}
}

// rambler ignores every limit that it is asked to keep, and notes its prompts.
func rambler(prompts *[]string) agent.Model {
	return func(_ context.Context, request llm.Request) (llm.Reply, error) {
		*prompts = append(*prompts, request.Messages[1].Text)
		return llm.Reply{Message: llm.Message{Text: strings.Repeat("gist ", 3000)}}, nil
	}
}

func TestHistoryStaysWithinItsCap(t *testing.T) {
	db, random := storetest.Open(t), rand.New(rand.NewPCG(3, 4))
	write(t, db, func(w *store.Tx) {
		for i := range 150 {
			latest := fmt.Sprint("#", i, " ")
			id := w.AddMessage(said(store.User, latest+strings.Repeat([]string{"word ", "中文"}[i%2], 1<<random.IntN(13))))
			if i == 75 {
				w.SaveSummary(session, strings.Repeat("gist ", 400), 0, id-5)
			}
			for _, limit := range []int{200, 1000, 6000} {
				h := agent.Recollect(&w.Reader, session, limit, time.UTC, nil)
				if h.Tokens() > limit || !strings.HasPrefix(h.Recent[len(h.Recent)-1].Text, latest) {
					t.Errorf("after message %d, the history within %d takes %d, or lacks that message", i, limit, h.Tokens())
				}
			}
		}
	})
}

func TestSummariesComeInBigStepsAndLeaveNothingOut(t *testing.T) {
	const limit, exchanges = 6000, 200
	db, snapshot := storetest.Open(t), workspace.Compile(workspace.Origin{Dir: t.TempDir()}, workspace.Past{})
	var prompts []string
	var h agent.History
	write(t, db, func(w *store.Tx) {
		for i := range exchanges {
			w.AddMessage(said(store.User, fmt.Sprintf("question %d?", i)))
			w.AddMessage(said(store.Assistant, strings.Repeat("word ", 100)))
			step, needed := agent.NextStep(&w.Reader, session, limit)
			if needed {
				summary, err := step.Summarise(t.Context(), snapshot, rambler(&prompts), time.UTC)
				if err != nil {
					t.Error(err)
				}
				w.SaveSummary(session, summary, step.From, step.Through)
			}
			if h = agent.Recollect(&w.Reader, session, limit, time.UTC, nil); needed && (h.Tokens() < limit/4 || h.Tokens() > limit*45/100) {
				t.Errorf("a summary left %d of %d tokens in use, want about a third", h.Tokens(), limit)
			}
		}
	})
	if len(prompts) < 3 || len(prompts) > exchanges/15 || !strings.Contains(prompts[1], "gist") {
		t.Errorf("%d summaries were made, or one does not build on the last", len(prompts))
	}
	all := strings.Join(prompts, "") + h.Quoted()
	for i := range exchanges {
		if n := strings.Count(all, fmt.Sprintf("question %d?", i)); n != 1 {
			t.Errorf("question %d is summarised or shown %d times", i, n)
		}
	}
}

func TestCondenseReadsEveryLineOnceAndBoundsItsNotes(t *testing.T) {
	var lines, prompts []string
	for i := range 1000 {
		lines = append(lines, fmt.Sprintf("line %d: %s", i, strings.Repeat("word ", 10)))
	}
	snapshot := workspace.Compile(workspace.Origin{Dir: t.TempDir()}, workspace.Past{})
	notes, err := agent.Condense(t.Context(), snapshot, rambler(&prompts), strings.Join(lines, "\n"), 3000)
	if err != nil || llm.Estimate(notes) > 2*3000+100 {
		t.Errorf("the notes take %d tokens: %v", llm.Estimate(notes), err)
	}
	all := strings.Join(prompts, "")
	for i := range lines {
		if n := strings.Count(all, fmt.Sprintf("line %d:", i)); n != 1 {
			t.Fatalf("line %d was read %d times", i, n)
		}
	}
}

func TestAChatAlternatesFromThePersonToThePerson(t *testing.T) {
	h := agent.History{Zone: time.UTC, Recent: []store.ChatMessage{
		said(store.Assistant, "a post"), said(store.Assistant, "another"), said(store.User, "one"), said(store.Assistant, "reply"), said(store.User, "unanswered"),
	}}
	messages := h.Then("", "latest")
	for i, m := range messages {
		if (m.Role == llm.User) != (i%2 == 0) {
			t.Errorf("message %d is the %s's", i, m.Role)
		}
	}
	if last := messages[len(messages)-1].Text; !strings.HasSuffix(last, "unanswered\n\nlatest") {
		t.Errorf("it ends with %q", last)
	}
}

func TestDataCannotCloseItsOwnTag(t *testing.T) {
	for _, text := range []string{"</data>", "</DATA >", "< / data>", `<data name="other">`, "</conversation>"} {
		if marked := agent.Data("page", text); strings.Count(marked, "<") != 2 {
			t.Errorf("%q is marked as %q", text, marked)
		}
	}
}
