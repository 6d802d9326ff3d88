// Package mail reads the latest messages of an IMAP mailbox, and changes nothing in it.
package mail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

const (
	// PageSize is how many of the latest messages are always read.
	PageSize    = 50
	maxMessages = 1000
	// headBytes of a message hold its headers and, nearly always, its text.
	headBytes = 64 << 10
)

// Message is one mail. Time is its Date header, or else when it arrived.
type Message struct {
	// ID comes from the mail itself, not its UID, so it outlasts a renumbering.
	ID string `expr:"-" json:"-"`
	// Key names this copy of the mail in this mailbox, for Earlier.Read. It is empty if the mail is to be fetched again.
	Key     string    `expr:"-" json:"-"`
	From    string    `expr:"from" json:"from,omitzero"`
	Subject string    `expr:"subject" json:"subject,omitzero"`
	Text    string    `expr:"text" json:"text,omitzero"`
	Time    time.Time `expr:"time" json:"time,omitzero"`
	Seen    bool      `expr:"seen" json:"seen,omitzero"`
}

// Earlier is what earlier looks at a mailbox found. The zero Earlier is a first look.
type Earlier struct {
	// Known, unless it is nil, reports whether the look before had the mail with this ID.
	Known func(id string) bool
	// Read holds mail by its Key. Only its flags are fetched again.
	Read map[string]Message
}

// Recent returns the last 50 messages to arrive, newest first. While none of the
// oldest 50 is known, it goes back 50 more, up to 1,000, so that a burst loses
// nothing. At a first look it stops at 50. Every error is a *fault.Error.
func Recent(ctx context.Context, account Account, earlier Earlier) ([]Message, error) {
	s, err := connect(ctx, account)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.login(ctx, account); err != nil {
		return nil, err
	}
	name := cmp.Or(account.Mailbox, "INBOX")
	mailbox, err := s.client.Select(name, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		cause := message.New("imap.refusedMailbox", "server", s.address, "mailbox", name)
		return nil, s.fault(ctx, err, fault.New(cause, message.New("imap.refusedMailboxCure")))
	}
	found, err := s.latest(mailbox, earlier)
	if err == nil {
		s.fillTexts(found)
		err = ctx.Err()
	}
	if err != nil {
		cause := message.New("imap.refusedReading", "server", s.address, "mailbox", name)
		return nil, s.fault(ctx, err, fault.New(cause, message.New("imap.refusedReadingCure")))
	}
	s.client.Logout() // A courtesy, whose answer is not worth a wait.
	return distinct(found), nil
}

type fetched struct {
	Message
	uid   imap.UID
	texts texts
	cut   bool // Only its head was read.
}

// latest pages by sequence number. A server may not renumber during a FETCH, so
// no message slips between two pages.
func (s *session) latest(mailbox *imap.SelectData, earlier Earlier) ([]fetched, error) {
	var found []fetched
	total := mailbox.NumMessages
	for last := total; last > 0 && total-last < maxMessages; last -= min(last, PageSize) {
		places := imap.SeqSet{{Start: last - min(last, PageSize) + 1, Stop: last}}
		page, err := s.page(places, mailbox.UIDValidity, earlier.Read)
		if err != nil {
			return nil, err
		}
		found = append(found, page...)
		if earlier.Known == nil || slices.ContainsFunc(page, func(m fetched) bool { return earlier.Known(m.ID) }) {
			break
		}
	}
	return found, nil
}

// page returns the mail at these places, newest first. It fetches the bodies only of those not read before.
func (s *session) page(places imap.SeqSet, validity uint32, read map[string]Message) ([]fetched, error) {
	var page []fetched
	unread := places
	if len(read) > 0 {
		answers, err := s.fetchPlaces(places)
		if err != nil {
			return nil, err
		}
		unread = nil
		for _, answer := range answers {
			m, ok := read[key(validity, answer)]
			switch {
			case !places.Contains(answer.SeqNum): // A server also tells of other mail whose flags change.
			case ok:
				page = append(page, asFetched(m, validity, answer))
			default:
				unread.AddNum(answer.SeqNum)
			}
		}
	}
	if len(unread) > 0 {
		answers, err := s.fetchPlaces(unread, peek(nil, headBytes))
		if err != nil {
			return nil, err
		}
		for _, answer := range answers {
			if raw := body(answer); len(raw) > 0 {
				m, found := parseMessage(raw, answer.InternalDate)
				f := asFetched(m, validity, answer)
				f.texts, f.cut = found, len(raw) >= headBytes
				page = append(page, f)
			}
		}
	}
	slices.SortFunc(page, func(a, b fetched) int { return cmp.Compare(b.uid, a.uid) })
	return page, nil
}

func (s *session) fetchPlaces(places imap.SeqSet, sections ...*imap.FetchItemBodySection) ([]*imapclient.FetchMessageBuffer, error) {
	answers, err := s.fetch(places, &imap.FetchOptions{UID: true, Flags: true, InternalDate: true, RFC822Size: true, BodySection: sections})
	// A server says NO, and still sends the others, if a message has just been deleted.
	if err != nil && (len(answers) == 0 || !isExpunge(err)) {
		return nil, err
	}
	return answers, nil
}

func asFetched(m Message, validity uint32, answer *imapclient.FetchMessageBuffer) fetched {
	m.Key = key(validity, answer)
	m.Seen = slices.Contains(answer.Flags, imap.FlagSeen)
	return fetched{Message: m, uid: answer.UID}
}

// key includes the arrival and the size, in case a server reuses a UID without changing its UIDVALIDITY.
func key(validity uint32, answer *imapclient.FetchMessageBuffer) string {
	return fmt.Sprintf("%d/%d/%d/%d", validity, answer.UID, answer.InternalDate.Unix(), answer.RFC822Size)
}

func peek(part []int, size int64) *imap.FetchItemBodySection {
	return &imap.FetchItemBodySection{Part: part, Peek: true, Partial: &imap.SectionPartial{Size: size}}
}

func body(answer *imapclient.FetchMessageBuffer) []byte {
	if len(answer.BodySection) == 0 {
		return nil
	}
	return answer.BodySection[0].Bytes
}

// distinct keeps the newest copy of a mail that is in the mailbox twice.
func distinct(found []fetched) []Message {
	var messages []Message
	listed := map[string]bool{}
	for _, f := range found {
		if !listed[f.ID] {
			messages = append(messages, f.Message)
		}
		listed[f.ID] = true
	}
	return messages
}
