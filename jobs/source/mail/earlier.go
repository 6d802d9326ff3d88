package mail

import (
	"fmt"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// Earlier is what earlier looks at a mailbox found. The zero Earlier is a first look.
type Earlier struct {
	// Known, unless it is nil, reports whether the look before had the mail with this ID.
	Known func(id string) bool
	// Read holds mail by its Key. Only its flags are fetched again.
	Read map[string]Message
}

// isOld returns a test for the mail that was there at the look before. It goes by
// the order of arrival, since known mail may have been archived, or moved back in on
// top of a burst. In a mailbox that was renumbered it can only go by what is known.
func (e Earlier) isOld(validity uint32) func(fetched) bool {
	var latest copyKey
	for text := range e.Read {
		var key copyKey
		if _, err := fmt.Sscanf(text, keyFormat, &key.validity, &key.uid, &key.arrival, &key.size); err == nil && key.validity == validity {
			latest.uid, latest.arrival = max(latest.uid, key.uid), max(latest.arrival, key.arrival)
		}
	}
	if latest.uid == 0 {
		return func(f fetched) bool { return f.ID != "" && e.Known(f.ID) }
	}
	return func(f fetched) bool { return f.copy.uid <= latest.uid && f.copy.arrival <= latest.arrival }
}

// copyKey is Message.Key. It includes the arrival and the size, in case a server
// reuses a UID without changing its UIDVALIDITY.
type copyKey struct {
	validity      uint32
	uid           imap.UID
	arrival, size int64
}

const keyFormat = "%d/%d/%d/%d"

func keyOf(validity uint32, answer *imapclient.FetchMessageBuffer) copyKey {
	return copyKey{validity, answer.UID, answer.InternalDate.Unix(), answer.RFC822Size}
}

func (k copyKey) String() string { return fmt.Sprintf(keyFormat, k.validity, k.uid, k.arrival, k.size) }
