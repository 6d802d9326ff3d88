package mail

import (
	"crypto/x509"
	"fmt"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/mailtest"
	"github.com/vigil/vigil/jobs/message"
)

const password = "s3cret"

func accountAt(address string) Account {
	return Account{Host: address, User: "me", Password: password, Security: securityNone}
}

func newMailbox(t *testing.T) (*mailtest.Server, Account) {
	t.Helper()
	server := mailtest.New("me", password)
	t.Cleanup(server.Close)
	return server, accountAt(server.Addr)
}

func numbered(n int) string { return fmt.Sprintf("Subject: %d\n\nHello.", n) }

func recent(t *testing.T, account Account, known func(string) bool) []Message {
	t.Helper()
	listing, err := Recent(t.Context(), account, Earlier{Known: known}, message.English)
	if err != nil {
		t.Fatal(err)
	}
	return listing.Messages
}

func wantFault(t *testing.T, err error, text string, retryable bool) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), password) || fault.Of(err).Retryable != retryable {
		t.Errorf("got %#v, want %q with Passing %v", err, text, retryable)
	}
}

func TestReadingLeavesMailUnread(t *testing.T) {
	server, account := newMailbox(t)
	if got := recent(t, account, nil); len(got) != 0 {
		t.Errorf("an empty mailbox: got %+v", got)
	}
	server.Deliver(numbered(1))
	server.Deliver("not a header\n\x00\xff")
	server.Deliver("Subject: 2\nContent-Type: multipart/mixed\n\nno boundary")
	for range 2 {
		got := recent(t, account, nil)
		if len(got) < 2 || got[0].Subject != "2" || got[len(got)-1].Text != "Hello." || slices.ContainsFunc(got, func(m Message) bool { return m.Seen }) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestABurstLosesNothing(t *testing.T) {
	server, account := newMailbox(t)
	delivered := 0
	deliver := func(n int) {
		for range n {
			delivered++
			server.Deliver(numbered(delivered))
		}
	}
	expect := func(known func(string) bool, count int) []Message {
		got := recent(t, account, known)
		if len(got) != count {
			t.Fatalf("got %d of %d messages, want %d", len(got), delivered, count)
		}
		for i, m := range got {
			if m.Subject != strconv.Itoa(delivered-i) {
				t.Fatalf("message %d is %q", i, m.Subject)
			}
		}
		return got
	}
	deliver(70)
	first := expect(nil, 50)
	known := func(id string) bool { return slices.ContainsFunc(first, func(m Message) bool { return m.ID == id }) }
	expect(known, 50)
	expect(func(string) bool { return false }, 70)
	deliver(120)
	expect(known, 150)
}

// after returns what the look after this one starts from.
func after(messages []Message) Earlier {
	read := map[string]Message{}
	for _, m := range messages {
		read[m.Key] = m
	}
	return Earlier{Read: read, Known: func(id string) bool {
		return slices.ContainsFunc(messages, func(m Message) bool { return m.ID == id })
	}}
}

func TestABurstPastTheLimitIsCounted(t *testing.T) {
	server, account := newMailbox(t)
	server.Deliver(numbered(-2))
	server.Deliver(numbered(-1))
	earlier := after(recent(t, account, nil))
	delivered := 0
	for _, skipped := range []int{0, 1, MaxMessages + 7} {
		for ; delivered < MaxMessages+skipped; delivered++ {
			server.Deliver(numbered(delivered))
		}
		got, err := Recent(t.Context(), account, earlier, message.English)
		assert.NoError(t, err)
		assert.Equal(t, "read and skipped", []int{len(got.Messages), got.Skipped}, []int{MaxMessages, skipped})
	}
}

func TestKnownMailOnTopOfABurstHidesNothing(t *testing.T) {
	server, account := newMailbox(t)
	server.Deliver(numbered(0))
	earlier := after(recent(t, account, nil))
	for n := 1; n <= 120; n++ {
		server.Deliver(numbered(n))
	}
	server.Deliver(numbered(0))
	got, err := Recent(t.Context(), account, earlier, message.English)
	assert.NoError(t, err)
	assert.Equal(t, "messages", len(got.Messages), 121)
}

func TestALongMailIsReadWhole(t *testing.T) {
	server, account := newMailbox(t)
	long := strings.Repeat("Thank you for your custom.\n", 5000) + "Overdue."
	pdf := "Content-Type: application/pdf; name=\"=?big5?B?pKSk5Q==?=.pdf\"\n\n" + strings.Repeat("AAAA\n", headBytes)
	for _, test := range []struct {
		raw  string
		want Message
	}{
		{"\n" + long, Message{Text: long}},
		{multipart("mixed", "\nBefore.", pdf, "\nAfter."), Message{Text: "Before.\n\nAfter.", Attachments: []string{"中文.pdf"}}},
		{multipart("mixed", "\nFYI", "Content-Type: message/rfc822\n\nSubject: Bill\n\n"+long), Message{Text: "FYI\n\nBill\n\n" + long}},
		{"\n" + strings.Repeat("字", MaxText), Message{Text: strings.Repeat("字", MaxText)}},
		{"\n" + strings.Repeat("字", MaxText+1), Message{Cut: true, Text: strings.Repeat("字", MaxText-1) +
			"…\n\n[The mail is cut here: it is longer than 200000 characters. The rest is in the mailbox.]"}},
	} {
		server.Reset()
		server.Deliver(test.raw)
		got := recent(t, account, nil)[0]
		if got.Text != test.want.Text || got.Cut != test.want.Cut || !slices.Equal(got.Attachments, test.want.Attachments) {
			t.Errorf("%.60q: got %d bytes, ending %q, cut %v, with %q", test.raw, len(got.Text), got.Text[max(len(got.Text)-60, 0):], got.Cut, got.Attachments)
		}
	}
}

func TestIDsOutlastRenumbering(t *testing.T) {
	server, account := newMailbox(t)
	server.Deliver("Message-ID: <same@example.com>\n\nkept")
	before := recent(t, account, nil)
	server.Reset()
	server.Deliver("Message-ID: <same@example.com>\n\nanother mail under the first UID")
	server.Deliver("Message-ID: <same@example.com>\n\nkept")
	if after := recent(t, account, nil); len(after) != 2 || after[0].ID != before[0].ID || after[1].ID == before[0].ID {
		t.Errorf("%+v, then %+v", before, after)
	}
}

func TestAHugeAttachmentIsNotFetched(t *testing.T) {
	server, account := newMailbox(t)
	// Fetching it whole would pass the limit on an answer's size.
	huge := "Content-Type: application/pdf\n\n" + strings.Repeat(strings.Repeat("A", 1023)+"\n", 11<<10)
	text := "Content-Type: text/plain; charset=big5\nContent-Transfer-Encoding: base64\n\npKSk5Q=="
	server.Deliver(multipart("mixed", text, huge))
	server.Deliver(multipart("mixed", huge, multipart("alternative", text)))
	if got := recent(t, account, nil); len(got) != 2 || got[0].Text != "中文" || got[1].Text != "中文" {
		t.Errorf("got %+v", got)
	}
}

func TestHTMLBehindAStubAndALongStyleSheet(t *testing.T) {
	server, account := newMailbox(t)
	server.Deliver(multipart("alternative", "\nView it online.", "Content-Type: text/html\n\n<style>"+strings.Repeat("p{}\n", headBytes/4)+"</style>Your card was declined."))
	if got := recent(t, account, nil); len(got) != 1 || got[0].Text != "Your card was declined." {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyNewMailIsFetched(t *testing.T) {
	server, account := newMailbox(t)
	server.Deliver(numbered(1))
	first := recent(t, account, nil)[0]
	first.Text = "as remembered"
	earlier := Earlier{Read: map[string]Message{first.Key: first}}
	expect := func(want string) {
		t.Helper()
		listing, err := Recent(t.Context(), account, earlier, message.English)
		got := listing.Messages
		if err != nil || len(got) != 2 || got[0].Text != "Hello." || got[1].Text != want || got[1].ID != first.ID {
			t.Errorf("got %+v, %v; want the older to say %q", got, err, want)
		}
	}
	server.Deliver(numbered(2))
	expect("as remembered")
	server.Reset()
	server.Deliver(numbered(1))
	server.Deliver(numbered(2))
	expect("Hello.")
}

func TestTLS(t *testing.T) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	config := issuer.TLS.Clone()
	config.NextProtos = nil
	roots := x509.NewCertPool()
	roots.AddCert(issuer.Certificate())

	for security, server := range map[string]*mailtest.Server{"": mailtest.NewTLS("me", password, config), securityStartTLS: mailtest.NewStartTLS("me", password, config)} {
		t.Cleanup(server.Close)
		server.Deliver(numbered(1))
		account := accountAt(server.Addr)
		account.Security, account.RootCAs = security, roots
		if got := recent(t, account, nil); len(got) != 1 {
			t.Errorf("%q: got %+v", security, got)
		}
		account.RootCAs = x509.NewCertPool()
		_, err := Recent(t.Context(), account, Earlier{}, message.English)
		wantFault(t, err, "not trusted", false)
	}
}

func TestMistakesInTheAccount(t *testing.T) {
	_, good := newMailbox(t)
	for want, spoil := range map[string]func(*Account){
		"refused the login of me: check": func(a *Account) { a.Password += "!" },
		`mailbox "Nope": check its name`: func(a *Account) { a.Mailbox = "Nope" },
		"does not speak TLS":             func(a *Account) { a.Security = securityTLS },
		"security setting":               func(a *Account) { a.Security = securityStartTLS },
		`unknown security "ssl"`:         func(a *Account) { a.Security = "ssl" },
		"not a host name":                func(a *Account) { a.Host = "imaps://" + a.Host },
	} {
		account := good
		spoil(&account)
		_, err := Recent(t.Context(), account, Earlier{}, message.English)
		wantFault(t, err, want, false)
	}
	wantFault(t, accountAt("imap.example.com").Check(), "only for loopback", false)
}

func TestEndpoints(t *testing.T) {
	for account, want := range map[Account]endpoint{
		{Host: "example.com"}:                             {"example.com", "993", securityTLS},
		{Host: "example.com:143"}:                         {"example.com", "143", securityStartTLS},
		{Host: "example.com:1993"}:                        {"example.com", "1993", securityTLS},
		{Host: "example.com", Security: securityStartTLS}: {"example.com", "143", securityStartTLS},
		{Host: "[::1]", Security: securityNone}:           {"::1", "143", securityNone},
	} {
		if got, err := account.endpoint(); got != want || err != nil {
			t.Errorf("%+v: got %+v, %v", account, got, err)
		}
	}
}
