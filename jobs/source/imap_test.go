package source_test

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/vigil/vigil/jobs/mailtest"
)

type mailbox struct {
	*mailtest.Server
	delivered int
}

func watchMail(t *testing.T, more string) (*watcher, *mailbox) {
	server := mailtest.New("me", token)
	t.Cleanup(server.Close)
	return watch(t, `kind = "imap"; host = %q; user = "me"; passwordEnv = "TOKEN"; security = "none"; %s`, server.Addr, more), &mailbox{Server: server}
}

// deliver adds mails whose subjects count up from 1.
func (m *mailbox) deliver(count int) {
	for range count {
		m.delivered++
		m.Deliver(fmt.Sprintf("Message-ID: <%d@example.com>\nFrom: a@example.com\nSubject: %[1]d\nDate: Mon, 04 Jan 2027 20:00:00 +0000\n\nHello", m.delivered))
	}
}

// archive takes mails out of the inbox by their places in it, as its user would.
func (m *mailbox) archive(t *testing.T, places ...uint32) {
	client, err := imapclient.DialInsecure(m.Addr, nil)
	assert.NoError(t, err)
	defer func() { _ = client.Close() }()
	assert.NoError(t, client.Login("me", token).Wait())
	_, err = client.Select("INBOX", nil).Wait()
	assert.NoError(t, err)
	assert.NoError(t, client.Store(imap.SeqSetNum(places...), &imap.StoreFlags{Op: imap.StoreFlagsAdd, Flags: []imap.Flag{imap.FlagDeleted}}, nil).Close())
	assert.NoError(t, client.Expunge().Close())
}

func TestMail(t *testing.T) {
	w, box := watchMail(t, "")
	box.deliver(1)
	w.look().has("let m = s.new[0]; [m.from, m.subject, m.text, m.time, m.seen]", "a@example.com, 1, Hello, 2027-01-05 04:00, false").handle()
	box.deliver(1)
	w.look().has("map(s.new, .subject)", "2").has("any(s.items, .seen)", "false")

	w.edit(`kind = "imap"; host = %q; user = "me"; passwordEnv = "UNSET"; security = "none"`, box.Addr)
	w.look().fails("UNSET is not set")
	w.edit(`kind = "imap"; host = %q; user = "me"; passwordEnv = "PIN"; security = "none"`, box.Addr)
	w.look().fails("check the user and the password")
}

func TestABodyIsFetchedOnceAndRememberedWithoutSecrets(t *testing.T) {
	w, box := watchMail(t, "")
	box.Deliver("Subject: 1\n\nThe key is " + token)
	w.look().handle()
	equal(t, "the state holds the secret", bytes.Contains(w.saved, []byte(token)), false)
	w.look().has("[s.changed, len(s.new), s.items[0].text]", "false, 0, The key is [secret]").handle()

	w.saved = bytes.ReplaceAll(w.saved, []byte("The key"), []byte("As remembered, it"))
	box.deliver(1)
	w.look().has("map(s.items, .text)", "Hello, As remembered, it is [secret]").has("len(s.new)", "1")
}

func TestMailTrustsItsCAFile(t *testing.T) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	config := issuer.TLS.Clone()
	config.NextProtos = nil
	server := mailtest.NewTLS("me", token, config)
	t.Cleanup(server.Close)

	const keys = `kind = "imap"; host = %q; user = "me"; passwordEnv = "TOKEN"`
	w := watch(t, keys, server.Addr)
	w.look().fails("not trusted")
	w.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))
	w.edit(keys+`; caFile = "ca.pem"`, server.Addr)
	w.look().has("s.ok", "true")
}

func TestBurstOfMailLosesNone(t *testing.T) {
	for _, before := range []int{0, 10, 120} {
		w, box := watchMail(t, `limit = 500; firstRun = "baseline"`)
		box.deliver(before)
		w.look().handle()
		box.deliver(130)
		w.look().has("len(s.new)", "130")
	}
}

func TestOldMailIsNotNewsWhenLaterMailIsArchived(t *testing.T) {
	w, box := watchMail(t, `firstRun = "baseline"`)
	box.deliver(120)
	w.look().handle()
	box.archive(t, 118, 119, 120)
	box.deliver(1)
	w.look().has("map(s.new, .subject)", "121").handle()
	w.look().has("len(s.new)", "0")
}
