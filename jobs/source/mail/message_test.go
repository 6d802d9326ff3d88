package mail

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

var arrival = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func multipart(kind string, parts ...string) string {
	return "Content-Type: multipart/" + kind + "; boundary=" + kind + "\n\n--" + kind + "\n" +
		strings.Join(parts, "\n--"+kind+"\n") + "\n--" + kind + "--\n"
}

// bodies maps mails to their text.
func bodies() map[string]string {
	const html, attached = "Content-Type: text/html\n\n<style>p{}</style><p>rich<p hidden>no", "Content-Disposition: attachment; filename=a b\n\nno"
	return map[string]string{
		"\r\none\r\ntwo\r\n": "one\ntwo",
		"Content-Type: text/plain; charset=big5\nContent-Transfer-Encoding: base64\n\npKSk5Q==":              "中文",
		"Content-Type: TEXT/PLAIN; charset=latin1\nContent-Transfer-Encoding: quoted-printable\n\ncaf=\n=E9": "café",
		"Content-Type: text/plain; charset=martian\n\nas is\xff":                                             "as is\uFFFD",
		"Content-Transfer-Encoding: base64\n\nY3V0IG9mZ":                                                     "cut of",
		html: "rich",
		multipart("alternative", "\nPlease use a mail reader that shows HTML.", html):                                               "rich",
		multipart("alternative", "\n請改用網頁版 https://example.com/view", multipart("related", "Content-Type: text/html\n\n您的信用卡扣款失敗")): "您的信用卡扣款失敗",
		multipart("alternative", "\nLunch at noon?", "Content-Type: text/html\n\nLunch at noon? Sent by phone"):                     "Lunch at noon?",
		multipart("alternative", "\nNo HTML here", "Content-Type: text/html\n\n<br>"):                                               "No HTML here",
		multipart("mixed", "\nFYI", "Content-Type: text/html\n\nA page that was sent along"):                                        "FYI",
		multipart("alternative", html, "\nplain"):                                                                                   "plain",
		multipart("mixed", attached, multipart("alternative", "\n ", html)):                                                         "rich",
		"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nunclosed":                                                              "unclosed",
		"Content-Type: image/png\n\nno":  "",
		"\n" + strings.Repeat("字", 5000): strings.Repeat("字", maxText-1) + "…",
	}
}

func TestText(t *testing.T) {
	for raw, want := range bodies() {
		if got, _ := parseMessage([]byte(raw), arrival); got.Text != want {
			t.Errorf("%.80q: got %.80q, want %.80q", raw, got.Text, want)
		}
	}
}

func TestHeaders(t *testing.T) {
	for raw, want := range map[string]Message{
		"From: =?big5?B?pKSk5Q==?= <a@example.com>\nSubject: =?utf-8?Q?two=0A?=\n =?gb2312?B?1tDOxA==?=\nDate: 4 Mar 2026 19:00 +0800\n\n": {
			From: "中文 <a@example.com>", Subject: "two 中文", Time: arrival.Add(-time.Hour),
		},
		"From: <a@example.com>\nSubject: 中文\nDate: someday\n\n":     {From: "a@example.com", Subject: "中文", Time: arrival},
		"From: Cron Daemon\nSubject: =?martian?Q?x?=\nno colon\n\n": {From: "Cron Daemon", Subject: "=?martian?Q?x?=", Time: arrival},
	} {
		got, _ := parseMessage([]byte(raw), arrival)
		if got.ID = ""; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func FuzzParseMessage(f *testing.F) {
	for raw := range bodies() {
		f.Add([]byte("From: =?big5?B?pKSk5Q==?= <a@example.com>\nDate: 4 Mar 2026 19:00 +0800\n" + raw[:min(len(raw), 500)]))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		m, _ := parseMessage(raw, arrival)
		again, _ := parseMessage(raw, time.Time{})
		if !utf8.ValidString(m.From+m.Subject+m.Text) || strings.ContainsAny(m.From+m.Subject, "\r\n") ||
			utf8.RuneCountInString(m.Text) > maxText || m.ID != again.ID {
			t.Errorf("got %+v", m)
		}
	})
}
