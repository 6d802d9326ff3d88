package secret

import (
	"slices"
	"strings"
)

const (
	// layout holds the control characters that lay text out.
	layout = "\t\n\v\f\r"
	// shortestWrapped is the least length of a secret that is found across tabs and line breaks.
	// A shorter one could be two cells of a table.
	shortestWrapped = 12
	// gramLength is the number of bytes in a gram.
	gramLength = 4
	// maxStride is the most bytes from one sample of a text to the next.
	maxStride = 8
)

// matcher finds the spellings of secrets in a text, as they stand. It samples the text, and follows
// a form only where a sample is one of the form's last grams. It reads from the end, since many
// secrets start as ordinary text does, with "https://".
type matcher struct {
	forms []form
	// stride is the distance between samples. So many grams of each form are listed, so one is always hit.
	stride int
	// listed is in order of hash.
	listed []listing
	// filter has a bit set for each hash in listed.
	filter [1 << 16 / 64]uint64
}

// listing holds a gram's hash above the number of its form.
type listing uint64

func newListing(hash uint16, form int) listing { return listing(hash)<<32 | listing(form) }
func (l listing) hash() uint16                 { return uint16(l >> 32) }
func (l listing) form() int                    { return int(uint32(l)) }

// hashAt hashes the gram at i: the first four bytes from there on that are not layout, folded.
func hashAt(text string, i int) uint16 {
	var gram uint32
	for n := 0; n < gramLength && i < len(text); i++ {
		if c := text[i]; !isLayout(c) {
			gram |= uint32(fold(c)) << (8 * n)
			n++
		}
	}
	return hashOf(gram)
}

func hashOf(gram uint32) uint16 { return uint16(gram * 2654435761 >> 16) }

// fold makes a plus a space, as it is in a URL's query.
func fold(c byte) byte {
	if c == '+' {
		return ' '
	}
	return c
}

func isLayout(c byte) bool { return '\t' <= c && c <= '\r' }

// form is one spelling of a secret, ready for a Knuth-Morris-Pratt search.
type form struct {
	name, text string
	// wraps says that layout is passed over, in the form and in a text.
	wraps bool
	// reversed is the folded text, last byte first.
	reversed []byte
	// fallback[n] is how many bytes are still matched when the one after n+1 matched bytes differs.
	fallback []int32
}

func newMatcher(secrets map[string][]string) *matcher {
	m := &matcher{stride: maxStride}
	var solids []string
	for name, values := range secrets {
		for _, value := range values {
			for _, text := range spellings(value) {
				if solid := withoutLayout(text); len(solid) >= gramLength {
					m.forms, solids = append(m.forms, newForm(name, text, solid)), append(solids, solid)
					m.stride = min(m.stride, len(solid)-gramLength+1)
				}
			}
		}
	}
	for i, solid := range solids {
		for back := range m.stride {
			hash := hashAt(solid, len(solid)-gramLength-back)
			m.filter[hash/64] |= 1 << (hash % 64)
			m.listed = append(m.listed, newListing(hash, i))
		}
	}
	slices.Sort(m.listed)
	m.listed = slices.Compact(m.listed)
	return m
}

func withoutLayout(text string) string {
	for _, c := range layout {
		text = strings.ReplaceAll(text, string(c), "")
	}
	return text
}

func newForm(name, text, solid string) form {
	f := form{name: name, text: text, wraps: len(solid) >= shortestWrapped}
	if f.wraps {
		text = solid
	}
	f.reversed = make([]byte, len(text))
	for i := range f.reversed {
		f.reversed[i] = fold(text[len(text)-1-i])
	}
	f.fallback = make([]int32, len(text))
	for i := 1; i < len(text); i++ {
		f.fallback[i] = f.step(f.fallback[i-1], f.reversed[i])
	}
	return f
}

// match returns the places of the forms in text, in no order. Each form follows each byte at most once.
func (m *matcher) match(text string) []span {
	var found []span
	var followed []int // For each form, how many of the text's last bytes it is done with.
	for at, hash := m.nextHit(text, len(text)-gramLength); at >= 0; at, hash = m.nextHit(text, at-m.stride) {
		if followed == nil {
			followed = make([]int, len(m.forms))
		}
		end := skipSolid(text, at, gramLength+m.stride-1)
		n, _ := slices.BinarySearch(m.listed, newListing(hash, 0))
		for ; n < len(m.listed) && m.listed[n].hash() == hash; n++ {
			i := m.listed[n].form()
			if unread := len(text) - followed[i]; at < unread {
				found, unread = m.forms[i].follow(found, text, at, min(end, unread))
				followed[i] = len(text) - unread
			}
		}
	}
	return found
}

// nextHit samples the text from i back, and returns the first place whose gram's hash is listed, or -1.
func (m *matcher) nextHit(text string, i int) (int, uint16) {
	for ; i >= 0; i -= m.stride {
		b := text[i : i+gramLength]
		gram := uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
		hash := hashOf(gram)
		if e := eight(gram); uint32(e.below('\r'+1)|e.equal('+')) != 0 {
			// Every place in a run of layout has the same gram, so the run is sampled once.
			for i > 0 && isLayout(text[i]) && isLayout(text[i-1]) {
				i--
			}
			hash = hashAt(text, i)
		}
		if m.filter[hash/64]&(1<<(hash%64)) != 0 {
			return i, hash
		}
	}
	return -1, 0
}

// skipSolid returns the place after the first n bytes from i on that are not layout.
func skipSolid(text string, i, n int) int {
	for ; n > 0 && i < len(text); i++ {
		if !isLayout(text[i]) {
			n--
		}
	}
	return i
}

// follow reads text back from end to start, and on for as long as a part of the form matches.
// It appends each whole match to found, and returns the place where it stopped.
func (f *form) follow(found []span, text string, start, end int) ([]span, int) {
	var matched int32
	for i := end - 1; i >= 0; i-- {
		if f.wraps && isLayout(text[i]) {
			continue
		}
		matched = f.step(matched, fold(text[i]))
		if matched == 0 && i <= start {
			return found, i
		}
		if int(matched) == len(f.reversed) {
			s := span{i, i + len(f.reversed), f.name}
			if f.wraps {
				s.end = skipSolid(text, i, len(f.reversed))
			}
			if !f.takesSpaceForPlus(text[s.start:s.end]) {
				found = append(found, s)
			}
			matched = 0
		}
	}
	return found, 0
}

// step returns how many bytes are matched after one more.
func (f *form) step(matched int32, c byte) int32 {
	for matched > 0 && f.reversed[matched] != c {
		matched = f.fallback[matched-1]
	}
	if f.reversed[matched] == c {
		matched++
	}
	return matched
}

// takesSpaceForPlus reports whether a match has the space beside a word where the form has a plus, as a phone number does.
func (f *form) takesSpaceForPlus(match string) bool {
	return strings.HasPrefix(f.text, "+") && strings.HasPrefix(match, " ") ||
		strings.HasSuffix(f.text, "+") && strings.HasSuffix(match, " ")
}
