package web

import (
	"net/http"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	const big5 = "\xa4\xa4\xa4\xe5"
	late := strings.Repeat("x", 2000) + "中文"
	tests := map[string]struct{ contentType, body, selector, want string }{
		"charset in the header":   {"text/plain; charset=big5", big5, "", "中文"},
		"charset in the page":     {"text/html", `<meta charset="big5"><p>` + big5, "", "中文"},
		"no charset":              {"text/plain", "caf\xe9 noir", "", "café noir"},
		"UTF-8 after much ASCII":  {"text/plain", late, "", late},
		"mislabelled UTF-8":       {"text/plain; charset=iso-8859-1", "中文", "", "中文"},
		"BOM":                     {"application/json", "\uFEFF{}", "", "{}"},
		"JSON with a bad byte":    {"application/json", "\"中\xff\"", "", "\"中\uFFFD\""},
		"JSON labelled as HTML":   {"text/html", `{"a":"<b>x</b>"}`, "", `{"a":"<b>x</b>"}`},
		"HTML with no type":       {"", "<html><p>up<script>x()</script>", "", "up"},
		"text that holds tags":    {"text/plain", "<b>x</b>", "", "<b>x</b>"},
		"selector, whatever type": {"text/plain", "<p>no<p id=v>42", "#v", "42"},
	}
	for name, test := range tests {
		r := Response{Header: http.Header{"Content-Type": {test.contentType}}, Body: []byte(test.body)}
		if got, err := r.Text(test.selector); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}
