package words_test

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/text/words"
)

func terms(text string, limit int) string { return strings.Join(words.Terms(text, limit), " ") }

func TestOf(t *testing.T) {
	for text, want := range map[string]string{
		"The contract, the CONTRACT!": "contract",
		"客戶合約":                        "客戶 戶合 合約",
		"我的合約，報價":                     "合約 報價",
		"今天":                          "",
		"貓 x":                         "",
		"跟Ming談Q3預算":                  "ming q3 預算",
		"ＡＣＭＥ　２３３０":                   "acm 2330",
		"cafe\u0301":                  "café",
		"コーヒー":                        "コー ーヒ ヒー",
		"bad\xffbyte\x00":             "bad byt",
	} {
		if got := terms(text, 9); got != want {
			t.Errorf("%q has the terms %q, want %q", text, got, want)
		}
	}
	if got := terms("red red 台灣股市 blue", 2); got != "red 台灣" {
		t.Errorf("the first two terms are %q", got)
	}
}

func TestFormsOfAWordAreOneTerm(t *testing.T) {
	for _, forms := range []string{"invoice invoices invoiced invoicing", "meet meeting meetings", "address addresses addressed", "reply replies replied replying"} {
		if got := words.Terms(forms, 9); len(got) != 1 {
			t.Errorf("%q has the terms %q", forms, got)
		}
	}
	if got := words.Terms("bus bed bing", 9); len(got) != 3 {
		t.Errorf("short words were joined: %q", got)
	}
}
