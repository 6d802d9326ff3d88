package store

import (
	"slices"
	"time"
)

// The bounds on what is kept of one person's files. Past the count or the size, the oldest go first.
const (
	SentFilesKept    = 7 * 24 * time.Hour
	MaxSentFiles     = 200
	MaxSentFileBytes = 100 << 20
)

// SentFile is a file that a person has sent, in the form that a model reads: an image, a PDF or text.
type SentFile struct {
	ID              int64
	Name, MediaType string
	At              time.Time
	// Data is nil in a list. SentFileData returns it.
	Data []byte
}

// SentFiles lists the files that a turn may read, newest first. They are its speaker's own: in
// their DM all of them, and where others can read the answer, only those sent in that session.
func (r *Reader) SentFiles(t Turn, now time.Time) []SentFile {
	return list(r, func(f *SentFile) []any { return []any{&f.ID, &f.Name, &f.MediaType, millis{&f.At}} },
		`SELECT id, name, media_type, at FROM sent_files WHERE sender = $1 AND ($2 OR session = $3) AND at > $4 ORDER BY id DESC`,
		t.Speaker, t.Direct, t.Session, now.Add(-SentFilesKept))
}

// SentFileData returns a file's content, and reports whether it is still kept.
func (r *Reader) SentFileData(id int64) ([]byte, bool) {
	return first(column[[]byte](r, `SELECT data FROM sent_files WHERE id = $1`, id))
}

// KeepSentFiles stores a turn's files in place of any that an earlier start of it has stored. They lead
// the list of SentFiles, in this order. The caller has redacted their text.
func (w *Tx) KeepSentFiles(t Turn, files []SentFile, now time.Time) {
	w.PruneSentFiles(now)
	w.exec(`DELETE FROM sent_files WHERE sender = $1 AND turn = $2`, t.Speaker, t.ID)
	for _, f := range slices.Backward(files) {
		w.exec(`INSERT INTO sent_files (turn, sender, session, name, media_type, at, size, data) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			t.ID, t.Speaker, t.Session, w.redacted(f.Name), f.MediaType, now, len(f.Data), append([]byte{}, f.Data...))
	}
	w.exec(`DELETE FROM sent_files WHERE id IN (SELECT id FROM (
		SELECT id, ROW_NUMBER() OVER (ORDER BY id DESC) AS place, SUM(size) OVER (ORDER BY id DESC) AS total
		FROM sent_files WHERE sender = $1) AS kept WHERE place > $2 OR total > $3)`, t.Speaker, MaxSentFiles, MaxSentFileBytes)
}

// PruneSentFiles drops the files whose time is over.
func (w *Tx) PruneSentFiles(now time.Time) {
	w.exec(`DELETE FROM sent_files WHERE at <= $1`, now.Add(-SentFilesKept))
}
