package slack

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/assert"
)

func TestEscapeMarkdown(t *testing.T) {
	for markdown, want := range map[string]string{
		"<!here> <@U1> <#C1> a < b":             "&lt;!here> &lt;@U1> &lt;#C1> a &lt; b",
		"> [q](https://x.test/?a=1&b=2)":        "> [q](https://x.test/?a=1&b=2)",
		"`a < b` and <b>":                       "`a < b` and &lt;b>",
		"```go\nx := <-c // <@U1>\n```\n<":      "```go\nx := <-c // <\u200b@U1>\n```\n&lt;",
		"- a\n  ```\n  vec![1] <T>\n  ```":      "- a\n  ```\n  vec![1] <T>\n  ```",
		"`unclosed <!here>":                     "`unclosed &lt;!here>",
		"![cat](https://x.test/c) !![](u)":      "[cat](https://x.test/c) [image](u)",
		"![a [b]][ref] ![short]":                "[a [b]][ref] !\u200b[short]",
		"see <https://x.test> <https://x|bank>": "see https://x.test &lt;https://x|bank>",
		`\<b>`:                                  "&lt;b>",
		"@here me@here.test x.test/@channel":    "@\u200bhere me@here.test x.test/@channel",
	} {
		equal(t, escapeMarkdown(markdown), want)
	}
}

func TestChineseEmphasisCloses(t *testing.T) {
	for markdown, want := range map[string]string{
		"**重點：**內容":             "**重點：|**內容",
		"他說**「好」**就走":           "他說**|「好」|**就走",
		"漲了**5%**以上，*真的！*喔":     "漲了**5%|**以上，*真的！|*喔",
		"~~舊的。~~新的 ***注意：***這":  "~~舊的。|~~新的 ***注意：|***這",
		"用**`go`**來寫":           "用**|`go`|**來寫",
		"**重點**內容 **重點：** 內容":   "**重點**內容 **重點：** 內容",
		"`**重點：**內容`":           "`**重點：**內容`",
		"```\n**重點：**內容\n```":   "```\n**重點：**內容\n```",
		"x**(2)+y**(3) 0 * * *": "x**(2)+y**(3) 0 * * *",
	} {
		equal(t, escapeMarkdown(markdown), strings.ReplaceAll(want, "|", unseen))
	}
}

func TestSplit(t *testing.T) {
	const limit = 24
	for markdown, want := range map[string][]string{
		"":                                  nil,
		" \n\n":                             nil,
		"one\n\ntwo":                        {"one\n\ntwo"},
		"first one\n\nsecond\nparagraph":    {"first one", "second\nparagraph"},
		"a first long line\nand the second": {"a first long line", "and the second"},
		"words that go on past the limit":   {"words that go on past ", "the limit"},
		strings.Repeat("字", 30):             {strings.Repeat("字", 24), strings.Repeat("字", 6)},
		"<<<<<<":                            {"<<<<", "<<"},
		"some words\n```\na\n\nb\nc\n```":   {"some words", "```\na\n\nb\nc\n```"},
		"```go\nline 1\nline 2\nline 3\n```\nend": {
			"```go\nline 1\n```", "```go\nline 2\n```", "```go\nline 3\n```\nend",
		},
		"````\n```\nunclosed\nfence 12": {"````\n```\nunclosed\n````", "````\nfence 12\n````"},
	} {
		equal(t, split(markdown, limit), want)
	}
}

func TestAnyTextIsSentWholeWithinTheLimitAndInert(t *testing.T) {
	assert.Long(t)
	const limit = 200
	pieces := []string{
		"<", "!", "@", "<!here>", "<@U1>", "@channel", "&", ">", "`", "\n```\n", "\n~~~sh\n", "\n", "\n\n", "\r\n", "    ", " ",
		"![](u)", "![", "](", "\\", "<https://x>", "**", "*", "~~", "：", "**「文」**", "\n# ", "字", "字字字字字字字字字字字字", "😀", "- ",
	}
	pings := regexp.MustCompile(`<[!@]|(^|\s)@channel`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var text strings.Builder
		for range random.IntN(200) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		parts := split(text.String(), limit)
		if got, want := strings.Count(strings.Join(parts, ""), "字"), strings.Count(text.String(), "字"); got != want {
			t.Fatalf("%d of %d characters are left of %q", got, want, text.String())
		}
		for _, part := range parts {
			for _, sent := range []string{escapeMarkdown(part), escapeText(part), inert(hush(part)), preview(part)} {
				if strings.TrimSpace(sent) == "" || !utf8.ValidString(sent) || len(utf16.Encode([]rune(sent))) > limit || pings.MatchString(sent) {
					t.Fatalf("%q is sent as %q", part, sent)
				}
			}
		}
	}
}

func TestPlainText(t *testing.T) {
	for markup, want := range map[string]string{
		"<@UBOT> ask <@UBOT|vigil> <@U1|ming>":              "ask @U1",
		"a &lt;b&gt; &amp;lt; &lt;@UBOT&gt;":                "a <b> &lt; <@UBOT>",
		"<#C1|markets> <#C2> <#C3|>":                        "#markets #C2 #C3",
		"<!here> <!subteam^S1|@ops>":                        "@here @ops",
		"<https://x.test/?a=1&amp;b=2>":                     "https://x.test/?a=1&b=2",
		"<http://x.test|x.test> <mailto:a@x.test|a@x.test>": "x.test a@x.test",
		"<https://x.test|the page>":                         "the page (https://x.test)",
	} {
		got, mentioned := plainText(markup, "UBOT")
		equal(t, got, want)
		equal(t, mentioned, strings.HasPrefix(markup, "<@UBOT>"))
	}
}

func BenchmarkSplit(b *testing.B) {
	text := strings.Repeat("A paragraph 與中文 of <some> length.\n\n```\ncode\n```\n", 20000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		split(text, maxMarkdown)
	}
}
