package source

import (
	"context"
	"reflect"
	"strconv"
	"time"

	"github.com/vigil/vigil/jobs/store"
)

// edit is a change to the configuration.
type edit struct {
	id     int64
	Path   string    `expr:"path" json:"path"`
	Author string    `expr:"author" json:"author"`
	Time   time.Time `expr:"time" json:"time,omitzero"`
	Diff   string    `expr:"diff" json:"diff"`
}

func changesKind() kind {
	return kind{
		optional: []string{"since"},
		item:     reflect.TypeFor[edit](),
		check:    checkSince,
		read:     readChanges,
	}
}

func readChanges(ctx context.Context, r request) (Look, error) {
	var edits []edit
	err := r.DB.Read(ctx, func(db *store.Reader) {
		for _, c := range db.Changes(r.since()) {
			edits = append(edits, edit{id: c.ID, Path: c.Path, Author: c.Author, Time: inZone(c.At, r.Now), Diff: c.Diff})
		}
	})
	if err != nil {
		return Look{}, err
	}
	return itemsOf(edits, func(e edit) string { return strconv.FormatInt(e.id, 10) })
}
