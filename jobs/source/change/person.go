package change

import (
	"cmp"
	"strings"
	"unicode"
)

// ForPerson returns the change word by word, as "~~old~~ **new**", under its headings.
// Long unchanged stretches are left out, and so is an address unless it is all that has changed in its line.
func (c Change) ForPerson() string {
	var lines []string
	shown := -1
	headings := c.headings()
	for i, b := range c.blocks {
		if heading := headings[i]; heading > shown {
			if len(lines) > 0 {
				lines = append(lines, "")
			}
			lines = append(lines, clip(plain(c.after[heading].words()), longPart))
			shown = heading
		}
		for _, e := range c.edits(b) {
			if text := e.marked(); text != "" {
				lines = append(lines, text)
			}
		}
		for place := b.a0; place < b.a1; place++ {
			if c.after[place].isHeading() {
				shown = place
			}
		}
	}
	return strings.Join(lines, "\n")
}

// marked returns an edit as one line.
func (e edit) marked() string {
	show := plain
	if e.onlyLinksDiffer() {
		show = addressesOnly
	}
	var out strings.Builder
	next := 0
	for i, b := range e.joinedBlocks() {
		out.WriteString(abridge(e.after[next:b.a0], i > 0, true, plain))
		old, now := strings.ReplaceAll(show(e.before[b.b0:b.b1]), "~~", ""), show(e.after[b.a0:b.a1])
		if strings.TrimSpace(old) != "" && strings.TrimSpace(now) != "" { // The marks must not touch.
			now = " " + strings.TrimSpace(now)
		}
		if strings.TrimSpace(old) != "" {
			out.WriteString(enclose(old, "~~"))
		}
		out.WriteString(enclose(now, "**"))
		next = b.a1
	}
	return strings.TrimSpace(out.String() + abridge(e.after[next:], true, false, plain))
}

// joinedBlocks joins the blocks that only a sign or a short word stands between, so that a new phrase reads as one.
func (e edit) joinedBlocks() []block {
	const shortWord = 3
	var blocks []block
	for _, b := range e.blocks {
		if last := len(blocks) - 1; last >= 0 && b.a0-blocks[last].a1 == 1 && len(e.after[b.a0-1].key) <= shortWord {
			blocks[last].b1, blocks[last].a1 = b.b1, b.a1
			continue
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// addressesOnly returns the addresses among some words, or else their spaces.
func addressesOnly(words []word) string {
	var out strings.Builder
	for _, w := range words {
		if w.isLink {
			out.WriteString(" " + addressOf(strings.TrimSpace(w.text)))
		}
	}
	return cmp.Or(out.String(), plain(words))
}

// enclose puts marks around a text, and leaves outside them the spaces before it. A blank text gets none.
func enclose(text, mark string) string {
	words := strings.TrimSpace(text)
	if words == "" {
		return text
	}
	return text[:len(text)-len(strings.TrimLeftFunc(text, unicode.IsSpace))] + mark + words + mark
}
