package mail

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/message"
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
		html: "rich",
		multipart("alternative", "\nPlease use a mail reader that shows HTML.", html):                                               "rich",
		multipart("alternative", "\n請改用網頁版 https://example.com/view", multipart("related", "Content-Type: text/html\n\n您的信用卡扣款失敗")): "您的信用卡扣款失敗",
		multipart("alternative", "\nLunch at noon?", "Content-Type: text/html\n\nLunch at noon? Sent by phone"):                     "Lunch at noon?",
		multipart("alternative", "\nNo HTML here", "Content-Type: text/html\n\n<br>"):                                               "No HTML here",
		multipart("mixed", "\nFYI", "Content-Type: text/html\n\nA page that was sent along"):                                        "FYI\n\nA page that was sent along",
		multipart("alternative", html, "\nplain"):                                                                                   "plain",
		multipart("mixed", attached, multipart("alternative", "\n ", html)):                                                         "rich",
		"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nunclosed":                                                              "unclosed",
		"Content-Type: image/png\n\nno":                                                                 "",
		"\n" + strings.Repeat("字", 5000):                                                                strings.Repeat("字", 5000),
		"Content-Type: text/plain; charset='gb2312'; format\n\n\xd6\xd0\xce\xc4":                        "中文",
		"Content-Type: text/plain; charset=us-ascii\n\n中文":                                              "中文",
		"Content-Type: text/html\n\n<meta charset=gbk>\xd6\xd0\xce\xc4":                                 "中文",
		"Content-Transfer-Encoding: base64\n\nb25lIA==\ndHdvLg":                                         "one two.",
		"Content-Transfer-Encoding: quoted-printable\n\na\x0c=3D b = c":                                 "a\x0c= b = c",
		"Content-Type: multipart/mixed\n\nno boundary":                                                  "no boundary",
		"Content-Type: multipart/mixed;\nboundary=b\nSubject: x\n\n--b\nno header\n--b--":               "no header",
		"Subject: x\nno blank line\n\nmore":                                                             "no blank line\n\nmore",
		multipart("mixed", "\nBefore", "Content-Type: image/png\n\nno", "\nAfter"):                      "Before\n\nAfter",
		multipart("mixed", "Content-Type: message/rfc822\n\nFrom: a@example.com\nSubject: Bill\n\nPay"): "a@example.com\nBill\n\nPay",
		multipart("alternative", "Content-Type: text/plain; charset=martian\n\n\xff", html):             "rich",
	}
}

func parse(raw string) Message {
	m, body := parseMessage([]byte(raw), arrival)
	body.fill(&m, message.English)
	return m
}

func TestText(t *testing.T) {
	for raw, want := range bodies() {
		if got := parse(raw); got.Text != want || got.Cut {
			t.Errorf("%.80q: got %.80q, cut %v; want %.80q", raw, got.Text, got.Cut, want)
		}
	}
}

func TestTextSaysWhatIsMissing(t *testing.T) {
	const plain = "Content-Type: text/plain; charset="
	for _, test := range []struct {
		raw, start string
		cut        bool
	}{
		{plain + "martian\n\nnoise\xff", "[This mail has text in the charset martian, which", true},
		{plain + "iso-2022-jp-ms\n\n\x1b$B;YJ'\x1b(B", "[This mail has text in the charset iso-2022-jp-ms, which", true},
		{plain + "iso-2022-kr\n\n\x1b$)C\x0e0!\x0f", "[This mail has text in the charset iso-2022-kr, which", true},
		{plain + "utf-7\n\n+Ti1lhw-", "[This mail has text in the charset utf-7, which", true},
		{plain + "unknown-8bit\n\nLegible", "Legible\n\n[Vigil does not know the charset unknown-8bit", false},
		{plain + "utf-8\n\na\xd6 b\xd0 c\xce", "a\uFFFD b\uFFFD c\uFFFD\n\n[This mail is garbled: its text is not valid utf-8", true},
		{"Content-Transfer-Encoding: base64\n\nY3V0IG9m*", "cut of\n\n[The mail is cut", true},
		{multipart("mixed", slices.Repeat([]string{"\n"}, maxParts)...), "[The mail is cut", true},
	} {
		if got := parse(test.raw); !strings.HasPrefix(got.Text, test.start) || got.Cut != test.cut {
			t.Errorf("%.80q: got %q, cut %v", test.raw, got.Text, got.Cut)
		}
	}
}

func TestAttachmentsAreNamed(t *testing.T) {
	page := multipart("related", "Content-Type: text/html\n\nHi", "Content-Type: image/png; name=logo.png\nContent-ID: <1>\n\n",
		"Content-Type: application/pdf\nContent-Disposition: inline; filename*=utf-8''%E4%B8%AD.pdf\n\n")
	got := parse(multipart("mixed", multipart("alternative", "\nHi", page), "Content-Disposition: attachment; filename=a b.txt\n\nno", "Content-Type: audio/mpeg\n\n"))
	assert.Equal(t, "attachments", got.Attachments, []string{"中.pdf", "a b.txt", "audio/mpeg"})
	assert.Equal(t, "text", got.Text, "Hi")
}

func headers() map[string]Message {
	long := strings.Repeat("字", 400)
	return map[string]Message{
		"From: =?big5?B?pKSk5Q==?= <a@example.com>\nSubject: =?utf-8?Q?two=0A?=\n =?gb2312?B?1tDOxA==?=\nDate: 4 Mar 2026 19:00 +0800\n\n": {
			From: "中文 <a@example.com>", Subject: "two 中文", Time: arrival.Add(-time.Hour),
		},
		"From: <a@example.com>\nSubject: 中文\nDate: someday\n\n": {From: "a@example.com", Subject: "中文", Time: arrival},
		"From: Cron Daemon\nSubject: =?martian?Q?x?=\n\n":       {From: "Cron Daemon", Subject: "=?martian?Q?x?=", Time: arrival},
		"From: =?gbk?B?1tDO?= =?GBK?Q?=C4,_x?= <a@example.com>, b@example.com\nSubject: Re: =?gb2312?B?1g==?=\r\n =?gb2312?B?0M7E?= now\n\n": {
			From: "中文, x <a@example.com>, b@example.com", Subject: "Re: 中文 now", Time: arrival,
		},
		"From: \"=?utf-8?B?5Lg=?= =?utf-8?B?rQ?=\" <a@example.com>\nSubject: a \xe4\xb8\r\n \xad\n\n": {From: "中 <a@example.com>", Subject: "a 中", Time: arrival},
		"Subject: \xd6\xd0\xce\xc4\nContent-Type: text/plain; charset=gbk\n\n":                        {Subject: "中文", Time: arrival},
		"From a@example.com Wed Mar 4\nTo: b,\nc\nSubject: " + long + "\n\n":                          {Subject: long, Time: arrival},
	}
}

func TestHeaders(t *testing.T) {
	for raw, want := range headers() {
		got := parse(raw)
		got.ID = ""
		assert.Equal(t, raw, got, want)
	}
}

func FuzzParseMessage(f *testing.F) {
	for raw := range bodies() {
		f.Add("Date: 4 Mar 2026 19:00 +0800\n" + raw[:min(len(raw), 500)])
	}
	for raw := range headers() {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		m := parse(raw)
		lines := m.From + m.Subject + strings.Join(m.Attachments, "")
		if !utf8.ValidString(lines+m.Text) || strings.ContainsAny(lines, "\r\n") {
			t.Errorf("got %+v", m)
		}
	})
}

func FuzzASubjectIsWholeWhereverItIsFolded(f *testing.F) {
	f.Add("關於元旦放假的通知", uint(7))
	f.Add("a =?b?q?c?= 😀", uint(14))
	f.Fuzz(func(t *testing.T, subject string, at uint) {
		if !utf8.ValidString(subject) || strings.Contains(subject, "\uFEFF") {
			t.Skip()
		}
		at %= uint(len(subject) + 1)
		word := func(part string) string { return "=?utf-8?B?" + base64.StdEncoding.EncodeToString([]byte(part)) + "?=" }
		assert.Equal(t, "subject", parse("Subject: "+word(subject[:at])+"\r\n "+word(subject[at:])+"\r\n\r\n").Subject, oneLine(subject))
	})
}
