package secret_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/secret"
)

func TestRedactReplacesJustTheSpelling(t *testing.T) {
	for _, c := range []struct{ name, secret, text, want string }{
		{"mixed escapes", "Zk3+q9/Lm==", `a%20 Zk3\u002Bq9\/Lm%3d&#61; &amp;`, `a%20 [secret] &amp;`},
		{"JSON in JSON", `pä"ss/😀`, `"{\"k\":\"p\\u00E4\\\"ss\\\/\\ud83d\\uDE00\"}"`, `"{\"k\":\"[secret]\"}"`},
		{"named entities", "pä+ss&word", "p&auml;&plus;ss&amp;amp;word", "[secret]"},
		{"spaces either way", "open the door", "open+the%20door", "[secret]"},
		{"colours around it stay", "hunter22", "\x1b[1mhun\x1b[m\x1b[Kter22\x1b[0m", "\x1b[1m[secret]\x1b[0m"},
		{"an escaped colour", "hunter22", `hun\u001b[0mter22 hun%1B%5B0mter22 hun\x1b[0mter22`, "[secret] [secret] [secret]"},
		{"a stray escape character", "hunter22", "hun\x1bter22 hun\u009bter22", "[secret] [secret]"},
		{"a link's address", "hunter+22", "\x1b]8;;https://x.test/hunter%2B22\aa", "\x1b]8;;https://x.test/[secret]\aa"},
		{"a link inside it", "hunter22", "hun\x1b]8;;https://x.test\x1b\\ter22", "[secret]"},
		{"an escaped title inside it", "hunter22", `hun\u001b]0;title\u0007ter22`, "[secret]"},
		{"a long one over two lines", "0123456789abcdef", "\n01234567\r\n89abcdef\n", "\n[secret]\n"},
		{"a short one is not two cells", "48151623", "4815\t1623", "4815\t1623"},
		{"one with a tab of its own", "ab\tcde", `ab\tcde abcde`, "[secret] abcde"},
		{"one with lines of its own", "BEGIN\nabcdef\nEND\n", "BEGIN\r\nabcdef\r\nEND\r\n", "[secret]\r\n"},
		{"it starts in an escape", "nancy123", `"a\nancy123"`, `"a[secret]"`},
		{"it ends in an escape", `nancy1\`, `"nancy1\\"`, `"[secret]"`},
		{"it follows a percent sign", "41abcdef", "100%41abcdef", "100[secret]"},
		{"escaped, it follows a percent sign", "41abcdef+gh", "100%41abcdef%2Bgh", "100[secret]"},
		{"escaped, it follows a backslash", "u0041bcdef/ghi", `C:\u0041bcdef%2Fghi`, "C:[secret]"},
		{"its end alone is too little", "41abcdef", "Aabcdef", "Aabcdef"},
		{"it looks escaped itself", `abc%41\n"&lt;`, `abc%41\\n\"\u0026lt;`, "[secret]"},
		{"twice in a row", "hunter22", "hunter22hunter22", "[secret][secret]"},
		{"after a false start", "abababc", "ababababc abababcbc", "ab[secret] [secret]bc"},
		{"a space is no plus", "+886912345678", "id 886912345678, tel +886912345678", "id 886912345678, tel [secret]"},
		{"a part of the mark", "secret", "a secret, a [secret]", "a [secret], a [secret]"},
		{"broken escapes", "hunter22", "\xff% %4 &; &#; \\u12 \\ud83d \x1b[ hunter22\\", "\xff% %4 &; &#; \\u12 \\ud83d \x1b[ [secret]\\"},
	} {
		env := redacting(c.secret)
		assert.Equal(t, c.name, env.Redact(c.text), c.want)
		assert.Equal(t, c.name+", again", env.Redact(c.want), c.want)
	}
}

func TestSecretsThatOverlapLeaveNothing(t *testing.T) {
	env := secret.New(nil, map[string]string{"A": "abc123xyz", "B": "xyz789def"}, nil, nil)
	assert.Equal(t, "redacted", env.Redact("<abc123xyz789def>"), "<[secret]>")
}

func TestASecretIsFoundAtEveryOffsetAndLineBreak(t *testing.T) {
	const value = "0123456789+bcdef"
	for _, other := range []string{"", "hunter", "hunter22"} {
		env := secret.New(nil, map[string]string{"A": value, "B": other}, nil, nil)
		for padding := range 20 {
			for at := range len(value) {
				for _, gap := range []string{"", "\n", strings.Repeat("\r\n", 9)} {
					after := strings.Repeat(".", padding)
					text := value[:at+1] + gap + value[at+1:] + after
					assert.Equal(t, text, strings.Replace(env.Redact(text), gap, "", 1), secret.Redacted+after)
				}
			}
		}
	}
}

func TestFound(t *testing.T) {
	for text, want := range map[string][]string{
		"on, an ordinary-value and a [secret]":  nil,
		"named-value, bot%3Dtoken, named-value": {"BOT", "NAMED"},
		"from-file-and-more":                    {"BOTH", "LONGER"},
		"the password hunter22":                 {"DB"},
	} {
		assert.Equal(t, text, newEnv().Found(text), want)
	}
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

// encoders returns ways to encode a text. Some escape only a random half of what they need not.
func encoders(random *rand.Rand) map[string]func(string) string {
	partly := func(must string, escape func(r rune) string) func(string) string {
		return func(text string) string {
			var out strings.Builder
			for _, r := range text {
				if r < ' ' || strings.ContainsRune(must, r) || random.IntN(2) == 0 {
					out.WriteString(escape(r))
				} else {
					out.WriteRune(r)
				}
			}
			return out.String()
		}
	}
	either := func(a, b string) string { return []string{a, b}[random.IntN(2)] }
	return map[string]func(string) string{
		"plain":      func(text string) string { return text },
		"JSON":       quoteJSON,
		"JSON, PHP":  func(text string) string { return strings.ReplaceAll(quoteJSON(text), "/", `\/`) },
		"Go":         func(text string) string { quoted := strconv.QuoteToASCII(text); return quoted[1 : len(quoted)-1] },
		"URL, query": url.QueryEscape,
		"URL, path":  url.PathEscape,
		"HTML":       html.EscapeString,
		"JSON, partly": partly(`\"`, func(r rune) (escaped string) {
			for _, unit := range utf16.AppendRune(nil, r) {
				escaped += fmt.Sprintf(either(`\u%04x`, `\u%04X`), unit)
			}
			return escaped
		}),
		"URL, partly": partly("%", func(r rune) (escaped string) {
			for _, c := range []byte(string(r)) {
				escaped += fmt.Sprintf(either("%%%02x", "%%%02X"), c)
			}
			return escaped
		}),
		"HTML, partly": partly("&", func(r rune) string { return fmt.Sprintf(either("&#%d;", "&#x%X;"), r) }),
	}
}

func TestASecretIsFoundInAnyTwoEncodingsWithAColourAnywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	encode := encoders(random)
	names := slices.Sorted(maps.Keys(encode))
	alphabet := []rune(`abnuxAF0123459 +/=%&;#"'\<>ä密😀`)
	codes := []string{"\x1b[0m", "\x1b[01;31m\x1b[K", "\x1b(B\x1b[m", "\x1b[2J", "\x00", "\b"}
	for _, inner := range names {
		for _, outer := range names {
			for round := range 30 {
				letters := []rune("K")
				for range 8 + random.IntN(20) {
					letters = append(letters, alphabet[random.IntN(len(alphabet))])
				}
				value := string(letters) + "Z"
				if strings.HasSuffix(outer, "partly") && inner != "plain" {
					// Where even the letters of an inner escape are escaped, a secret's own backslash cannot be told from it.
					value = strings.ReplaceAll(value, `\`, "-")
				}
				spelled := value
				if round%3 == 0 {
					spelled = base64.StdEncoding.EncodeToString([]byte(value))
				}
				runes := []rune(encode[inner](spelled))
				at := 1 + random.IntN(len(runes)-1)
				coloured := string(runes[:at]) + codes[random.IntN(len(codes))] + string(runes[at:])
				before, after := encode[outer]("a \"b\" 5% \x1b[1m<"), encode[outer]("> \x1b[0m& ü\n")
				text, want := before+encode[outer](coloured)+after, before+secret.Redacted+after
				if got := redacting(value).Redact(text); got != want {
					t.Errorf("%q as %s in %s:\n text %q\n  got %q\n want %q", value, inner, outer, text, got, want)
				}
			}
		}
	}
}

func TestRedactJSON(t *testing.T) {
	env := secret.New(nil, map[string]string{
		"ID": "48151623", "KEY": "nancy/123", "OTHER": "hunter22", "WORDS": "true,null", "DOCUMENT": `{"pin":"0000"}`, "FLAG": "true",
	}, nil, nil)
	for raw, want := range map[string]string{
		`48151623`: `"[secret]"`,
		`{"a": 48151623, "b": [-148151623.5e3, 7], "c": true}`: `{"a": "[secret]", "b": ["[secret]", 7], "c": true}`,
		`["x nancy\/123\n", "\nancy/123", "\"hunter22\\"]`:     `["x [secret]\n", "[secret]", "\"[secret]\\"]`,
		`[true,null,false]`:                         `["[secret]","[secret]",false]`,
		`[{"pin":"0000"}, "pin"]`:                   `[{"[secret]":"[secret]"}, "pin"]`,
		`"{\"pin\":\"0000\"}"`:                      `"[secret]"`,
		`{"hunter22" :1,"48151623":{"hunter22":2}}`: `{"[secret]" :1,"[secret] 2":{"[secret]":2}}`,
		`{"hunter22":1,"[secret]":2}`:               `{"[secret] 2":1,"[secret]":2}`,
		`not JSON: 48151623`:                        `not JSON: [secret]`,
	} {
		assert.Equal(t, raw, string(env.RedactJSON([]byte(raw))), want)
	}
	if raw := []byte(`{"a": "b\n"}`); &env.RedactJSON(raw)[0] != &raw[0] {
		t.Error("JSON with no secret was copied")
	}
}

func FuzzRedact(f *testing.F) {
	for _, text := range []string{`["\nancy/123", 48151623]`, "n\x1b[0mancy%2F123", `{"\ud83d48151623":"secret"}`, `"\ud848151623"`, "[secret]secret"} {
		f.Add(text)
	}
	values := map[string]string{"A": "nancy/123", "B": "48151623", "C": `"a b\` + "\\", "D": "secret"}
	env := secret.New(nil, values, nil, nil)
	f.Fuzz(func(t *testing.T, text string) {
		got := env.Redact(text)
		assert.Lacks(t, post.StripEscapes(got), values["A"], values["B"])
		assert.Equal(t, "redacted again", env.Redact(got), got)
		restored, err := env.Restore(text, got)
		assert.NoError(t, err)
		assert.Equal(t, "restored", restored, text)
		if redacted := env.RedactJSON([]byte(text)); json.Valid([]byte(text)) && !json.Valid(redacted) {
			t.Errorf("%s became %s", text, redacted)
		}
	})
}
