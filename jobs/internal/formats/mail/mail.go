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
)

const (
	pageSize    = 50
	maxMessages = 1000
	// headBytes of a message hold its headers and, nearly always, its text.
	headBytes = 64 << 10
)

// Message is one mail. Time is its Date header, or else when it arrived.
type Message struct {
	// ID comes from the mail itself, not its UID, so it outlasts a renumbering.
	ID      string    `expr:"-" json:"-"`
	From    string    `expr:"from" json:"from,omitzero"`
	Subject string    `expr:"subject" json:"subject,omitzero"`
	Text    string    `expr:"text" json:"text,omitzero"`
	Time    time.Time `expr:"time" json:"time,omitzero"`
	Seen    bool      `expr:"seen" json:"seen,omitzero"`
}

// Recent returns the last 50 messages to arrive, newest first. While the oldest
// of them is not known, it goes back 50 more, up to 1,000, so that a burst loses
// nothing. With a nil known it stops at 50. Every error is a *fault.Error.
func Recent(ctx context.Context, account Account, known func(id string) bool) ([]Message, error) {
	s, err := connect(ctx, account)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.client.Login(account.User, account.Password).Wait(); err != nil {
		return nil, s.fault(ctx, err, "the login of "+account.User, "check the user and the password; many providers need an app password")
	}
	name := cmp.Or(account.Mailbox, "INBOX")
	mailbox, err := s.client.Select(name, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return nil, s.fault(ctx, err, fmt.Sprintf("to open the mailbox %q", name), "check its name")
	}
	found, err := s.latest(mailbox.NumMessages, known)
	if err == nil {
		s.fillTexts(found)
		err = ctx.Err()
	}
	if err != nil {
		return nil, s.fault(ctx, err, fmt.Sprintf("to read the mailbox %q", name), "check the account's rights")
	}
	s.client.Logout() // A courtesy, whose answer is not worth a wait.
	return distinct(found), nil
}

type fetched struct {
	Message
	uid imap.UID
	cut bool // only its head was read
}

// latest pages by sequence number. A server may not renumber during a FETCH, so
// no message slips between two pages.
func (s *session) latest(total uint32, known func(string) bool) ([]fetched, error) {
	var found []fetched
	for last := total; last > 0 && total-last < maxMessages; last -= min(last, pageSize) {
		page, err := s.page(last-min(last, pageSize)+1, last)
		if err != nil {
			return nil, err
		}
		found = append(found, page...)
		if known == nil || slices.ContainsFunc(page, func(m fetched) bool { return known(m.ID) }) {
			break
		}
	}
	return found, nil
}

func (s *session) page(first, last uint32) ([]fetched, error) {
	head := peek(nil, headBytes)
	answers, err := s.fetch(imap.SeqSet{{Start: first, Stop: last}}, &imap.FetchOptions{
		UID: true, Flags: true, InternalDate: true, BodySection: []*imap.FetchItemBodySection{head},
	})
	// A server says NO, and still sends the others, if a message has just been deleted.
	if err != nil && (len(answers) == 0 || !isExpunge(err)) {
		return nil, err
	}
	var page []fetched
	for _, answer := range answers {
		if raw := body(answer); len(raw) > 0 {
			m := parseMessage(raw, answer.InternalDate)
			m.Seen = slices.Contains(answer.Flags, imap.FlagSeen)
			page = append(page, fetched{Message: m, uid: answer.UID, cut: len(raw) >= headBytes})
		}
	}
	slices.SortFunc(page, func(a, b fetched) int { return cmp.Compare(b.uid, a.uid) })
	return page, nil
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
