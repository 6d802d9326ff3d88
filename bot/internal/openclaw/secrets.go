package openclaw

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	hidden = "[secret]"
	// shortestKnown keeps a short value from the config from matching ordinary words.
	shortestKnown = 8
	// nearArguments is how far before an argument its program and flag are looked for.
	nearArguments = 32
	// secretWord ends the name of something that holds a secret.
	secretWord = `(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|private|secret|app|auth|license)[ _-]?key|credentials?|cookie)`
	// secretValue is quoted or bare. A bare one starts like no variable, path or placeholder.
	// It ignores no case, or its ban on what is not ASCII would reach s and k, which have other forms there.
	secretValue = `(?-i:"([^"$\n]{4,})"|'([^'$\n]{4,})'|` + "`([^`$\\s]{4,})`|([^\\s\"'`$<{\\[(~/\\\\-][^\\s\"'`&;,)\\\\\\x{80}-\\x{10FFFF}]{3,}))"
)

var (
	// knownForms matches secrets that their own shape gives away. The groups are what is hidden.
	// Compiling it takes as long as all the rest of the program's start.
	knownForms = lazyRegexp(strings.Join([]string{
		`(?s:(-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)))`,
		`\b((?:sk|pk|rk)[-_](?:live|test|proj|ant|or)[-_][\w-]{8,}|sk-[\w-]{16,}|(?:xox[a-z]|xapp|glpat|tvly|pplx|xai)-[\w-]{10,}|(?:gh[pousr]|github_pat|hf|gsk|ntn|whsec|lin_api)_\w{16,})`,
		`\b(AKIA[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)`,
		`(\d{6,}:[\w-]{30,})`,
		`://[^\s/:@]*:([^\s/@$][^\s/]*)@|://([\w-]{20,})@`,
		`(?:hooks\.slack\.com/\w+|/api/webhooks|hc-ping\.com|/bot/v2/hook|hooks\.zapier\.com/hooks|/with/key)/([\w/-]{8,})`,
		`/(?:(?:web)?hooks?/|private-|published/\d/)([\w-]{20,})`,
		`(?i:[?&](?:key|sig|signature|auth|appid|pwd|pass|\w*` + secretWord + `)=([^\s&"'$<{)\x60]{4,}))`,
		`(?i:authorization["']?: *["']?(?:(?:bearer|basic|token|bot) +)?([\w.~+/=-]{8,}))`,
		`\bcurl\b[^\n]*? (?:-u|--user) +["']?[^\s:]+:([^\s"'$]+)`,
		`\bsshpass +-p *["']?([^\s"'$]+)|\b(?:mysql|mariadb)[^\n|;&]*? -p["']?([^\s"'$]+)`,
		`(?i:\bx-[\w-]*(?:` + secretWord + `|key|auth)["']?: *` + secretValue + `)`,
		`\b[A-Z0-9_]*_(?:KEY|PASS|PWD|PAT)=` + secretValue,
		`(?i:` + secretWord + `=` + secretValue + `|--[\w-]*` + secretWord + ` +` + secretValue + `|passw(?:or)?d["']?: *` + secretValue + `)`,
	}, "|"))
	// announced matches what may be a secret after a word that says so, or may be prose.
	announced = regexp.MustCompile(`(?i)(?:` + secretWord + `|\bbearer|\bkey|密碼|密码|金鑰|密钥|令牌)["'*]*(?: *[:=：] *| is | )["'\x60]?([a-z0-9][\w.+/=!@#%-]{7,})`)

	// prose matches the start of a text in which such a word brings no secret: a placeholder
	// follows, or a sentence, or after a bare "key" or "token" words and numbers such as Q3-results.
	prose = lazyRegexp(`^[\w?&-]+["']?[=: ]+(Bearer )?["']?(?i:your[_-]|x{4,}\b)|` +
		`^(?i:passw(or)?d|authorization): ([Rr]e(mind|new|set|quired|quest)|[Cc]h(ange|eck)|[Rr]otate|[Uu]pdate|[Ee]xpires|[Pp]ending|[Nn]ever|[Pp]lease)\b[ .,]|` +
		`^(?i:key|token)\W*( is )?(([A-Z]?[a-z]+|[A-Z]{1,5}\d?|\d{1,4})[._/-])+([A-Z]?[a-z]+|[A-Z]{1,5}\d?|\d{1,4})([^\w.-]|\.?$|\.\s)`)

	secretName = regexp.MustCompile(`(?i)(` + secretWord + `|(^|[_-])(key|pass|pwd|pat|auth|dsn))$|secret|passw|webhook`)
	secretFlag = regexp.MustCompile(`(?i)^--?[\w-]*(` + secretWord + `|key|pass|auth)$`)
	fileName   = regexp.MustCompile(`\.(` + fileTypes + `)\.?$`)
	randomWord = regexp.MustCompile(`^[\w+=-]{24,}$`)
	// plainPart is too like a word to be a token: a part of an address, or a local server's stand-in key.
	plainPart = regexp.MustCompile(`^([a-z]{1,12}|v\d|\d{1,3})?$`)
)

// lazyRegexp compiles a pattern on first use, so that only an import pays for it.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// secrets finds keys and tokens: by their shape, by what they are called, and by being set as secrets elsewhere.
type secrets struct {
	known *strings.Replacer
	// hideOwn hides the workspace's own secrets.
	hideOwn func(string) string
}

func newSecrets(from *source, hideOwn func(string) string) secrets {
	values := append(secretsIn("", from.config.values), secretsIn("", from.env)...)
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, hidden)
	}
	return secrets{known: strings.NewReplacer(pairs...), hideOwn: hideOwn}
}

// secretsIn returns the texts under value whose keys call them secret.
func secretsIn(key string, value any) (found []string) {
	switch v := value.(type) {
	case string:
		if secretName.MatchString(key) && len(v) >= shortestKnown && !strings.HasPrefix(v, "$") && !plainPart.MatchString(v) {
			return []string{v}
		}
	case []any:
		for _, entry := range v {
			found = append(found, secretsIn(key, entry)...)
		}
	case map[string]any:
		for name, entry := range v {
			found = append(found, secretsIn(name, entry)...)
		}
	}
	return found
}

func (s secrets) redact(text string) string {
	text = hideGroups(knownForms(), s.known.Replace(s.hideOwn(text)), func(from, _ string) bool { return !prose().MatchString(from) })
	return hideGroups(announced, text, func(from, value string) bool { return looksRandom(value) && !prose().MatchString(from) })
}

func (s secrets) within(text string) bool { return s.redact(text) != text }

// hideGroups replaces the first group that took part in each match, if it is secret.
// The test is given the text from the start of the match on, and the group.
func hideGroups(form *regexp.Regexp, text string, secret func(from, value string) bool) string {
	var out strings.Builder
	done := 0
	for _, match := range form.FindAllStringSubmatchIndex(text, -1) {
		group := 2 + slices.IndexFunc(match[2:], func(offset int) bool { return offset >= 0 })
		if start, end := match[group], match[group+1]; secret(text[match[0]:], text[start:end]) {
			out.WriteString(text[done:start] + hidden)
			done = end
		}
	}
	return out.String() + text[done:]
}

// looksRandom is true of letters mixed with digits, but for a file's name.
func looksRandom(value string) bool {
	return strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit) &&
		!fileName.MatchString(value)
}

// isToken is true of one long, random word. Only where a value stands alone is that enough to go by.
func isToken(value string) bool {
	return randomWord.MatchString(value) && looksRandom(value) && value[0] != '-'
}

// redactArguments also hides an argument that is a token, that follows a flag for one, or that its program takes for one.
func (s secrets) redactArguments(argv []string) []string {
	safe := make([]string, len(argv))
	for i, word := range argv {
		safe[i] = s.redact(word)
		if i == 0 {
			continue
		}
		flag := safe[i-1] // so that a hidden -pMyPass is not taken for one
		login := (flag == "-u" || flag == "--user") && strings.Contains(word, ":") && strings.HasSuffix(argv[0], "curl")
		byItself := strings.IndexAny(word, "-/~$") != 0 && (login || secretFlag.MatchString(flag) || isToken(word))
		if byItself || safe[i] == word && !strings.HasSuffix(s.redact(strings.Join(argv[max(0, i-nearArguments):i+1], " ")), word) {
			safe[i] = hidden
		}
	}
	return safe
}

func (s secrets) isSecretVariable(name, value string) bool {
	return value != "" && (secretName.MatchString(name) || isToken(value) || s.within(value))
}

// inAddress reports whether the address of a server may hold a secret.
func (s secrets) inAddress(address string) bool {
	parsed, err := url.Parse(variables.ReplaceAllString(address, "0"))
	return err != nil || parsed.User != nil || parsed.RawQuery != "" && !variables.MatchString(address) ||
		s.within(address) || slices.ContainsFunc(strings.Split(parsed.Path, "/"), isToken)
}

// isPlainAddress reports whether an address is made of nothing but short words.
func isPlainAddress(address *url.URL) bool {
	parts := strings.FieldsFunc(address.Hostname()+address.Path, func(r rune) bool { return strings.ContainsRune("/.-_:", r) })
	return address.User == nil && address.RawQuery == "" && address.Fragment == "" &&
		!strings.Contains(address.Host, "ntfy") && !secretName.MatchString(strings.ReplaceAll(address.Path, "webhook", "")) &&
		!slices.ContainsFunc(parts, func(part string) bool { return !plainPart.MatchString(part) })
}
