package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

const (
	// lineTokens is what a message costs beyond its text: its role and its time.
	lineTokens = 8
	// leastLine is the least room in which the start of a long message is still worth showing.
	leastLine = 100
)

// History is the part of a session that fits in a prompt.
type History struct {
	Summary string
	// Recent is oldest first.
	Recent []store.ChatMessage
	Zone   *time.Location
}

// Recollect returns a session's summary and latest messages within so many tokens, less those that omit reports.
func Recollect(r *store.Reader, session store.Session, tokens int, zone *time.Location, omit func(id int64) bool) History {
	transcript := r.Transcript(session, tokens/lineTokens)
	h := History{Summary: Clip(transcript.Summary, tokens/2), Zone: zone}
	room := tokens - llm.Estimate(h.Summary)
	for _, m := range slices.Backward(transcript.Recent) {
		if omit != nil && omit(m.ID) {
			continue
		}
		if size(m) > room {
			// A long message must not hide all that came before it, nor vanish itself.
			if room/2 < leastLine && len(h.Recent) > 0 {
				break
			}
			m.Text = Clip(m.Text, room/2)
		}
		room -= size(m)
		h.Recent = append(h.Recent, m)
	}
	slices.Reverse(h.Recent)
	return h
}

// RecollectWords is Recollect for a turn that must know all that the person has said since the
// summary. The bot's answers are left out first, and then the longest of their messages are cut.
func RecollectWords(r *store.Reader, session store.Session, tokens int, zone *time.Location, omit func(id int64) bool) History {
	const leastWords, answerTokens = 20, 100
	transcript := r.Transcript(session, backlog)
	h := History{Summary: Clip(transcript.Summary, tokens/2), Zone: zone}
	room := tokens - llm.Estimate(h.Summary)
	var answers []store.ChatMessage
	for _, m := range transcript.Recent {
		switch {
		case omit != nil && omit(m.ID):
		case m.Role == store.User:
			h.Recent = append(h.Recent, m)
		default:
			answers = append(answers, m)
		}
	}
	for each := room; size(h.Recent...) > room && each > leastWords; {
		each = max(each*3/4, leastWords)
		for i, m := range h.Recent {
			h.Recent[i].Text = Abridge(m.Text, each)
		}
	}
	for len(h.Recent) > 0 && size(h.Recent...) > room {
		h.Recent = h.Recent[1:]
	}
	room -= size(h.Recent...)
	for _, m := range slices.Backward(answers) {
		m.Text = Abridge(m.Text, answerTokens)
		if room -= size(m); room < 0 {
			break
		}
		h.Recent = append(h.Recent, m)
	}
	slices.SortFunc(h.Recent, func(a, b store.ChatMessage) int { return cmp.Compare(a.ID, b.ID) })
	return h
}

// Abridge keeps the start and the end of a text of more than so many tokens. A conclusion or a promise stands there.
func Abridge(text string, tokens int) string {
	const gap = " […] "
	whole := llm.Estimate(text)
	if whole <= tokens+llm.Estimate(gap) {
		return text
	}
	start, _ := llm.Cut(text, tokens*2/3)
	beforeEnd, _ := llm.Cut(text, whole-tokens/3)
	return start + gap + text[len(beforeEnd):]
}

func size(messages ...store.ChatMessage) (tokens int) {
	for _, m := range messages {
		tokens += llm.Estimate(m.Text) + lineTokens
	}
	return tokens
}

// Tokens estimates what the history adds to a prompt.
func (h History) Tokens() int { return llm.Estimate(h.Summary) + size(h.Recent...) }

// Has reports whether a message is among the recent ones.
func (h History) Has(id int64) bool {
	return slices.ContainsFunc(h.Recent, func(m store.ChatMessage) bool { return m.ID == id })
}

// Then returns the history as a chat that ends with the person's new words.
// Roles alternate, from the person's, as some models' templates demand.
func (h History) Then(opening, latest string) []llm.Message {
	if h.Summary != "" {
		opening = Join(opening, prompts.Phrase("summary", Defang(h.Summary)))
	}
	if opening == "" && len(h.Recent) > 0 && h.Recent[0].Role != store.User {
		opening = prompts.Phrase("opening")
	}
	var messages []llm.Message
	add := func(role llm.Role, text string) {
		if last := len(messages) - 1; last >= 0 && messages[last].Role == role {
			messages[last].Text = Join(messages[last].Text, text)
		} else if text != "" {
			messages = append(messages, llm.Message{Role: role, Text: text})
		}
	}
	add(llm.User, opening)
	for _, m := range h.Recent {
		switch {
		case m.Role == store.User:
			add(llm.User, "["+Stamp(m.At, h.Zone)+"] "+Defang(m.Text))
		case m.Job != "":
			add(llm.Assistant, "["+m.Job+", "+Stamp(m.At, h.Zone)+"] "+Defang(m.Text))
		default:
			add(llm.Assistant, m.Text)
		}
	}
	add(llm.User, latest)
	return messages
}

// Quoted returns the history as one text, for a turn that is to know it and not to answer it.
func (h History) Quoted() string {
	var lines []string
	if h.Summary != "" {
		lines = append(lines, prompts.Phrase("summary", h.Summary))
	}
	for _, m := range h.Recent {
		lines = append(lines, Line(m, h.Zone))
	}
	return Defang(strings.Join(lines, "\n"))
}

// Line shows a message with its time and who said it.
func Line(m store.ChatMessage, zone *time.Location) string {
	who := string(m.Role)
	if m.Job != "" && m.Role != store.User {
		who = "job " + m.Job
	}
	return fmt.Sprintf("[%s] %s: %s", Stamp(m.At, zone), who, m.Text)
}
