package tool

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// address matches a web address, with or without its scheme, up to what cannot be part of one, or the mark of a cut or a defanged tag.
	address  = regexp.MustCompile(`(?:[A-Za-z0-9-]+\.[A-Za-z0-9.-]+|localhost|\[[0-9A-Fa-f:]+\])(?::\d+)?(?:[/?][^\s<>"|\\\x60，。；！？）」』‹…]*)?`)
	unescape = strings.NewReplacer(`\/`, "/", `\u0026`, "&", "&amp;", "&", `\n`, "\n", `\t`, "\t")
)

// Trail knows which addresses a turn has been shown. Once it has read outside
// text it may fetch only those, so that such text cannot have it send what it
// knows to an address of its own making.
type Trail struct {
	// Tainted says that the turn has read text that others may have written.
	Tainted bool

	shown map[string]bool
	// written holds what the model has passed to tools since then. An address in it is one that a tool may only be repeating.
	written []string
}

// Show notes the addresses in a part of the prompt, or in a tool's result.
func (t *Trail) Show(text string) {
	if t.shown == nil {
		t.shown = map[string]bool{}
	}
	for _, found := range address.FindAllString(unescape.Replace(text), -1) {
		// Where an address ends is in doubt: it may stand in a Markdown link, or at the end of a sentence.
		inLink, _, _ := strings.Cut(found, "](")
		inBrackets, _, _ := strings.Cut(inLink, ")")
		if slices.ContainsFunc(t.written, func(w string) bool { return strings.Contains(w, bare(trimmed(inBrackets))) }) {
			continue
		}
		for _, form := range []string{found, inLink, inBrackets, strings.TrimSuffix(trimmed(found), ")")} {
			t.shown[bare(form)], t.shown[bare(trimmed(form))] = true, true
		}
	}
}

func (t *Trail) wrote(text string) {
	if t.Tainted {
		t.written = append(t.written, unescape.Replace(text))
	}
}

func (t *Trail) allows(url string) bool { return !t.Tainted || t.shown[bare(url)] }

// bare drops what does not tell addresses apart.
func bare(url string) string {
	url, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(url, "https://"), "http://"), "#")
	return strings.TrimSuffix(url, "/")
}

func trimmed(url string) string { return strings.TrimRight(url, ".,;:!?*']") }
