package secret

import (
	"slices"
	"strings"
	"unique"

	"github.com/vigil/vigil/jobs/message"
)

// Restore puts the real values back into a file that a model wrote anew after reading Redact(original).
// A mark gets the value that stood on the same line, which may have been moved or edited. It must
// keep what is joined to it and a word beside it, and its line may gain no address. No value is
// put back twice. Any other mark is an error that says what to do, unless the original had it literally.
func (e *Env) Restore(original, rewritten string) (string, error) {
	if !strings.Contains(rewritten, Redacted) {
		return rewritten, nil
	}
	spans := e.spans(original)
	shown := replace(original, spans)
	inOriginal := countLines(shown)
	olds, news := readMarks(shown, inOriginal), readMarks(rewritten, inOriginal)
	for i, value := range markValues(original, spans) {
		olds[i].value = value
	}
	pairMarks(olds, news)

	// If all that is left over stood for itself, no value can be lost by leaving as many marks as they are.
	spare := unpaired(olds)
	if slices.ContainsFunc(spare, func(m *mark) bool { return m.value != Redacted }) {
		spare = nil
	}
	pieces := strings.Split(rewritten, Redacted)
	var out strings.Builder
	out.WriteString(pieces[0])
	for i, m := range news {
		switch {
		case m.paired:
			out.WriteString(m.value)
		case len(spare) > 0:
			out.WriteString(Redacted)
			spare = spare[1:]
		case m.ambiguous:
			return "", message.Error("variable.markAmbiguous", "line", m.number)
		default:
			return "", message.Error("variable.markUnmatched", "line", m.number)
		}
		out.WriteString(pieces[i+1])
	}
	return out.String(), nil
}

// markValues returns what each mark in the redacted text stands for. One that the text had stands for itself.
func markValues(text string, spans []span) []string {
	var values []string
	literals := func(between string) []string {
		return slices.Repeat([]string{Redacted}, strings.Count(between, Redacted))
	}
	done := 0
	for _, s := range spans {
		values = append(append(values, literals(text[done:s.start])...), text[s.start:s.end])
		done = s.end
	}
	return append(values, literals(text[done:])...)
}

// likeness is what two marks must share to be paired. The zero value is like nothing.
type likeness struct {
	line         unique.Handle[string]
	nth          int
	token, words string
}

// pairing holds, for each two lines that were compared, whether the second may be an edit of the first.
type pairing map[[2]*line]bool

// pairMarks gives the marks of a rewritten file the values of the original's, the surest first.
func pairMarks(olds, news []*mark) {
	beside := func(m *mark, words []string) likeness {
		if len(words) == 0 {
			return likeness{}
		}
		return likeness{token: m.token, words: strings.Join(words, " ")}
	}
	p := pairing{}
	for _, like := range []func(*mark) likeness{
		func(m *mark) likeness { return likeness{line: m.line.plain, nth: m.nth, token: m.token} },
		func(m *mark) likeness { return beside(m, slices.Concat(m.before, []string{Redacted}, m.after)) },
		func(m *mark) likeness { return beside(m, slices.Concat(m.before, []string{Redacted})) },
		func(m *mark) likeness { return beside(m, m.after) },
	} {
		forGroups(olds, news, like, p.pairAlike)
	}
	// One word is too little to tell different values apart by.
	for _, like := range []func(*mark) likeness{
		func(m *mark) likeness { return beside(m, m.before[max(len(m.before)-1, 0):]) },
		func(m *mark) likeness { return beside(m, m.after[:min(len(m.after), 1)]) },
	} {
		forGroups(olds, news, like, func(olds, news []*mark) {
			if haveOneValue(olds) {
				p.pairInOrder(olds, news)
			}
		})
	}
}

// pairAlike pairs marks that look the same. Where their values differ, it goes by the lines
// above them, and then, if none was added or removed, by their checkboxes and their order.
func (p pairing) pairAlike(olds, news []*mark) {
	pairBy := func(clue func(*mark) string) {
		forGroups(olds, news, func(m *mark) likeness { return likeness{token: m.token, words: clue(m)} }, func(olds, news []*mark) {
			if len(olds) == len(news) {
				p.pairUnchangedFirst(olds, news)
			}
		})
		olds, news = unpaired(olds), unpaired(news)
	}
	pairBy(func(m *mark) string { return m.above })
	switch {
	case haveOneValue(olds):
		p.pairInOrder(olds, news)
	case len(olds) == len(news):
		pairBy(func(m *mark) string { return m.heading })
		p.pairUnchangedFirst(olds, news)
	default:
		for _, m := range news {
			m.ambiguous = true
		}
	}
}

// pairUnchangedFirst pairs the lines that are still there to the letter, and then the rest in order.
func (p pairing) pairUnchangedFirst(olds, news []*mark) {
	forGroups(olds, news, func(m *mark) likeness { return likeness{line: m.line.text} }, func(olds, news []*mark) {
		if len(olds) == len(news) {
			p.pairInOrder(olds, news)
		}
	})
	p.pairInOrder(unpaired(olds), unpaired(news))
}

func (p pairing) pairInOrder(olds, news []*mark) {
	for i := range min(len(olds), len(news)) {
		old, m := olds[i], news[i]
		lines := [2]*line{old.line, m.line}
		if _, compared := p[lines]; !compared {
			p[lines] = m.line.isEditOf(old.line)
		}
		if p[lines] {
			m.value, m.paired, old.paired = old.value, true, true
		}
	}
}

// forGroups calls pair with each group of unpaired marks that are alike, and are in both files.
func forGroups(olds, news []*mark, like func(*mark) likeness, pair func(olds, news []*mark)) {
	group := func(marks []*mark) map[likeness][]*mark {
		groups := map[likeness][]*mark{}
		for _, m := range unpaired(marks) {
			key := like(m)
			groups[key] = append(groups[key], m)
		}
		delete(groups, likeness{})
		return groups
	}
	inOld := group(olds)
	for key, inNew := range group(news) {
		if len(inOld[key]) > 0 {
			pair(inOld[key], inNew)
		}
	}
}

func unpaired(marks []*mark) []*mark {
	return slices.DeleteFunc(slices.Clone(marks), func(m *mark) bool { return m.paired })
}

func haveOneValue(marks []*mark) bool {
	return !slices.ContainsFunc(marks, func(m *mark) bool { return m.value != marks[0].value })
}
