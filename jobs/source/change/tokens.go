package change

import (
	"maps"
	"path"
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

// addressKey returns an address without its tokens, and without what leads to the same document either way.
func (n Noise) addressKey(text string) string {
	a := parseAddress(strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(text, "https://"), "http://"), "www."))
	var key strings.Builder
	key.WriteString(strings.TrimSuffix(a.target, "/"))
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
	documentName = regexp.MustCompile(`(?i)^(?:\w?id|uuid|guid|[vpqdfn]|no|sn|date|day|key|hash|track|ur[il]|u|to|list|path|slug|name|sku|asin|sha|commit|rev|tag|code|` +
		`\w*(?:doc|file|report|article|post|item|product|video|page|story|issue|release|version|build|order|event|episode|edition|download|attachment|news|job|ticket|invoice)\w*)$`)
	// visitName matches the names of those that are about the visit, so that one change is proof enough.
	visitName = regexp.MustCompile(`(?i)nonce|csrf|xsrf|sess|visit|tracking|correlation|signature|expires|cache|^(?:_|sig|ts|timestamp)$`)
	// newsLabel matches the words of a link that is meant to lead somewhere else each time.
	newsLabel = regexp.MustCompile(`(?i)\b(?:latest|newest|today|tonight|daily|current|this (?:week|month))|最新|今[日天]|本[週周期月]|每日`)
	// documentWord matches a link's words or path if it is to a document that a parameter has to pick.
	documentWord = regexp.MustCompile(`(?i)report|download|release|watch|video|episode|document|attachment|invoice|報告|报告|下載|下载|影片|视频|公告`)
	// fileName matches a target that picks its document by itself.
	fileName = regexp.MustCompile(`(?i)\.(?:pdf|zip|gz|csv|xlsx?|docx?|pptx?|png|jpe?g|mp[34]|dmg|exe|apk)$`)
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

// mayBeNews reports whether a link is of a kind in which a new parameter means another document.
func mayBeNews(place placedLink, a address) bool {
	if fileName.MatchString(a.target) {
		return false
	}
	label := place.label[strings.LastIndexByte(place.label, '[')+1:]
	return newsLabel.MatchString(label) || len(a.parameters) == 1 && (newsLabel.MatchString(place.label) || documentWord.MatchString(label+" "+path.Base(a.target)))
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
			r.inNews = r.inNews || mayBeNews(place, a)
			found[p.name] = r
		}
	}
	return found
}

// learnTokens takes a parameter for a token once its opaque value has changed at two looks in a row, or at one with other proof.
func (n Noise) learnTokens(before, after Version) Noise {
	found := rotations(before, after)
	suspects := n.SuspectTokens
	n.SuspectTokens = nil
	for _, name := range slices.Sorted(maps.Keys(found)) {
		switch r := found[name]; {
		case slices.Contains(n.Tokens, name):
		case visitName.MatchString(name):
			n.Tokens = with(n.Tokens, name)
		case documentName.MatchString(name), r.inNews && !r.isShared():
		case r.isShared(), slices.Contains(suspects, name):
			n.Tokens = with(n.Tokens, name)
		default:
			n.SuspectTokens = with(n.SuspectTokens, name)
		}
	}
	return n
}
