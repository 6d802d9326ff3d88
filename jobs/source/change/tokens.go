package change

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxParameterName is the longest name that is learnt.
const maxParameterName = 40

// address is a link's address in parts.
type address struct {
	// target is all before the query.
	target string
	// parameters ends with the fragment, whose name is "#".
	parameters []parameter
}

type parameter struct{ name, value string }

func parseAddress(text string) address {
	text, fragment, hasFragment := strings.Cut(text, "#")
	target, query, _ := strings.Cut(text, "?")
	a := address{target: target}
	for written := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(written, "="); written != "" {
			a.parameters = append(a.parameters, parameter{name, value})
		}
	}
	if hasFragment {
		a.parameters = append(a.parameters, parameter{"#", fragment})
	}
	return a
}

// addressKey returns an address without its tokens.
func (n Noise) addressKey(text string) string {
	if len(n.Tokens) == 0 || !strings.ContainsAny(text, "?#") {
		return text
	}
	a := parseAddress(text)
	var key strings.Builder
	key.WriteString(a.target)
	for _, p := range a.parameters {
		if !n.isToken(p) {
			key.WriteString("&" + p.name + "=" + p.value)
		}
	}
	return key.String()
}

func (n Noise) isToken(p parameter) bool { return slices.Contains(n.Tokens, p.name) && isOpaque(p) }

var (
	// documentName matches the names of parameters that say which document is meant, however random their values look.
	documentName = regexp.MustCompile(`(?i)^(?:id|uu?id|guid|[vpqd]|no|key|ur[il]|u|to|list|path|slug|name|sku|asin|sha|commit|rev|tag|code|` +
		`\w*(?:doc|file|report|article|post|item|product|video|page|story|issue|release|version|build|order|event|episode|edition|download|attachment|news|job|ticket|invoice)\w*)$`)
	// visitName matches the names of those that are about the visit, so that one change is proof enough.
	visitName = regexp.MustCompile(`(?i)nonce|csrf|xsrf|sess|visit|track|correlation|signature|expires|cache|^(?:_+\w*|sig|state|ts|timestamp)$`)
	// newsLabel matches the words of a link that is meant to lead somewhere else each time.
	newsLabel = regexp.MustCompile(`(?i)\b(?:latest|newest|today|tonight|daily|current|this (?:week|month))|最新|今[日天]|本[週周期月]|每日`)
)

// isOpaque reports whether a value looks made by a machine and not for reading: random letters and digits, or a long number.
func isOpaque(p parameter) bool {
	const minRandom, minNumber = 6, 10
	if p.name == "#" && strings.ContainsAny(p.value, "/!") { // A route within an application.
		return false
	}
	digits, switches := 0, 0
	for i := range len(p.value) {
		if isDigit(p.value[i]) {
			digits++
		}
		if i > 0 && isAlphanumeric(p.value[i]) && isAlphanumeric(p.value[i-1]) && classOf(p.value[i]) != classOf(p.value[i-1]) {
			switches++
		}
	}
	isHex := strings.Trim(p.value, "0123456789abcdef") == ""
	return digits >= minNumber || len(p.value) >= minRandom && (switches >= 3 || isHex && digits < len(p.value))
}

func classOf(b byte) int {
	switch {
	case isDigit(b):
		return 0
	case b < 'a':
		return 1
	}
	return 2
}

func isAlphanumeric(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' }

// placedLink is what tells a link from the others in a page: its words, its target, and how many such came before it.
type placedLink struct {
	label, target string
	ordinal       int
}

func linksWithParameters(text string) map[placedLink]address {
	links := map[placedLink]address{}
	counts := map[placedLink]int{}
	for whole := range strings.Lines(text) {
		next := 0
		for _, s := range linkSpans(whole) {
			if a := parseAddress(addressOf(whole[s.start:s.end])); len(a.parameters) > 0 {
				place := placedLink{label: strings.Map(dropDigit, whole[max(next, s.start-contextBytes):s.start]), target: a.target}
				counts[place]++
				place.ordinal = counts[place]
				links[place] = a
			}
			next = s.end
		}
	}
	return links
}

func dropDigit(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}

// rotation is what one parameter did between two looks, in the links that kept their words and their target.
type rotation struct {
	// targets holds, for each new value, the targets whose links took it on.
	targets map[string]map[string]bool
	// inNews says that it changed in a link such as "Today's report".
	inNews bool
}

// isShared reports whether links to different places took on the same value, which then names none of them.
func (r rotation) isShared() bool {
	const minTargets = 3
	for _, targets := range r.targets {
		if len(targets) >= minTargets {
			return true
		}
	}
	return false
}

func rotations(before, after Version) map[string]rotation {
	found := map[string]rotation{}
	earlier := linksWithParameters(before.Text)
	for place, a := range linksWithParameters(after.Text) {
		old := map[string]parameter{}
		for _, p := range earlier[place].parameters {
			old[p.name] = p
		}
		for _, p := range a.parameters {
			if was, ok := old[p.name]; !ok || was == p || !isOpaque(was) || !isOpaque(p) || len(p.name) > maxParameterName {
				continue
			}
			r := found[p.name]
			if r.targets == nil {
				r.targets = map[string]map[string]bool{}
			}
			if r.targets[p.value] == nil {
				r.targets[p.value] = map[string]bool{}
			}
			r.targets[p.value][a.target] = true
			r.inNews = r.inNews || newsLabel.MatchString(place.label)
			found[p.name] = r
		}
	}
	return found
}

// learnTokens takes a parameter for a token once its opaque value has changed twice, or once with other proof.
func (n Noise) learnTokens(before, after Version) Noise {
	found := rotations(before, after)
	suspects := n.SuspectTokens
	for _, name := range slices.Sorted(maps.Keys(found)) {
		switch r := found[name]; {
		case slices.Contains(n.Tokens, name), documentName.MatchString(name) && !visitName.MatchString(name):
		case r.isShared(), visitName.MatchString(name), !r.inNews && slices.Contains(suspects, name):
			n.Tokens, n.SuspectTokens = with(n.Tokens, name), without(n.SuspectTokens, name)
		case !r.inNews:
			n.SuspectTokens = with(n.SuspectTokens, name)
		}
	}
	return n
}
