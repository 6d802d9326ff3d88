package store_test

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func TestSentFilesAreBoundedForEachSender(t *testing.T) {
	db := storetest.Open(t)
	ada, bo := store.Turn{ID: 1, Speaker: "ada", Direct: true}, store.Turn{ID: 2, Speaker: "bo", Direct: true}
	write(t, db, func(w *store.Tx) {
		w.KeepSentFiles(bo, []store.SentFile{{Name: "empty"}, {Name: "second", Data: []byte("two")}}, at(0))
		w.KeepSentFiles(ada, []store.SentFile{{Name: "oldest"}}, at(0))
		ada.ID = 3
		w.KeepSentFiles(ada, make([]store.SentFile, store.MaxSentFiles), at(time.Hour))
	})
	names := func(files []store.SentFile) string {
		return strings.Join(each(files, func(f store.SentFile) string { return f.Name }), "")
	}
	var second int64
	read(t, db, func(r *store.Reader) {
		equal(t, "what is left of ada's first", names(r.SentFiles(ada, at(time.Hour))), "")
		equal(t, "ada's files", len(r.SentFiles(ada, at(time.Hour))), store.MaxSentFiles)
		equal(t, "bo's files", names(r.SentFiles(bo, at(time.Hour))), "emptysecond")
		second = r.SentFiles(bo, at(0))[1].ID
		equal(t, "the content", string(value(r.SentFileData(second))), "two")
	})
	write(t, db, func(w *store.Tx) { w.PruneSentFiles(at(store.SentFilesKept)) })
	read(t, db, func(r *store.Reader) {
		equal(t, "a file of a week ago", found(r.SentFileData(second)), false)
		equal(t, "files of less than a week ago", len(r.SentFiles(ada, at(store.SentFilesKept))), store.MaxSentFiles)
	})
}
