// Package mail reads the latest messages of an IMAP mailbox, and changes nothing in it.
package mail

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

const (
	// PageSize is how many of the latest messages are always read.
	PageSize = 50
	// MaxMessages is the most that one look reads.
	MaxMessages = 1000
	// MaxText is the most characters that are kept of a mail's text.
	MaxText = 200_000
	// headBytes of a message are fetched first. Most mail has no more.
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
	// Attachments names the files that came with it. They are not read.
	Attachments []string `expr:"attachments" json:"attachments,omitempty"`
	// Cut says that Text is not all of the mail's text: that is longer than MaxText,
	// or a part of it could not be fetched or decoded. Text then says so too.
	Cut bool `expr:"-" json:"-"`
}

// Listing is what one look at a mailbox found.
type Listing struct {
	// Messages are the latest to arrive, newest first.
	Messages []Message
	// Skipped counts the mail that came since the look before and is beyond MaxMessages. No later look reads it.
	Skipped int
}

// Recent returns the last 50 messages to arrive. After a burst it goes back 50 at a time
// to the mail of the look before, up to MaxMessages. What it has to say in a mail's
// text, such as that the text is cut, is in language. Every error is a *fault.Error.
func Recent(ctx context.Context, account Account, earlier Earlier, language message.Language) (Listing, error) {
	s, err := connect(ctx, account)
	if err != nil {
		return Listing{}, err
	}
	defer s.close()
	if err := s.login(ctx, account); err != nil {
		return Listing{}, err
	}
	name := cmp.Or(account.Mailbox, "INBOX")
	mailbox, err := s.client.Select(name, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		cause := message.New("imap.refusedMailbox", "server", s.address, "mailbox", name)
		return Listing{}, s.fault(ctx, err, fault.New(cause, message.New("imap.refusedMailboxCure")))
	}
	found, skipped, err := s.latest(mailbox, earlier)
	if err == nil {
		s.completeBodies(found)
		err = ctx.Err()
	}
	if err != nil {
		cause := message.New("imap.refusedReading", "server", s.address, "mailbox", name)
		return Listing{}, s.fault(ctx, err, fault.New(cause, message.New("imap.refusedReadingCure")))
	}
	s.client.Logout() // A courtesy, whose answer is not worth a wait.
	return Listing{distinct(found, language), skipped}, nil
}

type fetched struct {
	Message
	copy copyKey
	// body is nil for a mail that an earlier look has read.
	body *content
	// headOnly says that the mail goes on beyond headBytes.
	headOnly bool
}

// latest pages by sequence number. A server may not renumber during a FETCH, so
// no message slips between two pages.
func (s *session) latest(mailbox *imap.SelectData, earlier Earlier) (found []fetched, skipped int, err error) {
	isOld := earlier.isOld(mailbox.UIDValidity)
	for last := mailbox.NumMessages; last > 0; last -= min(last, PageSize) {
		if mailbox.NumMessages-last >= MaxMessages {
			skipped, err = s.countNew(last, mailbox.UIDValidity, isOld)
			return found, skipped, err
		}
		page, err := s.page(placesUpTo(last, PageSize), mailbox.UIDValidity, earlier.Read)
		if err != nil {
			return nil, 0, err
		}
		found = append(found, page...)
		if earlier.Known == nil || slices.ContainsFunc(page, isOld) {
			break
		}
	}
	return found, 0, nil
}

// countNew counts the mail up to a place that came after the look before. It fetches no bodies.
func (s *session) countNew(last, validity uint32, isOld func(fetched) bool) (int, error) {
	count := 0
	for ; last > 0; last -= min(last, MaxMessages) {
		places := placesUpTo(last, MaxMessages)
		answers, err := s.fetchPlaces(places)
		if err != nil {
			return 0, err
		}
		answers = slices.DeleteFunc(answers, func(a *imapclient.FetchMessageBuffer) bool {
			return !places.Contains(a.SeqNum) || isOld(asFetched(Message{}, validity, a))
		})
		count += len(answers)
		if len(answers) < MaxMessages {
			break
		}
	}
	return count, nil
}

// placesUpTo returns the n places that end at last, or as many as there are.
func placesUpTo(last, n uint32) imap.SeqSet {
	return imap.SeqSet{{Start: last - min(last, n) + 1, Stop: last}}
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
			m, ok := read[keyOf(validity, answer).String()]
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
				// Some servers ignore the range, and send it all.
				headOnly := len(raw) == headBytes || len(raw) > headBytes && answer.RFC822Size > int64(len(raw))
				m, found := parseMessage(raw, answer.InternalDate)
				f := asFetched(m, validity, answer)
				f.body, f.headOnly = &found, headOnly
				page = append(page, f)
			}
		}
	}
	slices.SortFunc(page, func(a, b fetched) int { return cmp.Compare(b.copy.uid, a.copy.uid) })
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
	key := keyOf(validity, answer)
	m.Key = key.String()
	m.Seen = slices.Contains(answer.Flags, imap.FlagSeen)
	return fetched{Message: m, copy: key}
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
func distinct(found []fetched, language message.Language) []Message {
	var messages []Message
	listed := map[string]bool{}
	for _, f := range found {
		if listed[f.ID] {
			continue
		}
		listed[f.ID] = true
		if f.body != nil {
			f.body.fill(&f.Message, language)
		}
		messages = append(messages, f.Message)
	}
	return messages
}
