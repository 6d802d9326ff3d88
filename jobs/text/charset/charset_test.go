package charset

import (
	"strings"
	"testing"
)

const big5 = "\xb1\x48\xa5\x58\xb3\xf8\xbb\xf9\xb3\xe6"

func TestDecode(t *testing.T) {
	prose := strings.Repeat("plain words ", 20)
	for name, test := range map[string]struct {
		data   string
		labels []string
		want   string
	}{
		"the first label that is known": {big5, []string{"", "binary", "Big5", "gbk"}, "寄出報價單"},
		"a code page's number":          {big5, []string{"CP950"}, "寄出報價單"},
		"one that browsers refuse":      {"~{VPND~}", []string{"hz-gb-2312"}, "中文"},
		"one that cannot be decoded":    {"text", []string{"iso-2022-kr"}, "text"},
		"a byte order mark first":       {"\xff\xfeh\x00i\x00", []string{"big5"}, "hi"},
		"declared, though UTF-8 fits":   {"é", []string{"latin1"}, "Ã©"},
		"one stray byte":                {"caf\xe9", nil, "caf\uFFFD"},
		"a few stray bytes":             {prose + "\x93a\x94 \x96", nil, prose + "\uFFFDa\uFFFD \uFFFD"},
		"replacements of its own":       {"\uFFFD\uFFFD\uFFFD", nil, "\uFFFD\uFFFD\uFFFD"},
	} {
		if got, err := Decode([]byte(test.data), test.labels...); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}

func TestTextInAnotherCharsetNamesTheKey(t *testing.T) {
	for _, data := range []string{big5, strings.Repeat("<div></div>", 200) + big5 + big5} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), "not utf-8 text: name its encoding with the source's key charset") {
			t.Errorf("%.20q: got %v", data, err)
		}
	}
}

func TestOf(t *testing.T) {
	for contentType, want := range map[string]string{
		"text/xml; charset=gb2312":                 "gb2312",
		"text/xml; charset='gb2312'":               "gb2312",
		`text/xml;CHARSET = "Big5"`:                "Big5",
		"text/xml; charset=gbk; charset=utf-8":     "gbk",
		"text/xml; charset=gbk, text/xml":          "gbk",
		"text/plain; name=a b.txt; charset=latin1": "latin1",
		"text/xml; x-charset=gbk":                  "",
		"text/xml":                                 "",
	} {
		if got := Of(contentType); got != want {
			t.Errorf("%s: got %q, want %q", contentType, got, want)
		}
	}
}
