package source

import (
	"context"
	"reflect"
	"strconv"
	"time"

	"github.com/vigil/vigil/jobs/message"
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

type changesConfig struct{ lookBack }

func changesKind() kind {
	return kind{name: "changes", config: changesConfig{}, item: reflect.TypeFor[edit]()}
}

func (changesConfig) access() Access { return Access{Reads: message.New("power.changes")} }

func (config changesConfig) read(ctx context.Context, r request) (Look, error) {
	var edits []edit
	err := r.DB.Read(ctx, func(db *store.Reader) {
		for _, c := range db.Changes(config.start(r)) {
			edits = append(edits, edit{id: c.ID, Path: c.Path, Author: c.Author, Time: inZone(c.At, r.Now), Diff: c.Diff})
		}
	})
	if err != nil {
		return Look{}, err
	}
	return itemsOf(edits, func(e edit) string { return strconv.FormatInt(e.id, 10) })
}
