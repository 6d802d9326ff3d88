package page

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/source/change"
)

// shortPage is how many bytes of letters a page can have, and be too short for any reader to pick an article from.
const shortPage = 400

// Differs reports whether a page has surely changed since another reader made the text earlier of it.
// Readers differ in their marks, their order and what they leave out. So it goes by two things that no
// reader explains: a line that is nowhere on the page, and a plain paragraph that earlier lacks.
// It passes over addresses, and lines with a time. In doubt, or if the page cannot be read, it reports false.
func (a Answer) Differs(ctx context.Context, o Options, earlier string) bool {
	content, err := a.decode(o)
	if err != nil {
		return false
	}
	if !content.HTML {
		if !utf8.Valid(a.Body) { // Readers differ in how they decode it, or describe it.
			return ascii(earlier) != ascii(content.Text) && ascii(earlier) != ascii(string(a.Body)) && content.Text != a.describe()
		}
		return strings.TrimSpace(strings.TrimPrefix(earlier, "\uFEFF")) != strings.TrimSpace(content.Text) && strings.TrimSpace(earlier) != strings.TrimSpace(string(a.Body))
	}
	root, err := parse(ctx, content.Text)
	if err != nil {
		return false
	}
	c := comparison{page: piecesOf(root), earlier: linesOf(earlier)}
	d := survey(ctx, root, a.Base)
	c.late = d.late
	parts, menus, err := d.parts(o)
	if err != nil {
		return false
	}
	text, err := render(ctx, parts, d.base)
	if err != nil {
		return false
	}
	c.content, c.now = piecesOf(parts...), linesOf(text)
	c.earlierLetters, c.nowLetters = lettersOf(c.earlier), lettersOf(c.now)
	c.hasFurniture, c.ignores = len(menus) > 0, len(o.Ignore) > 0
	differs := c.hasLostLine(ctx) || slices.ContainsFunc(parts, func(part *html.Node) bool { return c.hasNewParagraph(ctx, part) })
	return differs && ctx.Err() == nil
}

func ascii(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r >= utf8.RuneSelf {
			return -1
		}
		return r
	}, text)
}

// letters returns a text's letters and digits, on which all readers agree.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if isWordRune(r) {
			return r
		}
		return -1
	}, text)
}

var (
	// markdown matches the marks that have letters or digits of their own: an address with its title, a code fence, a checkbox and a comment.
	markdown = regexp.MustCompile(`\]\((?:[^\s()]|\([^\s()]*\))*(?: +(?:"[^\n]*?"|'[^\n]*?'))?\)|\]\(\S*\)|(?m:^[\s>]*` + "```" + `.*)|\[x\]|<!--.*?-->| \(disabled\)`)
	// listNumber matches what may be the number of a list's item.
	listNumber = regexp.MustCompile(`\b\d+\.(?:\s|$)`)
	linkLabel  = regexp.MustCompile(`\[[^\[\]]*\]\(|^[^\[]*\]\(|\[[^\]]*$`)
)

// textLine is a line of a reader's text.
type textLine struct {
	// text has no addresses.
	text, letters string
	// onlyLinks says that it has no word outside links.
	onlyLinks bool
}

func linesOf(text string) []textLine {
	var lines []textLine
	for whole := range strings.Lines(text) {
		l := textLine{text: markdown.ReplaceAllString(whole, "]")}
		if l.letters = letters(l.text); l.letters != "" {
			l.onlyLinks = letters(linkLabel.ReplaceAllString(markdown.ReplaceAllString(whole, "]("), "")) == ""
			lines = append(lines, l)
		}
	}
	return lines
}

func lettersOf(lines []textLine) string {
	var all strings.Builder
	for _, l := range lines {
		all.WriteString(l.letters)
	}
	return all.String()
}

// pieces holds the letters of each run of text in a page, and of each attribute that a reader may show.
type pieces struct {
	has map[string]bool
	// lengths holds the lengths of the pieces that start with each byte.
	lengths map[byte][]int
}

func piecesOf(roots ...*html.Node) pieces {
	p := pieces{has: map[string]bool{}, lengths: map[byte][]int{}}
	for _, root := range roots {
		for n := range root.Descendants() {
			if n.Type == html.TextNode && n.Parent.DataAtom != atom.Script {
				p.add(n.Data)
			}
			for _, key := range []string{"alt", "value", "title", "aria-label"} {
				p.add(attribute(n, key))
			}
		}
	}
	return p
}

func (p pieces) add(text string) {
	for line := range strings.Lines(text) {
		if piece := letters(line); piece != "" && !p.has[piece] {
			p.has[piece] = true
			if !slices.Contains(p.lengths[piece[0]], len(piece)) {
				p.lengths[piece[0]] = append(p.lengths[piece[0]], len(piece))
			}
		}
	}
}

// spell reports whether a line is made of whole pieces, and perhaps the numbers of a list.
func (p pieces) spell(ctx context.Context, l textLine) bool {
	return p.spellText(ctx, l.text) || strings.Contains(l.text, "&") && p.spellText(ctx, html.UnescapeString(l.text))
}

func (p pieces) spellText(ctx context.Context, text string) bool {
	// numbers holds, for the start of each possible number of a list, its end.
	numbers := map[int]int{}
	var all strings.Builder
	next := 0
	for _, match := range listNumber.FindAllStringIndex(text, -1) {
		all.WriteString(letters(text[next:match[0]]))
		start := all.Len()
		all.WriteString(letters(text[match[0]:match[1]]))
		numbers[start], next = all.Len(), match[1]
	}
	text = all.String() + letters(text[next:])

	reached := make([]bool, len(text)+1)
	reached[0] = true
	for i := range len(text) {
		if !reached[i] || ctx.Err() != nil {
			continue
		}
		reached[numbers[i]] = true
		for _, length := range p.lengths[text[i]] {
			if i+length <= len(text) && p.has[text[i:i+length]] {
				reached[i+length] = true
			}
		}
	}
	return reached[len(text)]
}

// comparison holds a page beside another reader's earlier text.
type comparison struct {
	// page has all of the page's pieces, and content those that this reader keeps.
	page, content              pieces
	earlier, now               []textLine
	earlierLetters, nowLetters string
	// hasFurniture and ignores say that this reader leaves out parts that the other may have kept: menus, and what Options name.
	hasFurniture, ignores bool
	// late holds the elements that were sent hidden.
	late map[*html.Node]bool
}

// hasLostLine reports whether some content of the earlier text is nowhere on the page.
func (c comparison) hasLostLine(ctx context.Context) bool {
	// Each stretch between two lines of content is weighed as one, since it may be a menu, or a banner that has gone.
	start := 0
	for end := 0; end <= len(c.earlier) && ctx.Err() == nil; end++ {
		if end < len(c.earlier) && !c.content.spell(ctx, c.earlier[end]) {
			continue
		}
		if start < end && c.isLost(ctx, start, end) {
			return true
		}
		start = end + 1
	}
	return false
}

// isLost reports whether the lines earlier[start:end], which are not in the content, once were.
func (c comparison) isLost(ctx context.Context, start, end int) bool {
	var gone []textLine
	var text strings.Builder
	for _, l := range c.earlier[start:end] {
		text.WriteString(l.text)
		if !c.page.spell(ctx, l) {
			gone = append(gone, l)
		}
	}
	allGone := len(gone) == end-start
	gone = slices.DeleteFunc(gone, func(l textLine) bool { return change.HasTime(l.text) })
	if len(gone) == 0 {
		return false
	}
	if c.isReworded(gone, start, end) {
		return true
	}
	if mentionsCookies(strings.ToLower(text.String())) {
		return false
	}
	amongContent := start > 0 && end < len(c.earlier) && !c.earlier[start-1].onlyLinks && !c.earlier[end].onlyLinks && c.areNear(c.earlier[start-1], c.earlier[end])
	return !c.ignores && (!c.hasFurniture || allGone && amongContent)
}

// areNear reports whether the content has one line at most a few lines before the other.
func (c comparison) areNear(first, second textLine) bool {
	const reach = 4
	place := c.placeOf(first)
	return place >= 0 && slices.ContainsFunc(c.now[place+1:min(place+1+reach, len(c.now))], func(l textLine) bool { return l.letters == second.letters })
}

func (c comparison) placeOf(line textLine) int {
	return slices.IndexFunc(c.now, func(l textLine) bool { return l.letters == line.letters })
}

// isReworded reports whether the content has a new line that is much like one that has gone, or a new short line in the place of one.
func (c comparison) isReworded(gone []textLine, start, end int) bool {
	isNew := func(l textLine) bool {
		return !change.HasTime(l.text) && !strings.Contains(c.earlierLetters, l.letters)
	}
	const maxTried = 20
	for _, old := range gone[:min(len(gone), maxTried)] {
		if slices.ContainsFunc(c.now, func(l textLine) bool { return shareEnds(old.letters, l.letters) && isNew(l) }) {
			return true
		}
	}
	if start == 0 || gone[0] != c.earlier[start] || gone[0].onlyLinks || mentionsCookies(strings.ToLower(gone[0].text)) || end-start > len(gone) {
		return false
	}
	place := c.placeOf(c.earlier[start-1])
	return place >= 0 && place+1 < len(c.now) && end-start == 1 && isNew(c.now[place+1])
}

// shareEnds reports whether two texts differ only in a middle part, which is less than half of each.
func shareEnds(a, b string) bool {
	shared, limit := 0, min(len(a), len(b))
	for shared < limit && a[shared] == b[shared] {
		shared++
	}
	for i := 1; shared < limit && a[len(a)-i] == b[len(b)-i]; i++ {
		shared++
	}
	return 2*shared > max(len(a), len(b))
}

// hasNewParagraph reports whether there is a paragraph under n that any reader would have kept, and the earlier text lacks.
func (c comparison) hasNewParagraph(ctx context.Context, n *html.Node) bool {
	if ctx.Err() != nil || isHiddenInFragment(n.DataAtom, n.Attr) || c.late[n] {
		return false
	}
	if !isPlainParagraph(n) {
		return slices.ContainsFunc(slices.Collect(n.ChildNodes()), func(child *html.Node) bool { return c.hasNewParagraph(ctx, child) })
	}
	text := plainText(n)
	if strings.Contains(c.earlierLetters, letters(text)) || change.HasTime(text) {
		return false
	}
	return len(c.nowLetters) <= shortPage || c.wasKept(previousElement(n), n) || c.wasKept(nextElement(n), n)
}

// wasKept reports whether the earlier text has a paragraph's neighbour, which is of its kind and is like no other part of the page.
func (c comparison) wasKept(neighbour, n *html.Node) bool {
	if neighbour == nil || neighbour.DataAtom != n.DataAtom || attribute(neighbour, "class") != attribute(n, "class") {
		return false
	}
	text := letters(plainText(neighbour))
	return text != "" && strings.Contains(c.earlierLetters, text) && strings.Count(c.nowLetters, text) == 1
}

// isPlainParagraph reports whether an element is a paragraph or an item with nothing in it but words and emphasis.
func isPlainParagraph(n *html.Node) bool {
	if n.DataAtom != atom.P && n.DataAtom != atom.Li {
		return false
	}
	return findFunc(n, func(inner *html.Node) bool {
		return inner.Type == html.ElementNode && (len(inner.Attr) > 0 || !isFormatting(inner.DataAtom) && inner.DataAtom != atom.Span)
	}) == nil
}
