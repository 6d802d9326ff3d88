package manifest

import (
	"slices"
	"strings"
	"testing"
)

type caseFile struct {
	Cases []struct {
		Expect string         `toml:"expect"`
		Quiet  *bool          `toml:"quiet"`
		Reply  *string        `toml:"reply"`
		Values map[string]any `toml:"values"`
	} `toml:"case"`
}

const cases = `# [[case]]
[[case]]
expect = """
[[case]]
expect = "not a key" \"""""
quiet = false

[[case]]
[case.values.news]
'a.b' = [
  1, # ]
  { "\u0078" = '}' },
]

[[case]]
reply = ""
values = { z = 1, a.b = 2 }
expect = 'posted'
`

func TestDocFindsLines(t *testing.T) {
	var file caseFile
	doc, problems := Decode("cases.toml", cases, &file)
	if problems != nil {
		t.Fatal(problems)
	}
	if c := file.Cases; len(c) != 3 || *c[0].Quiet || c[0].Reply != nil || *c[2].Reply != "" || c[2].Expect != "posted" {
		t.Errorf("decoded %+v", c)
	}
	for key, want := range map[string]int{
		"case": 2, "case.0.expect": 3, "case.0.quiet": 6, "case.1.expect": 8, "case.1.values": 9, "case.1.values.news.a.b.0": 11,
		"case.1.values.news.a.b.1.x": 12, "case.2.values.a.b": 17, "case.2.values.a.absent": 17, "case.2.expect": 18, "absent.too": 1, "": 1,
	} {
		if got := doc.Problemf(key, "wrong"); got != (Problem{"cases.toml", want, "wrong"}) {
			t.Errorf("%s: got %v, want line %d", key, got, want)
		}
	}
	for table, want := range map[string][]string{"": {"case"}, "case.2": {"reply", "values", "expect"}, "case.2.values": {"z", "a"}, "absent": nil} {
		if got := doc.Keys(table); !slices.Equal(got, want) {
			t.Errorf("Keys(%q) = %q, want %q", table, got, want)
		}
	}
	if !doc.Has("case.2.values.a") || doc.Has("case.1.expect") {
		t.Error("Has does not follow the file")
	}
}

func TestDecodeReportsEveryProblemInOrder(t *testing.T) {
	_, got := Decode("t.toml", "[[case]]\nquiet = 'no'\n[[case]]\nquiet = true\nexpcet = 'x'\n[[case]]\nreply = 1", new(caseFile))
	want := []Problem{
		{"t.toml", 2, "case.0.quiet must be true or false, with no quotes: write quiet = false"},
		{"t.toml", 5, `unknown key "expcet" in [case.1]: did you mean "expect"?`},
		{"t.toml", 7, `case.2.reply must be text in quotes: write reply = "…"`},
	}
	if d := diff(want, got); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

func TestLimitsAndEncodings(t *testing.T) {
	atLimit := turn + strings.Repeat("#", MaxFileBytes-len(turn))
	mustJob(t, atLimit)
	const tooDeep = "job.toml:1: this key is too long or too deep: the limits are 512 bytes and 32 levels"
	for _, tc := range []struct{ text, want string }{
		{atLimit + "#", "job.toml: the file is over the limit of 256 KiB: make it smaller"},
		{strings.Repeat("a={", 80_000), tooDeep},
		{strings.Repeat(`a={`, 60_000), tooDeep},
		{strings.Repeat("a.", 100_000), tooDeep},
		{"a=" + strings.Repeat("[", 200_000), tooDeep},
		{turn + "description = '\xb7\x73\xbb\x44'", "job.toml:2: the text is in another encoding: save as UTF-8"},
		{"[[a]]\n'' = [0, { b = 1 }]", "job.toml:2: this key has no name: write one between the quotes"},
		{"a\x00=\x001\x00", "job.toml:1: the text is in another encoding: save as UTF-8"},
	} {
		if _, _, got := DecodeJob("job.toml", tc.text, testKinds); len(got) != 1 || got[0].Error() != tc.want {
			t.Errorf("%.20q: got %v, want %s", tc.text, got, tc.want)
		}
	}
}

// FuzzDecode also holds the locator to the parser: every parsed key has a line.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{fullJob, fullSettings, cases, "when = “x”", `a = "C:\d"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		job, _, jobProblems := DecodeJob("f.toml", text, testKinds)
		settings, _, settingsProblems := DecodeSettings("f.toml", text)
		if (job == nil) == (jobProblems == nil) || (settings == nil) == (settingsProblems == nil) {
			t.Fatal("want either a value or problems")
		}
		for _, p := range slices.Concat(jobProblems, settingsProblems) {
			if p.Message == "" || p.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("bad problem: %+v", p)
			}
		}
		if doc, tree, problem := parse("f.toml", text); problem == nil {
			assertLocated(t, doc, "", tree)
		}
	})
}

func assertLocated(t *testing.T, doc *Doc, key string, value any) {
	t.Helper()
	if key != "" && !doc.Has(key) {
		t.Fatalf("no line for %q", key)
	}
	switch v := value.(type) {
	case map[string]any:
		for name, child := range v {
			assertLocated(t, doc, join(key, name), child)
		}
	case []map[string]any:
		for i, child := range v {
			assertLocated(t, doc, entry(key, i), child)
		}
	case []any:
		for i, child := range v {
			assertLocated(t, doc, entry(key, i), child)
		}
	}
}
