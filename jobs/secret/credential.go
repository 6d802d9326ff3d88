package secret

import (
	"encoding/base64"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// credentialName matches the name of a query parameter that holds a credential.
	credentialName = regexp.MustCompile(`(?i)(?:token|secret|key|sig|signature|password|passwd|pass|pwd|auth)$`)
	// ordinaryWord matches what such a parameter may hold instead, as in "sort_key=published".
	ordinaryWord = regexp.MustCompile(`^[a-z]{0,11}$`)
	unbrokenRun  = regexp.MustCompile(`[A-Za-z0-9]+`)
	wordAndYear  = regexp.MustCompile(`^[A-Za-z]+(?:19|20)\d\d$`)
	extension    = regexp.MustCompile(`^\.[a-z]{2,4}$`)
)

// credentials returns the parts of a secret that give it away by themselves: the
// token of a header's value, or those of an address. An address's host and ordinary
// words are not among them, since posts are full of those.
func credentials(value string) []string {
	if scheme, token, _ := strings.Cut(value, " "); slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		return []string{token}
	}
	address, err := url.Parse(value)
	if err != nil || address.Host == "" && address.User == nil {
		return nil
	}
	found := tokensIn(address.User.Username())
	if password, given := address.User.Password(); given {
		found = append(found, password, basic(address.User.Username(), password))
	}
	for segment := range strings.SplitSeq(address.EscapedPath(), "/") {
		if extension.MatchString(path.Ext(segment)) {
			segment = strings.TrimSuffix(segment, path.Ext(segment))
		}
		decoded, _ := url.PathUnescape(segment) // An escaped path has no bad escape.
		tokens := tokensIn(decoded)
		if slices.Contains(tokens, decoded) {
			found = append(found, segment)
		}
		found = append(found, tokens...)
	}
	for pair := range strings.FieldsFuncSeq(address.RawQuery+"&"+address.EscapedFragment(), func(r rune) bool { return r == '&' || r == ';' }) {
		name, written, named := strings.Cut(pair, "=")
		if !named {
			name, written = "", pair
		}
		decoded, _ := url.QueryUnescape(written) // What cannot be decoded is still hidden as it is written.
		tokens := tokensIn(decoded)
		if slices.Contains(tokens, decoded) || credentialName.MatchString(name) && !ordinaryWord.MatchString(written) {
			found = append(found, written, decoded)
		}
		found = append(found, tokens...)
	}
	return found
}

// basic returns a user and a password as an HTTP client sends those of an address.
func basic(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

// tokensIn returns a part of an address if it looks made by a machine, and its runs of letters and digits that do.
func tokensIn(part string) []string {
	var tokens []string
	switches := 0
	for _, run := range unbrokenRun.FindAllString(part, -1) {
		switches += countSwitches(run, unicode.IsDigit)
		if looksRandom(run) {
			tokens = append(tokens, run)
		}
	}
	// A token may be cut into short groups, as a UUID is.
	if len(tokens) > 0 || len(part) >= 8 && switches >= 3 {
		tokens = append(tokens, part)
	}
	return tokens
}

// looksRandom tells a run of letters and digits from words, names, dates and serial numbers.
func looksRandom(run string) bool {
	digits := 0
	for _, r := range run {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	switch {
	case wordAndYear.MatchString(run) && len(run) < 24:
		return false
	case digits == len(run):
		return len(run) >= 16
	case digits == 0: // Words in camel case change case less often.
		return len(run) >= 24 || len(run) >= 12 && 2*countSwitches(run, unicode.IsUpper) >= len(run) || len(run) >= 16 && !readsAsWords(run)
	}
	return len(run) >= 16 || len(run) >= 12 && digits >= 3 || len(run) >= 8 && countSwitches(run, unicode.IsDigit) >= 3
}

// readsAsWords reports whether letters have as many vowels as words do.
func readsAsWords(letters string) bool {
	vowels := 0
	for _, r := range strings.ToLower(letters) {
		if strings.ContainsRune("aeiouy", r) {
			vowels++
		}
	}
	return 10*vowels >= 3*len(letters)
}

// countSwitches counts the neighbours in an ASCII text of which just one is in a class.
func countSwitches(text string, in func(rune) bool) int {
	switches := 0
	for i := 1; i < len(text); i++ {
		if in(rune(text[i-1])) != in(rune(text[i])) {
			switches++
		}
	}
	return switches
}
