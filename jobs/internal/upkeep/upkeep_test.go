package upkeep_test

import (
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/upkeep"
	"github.com/vigil/vigil/jobs/internal/workspacetest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func noon() time.Time { return time.Date(2027, 1, 5, 12, 0, 0, 0, time.UTC) }

func TestAModelThatFailsForGoodIsToldOnce(t *testing.T) {
	snapshot := workspacetest.Snapshot(t, nil)
	cause := message.Quote("it failed")
	gone, busy, refusing := &fault.Error{Cause: cause}, &fault.Error{Cause: cause, Retryable: true}, &fault.Error{Cause: cause, Rejected: true}
	for name, c := range map[string]struct {
		// calls are half an hour apart. nil is one that the model has answered.
		calls   []*fault.Error
		notices int
		listed  bool
	}{
		"a lasting failure":          {[]*fault.Error{gone, gone}, 1, true},
		"busy for half an hour":      {[]*fault.Error{busy, busy}, 0, true},
		"busy for an hour and more":  {[]*fault.Error{busy, busy, busy, busy}, 1, true},
		"busy, with an answer in it": {[]*fault.Error{busy, nil, busy, busy}, 0, true},
		"it recovers":                {[]*fault.Error{nil, gone, nil}, 1, false},
		"it refuses some content":    {[]*fault.Error{refusing}, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			db, now := storetest.Open(t), noon()
			u := upkeep.Upkeep{Writer: &store.Writer{DB: db}, Now: func() time.Time { return now }}
			for _, failure := range c.calls {
				u.WatchModel(t.Context(), snapshot, "fake/big", failure)
				now = now.Add(30 * time.Minute)
			}
			assert.NoError(t, db.Read(t.Context(), func(r *store.Reader) {
				assert.Equal(t, "the notices", r.Outbox().Waiting, c.notices)
				assert.Equal(t, "it is listed as failing", len(upkeep.FailingModels.Get(r)) > 0, c.listed)
			}))
		})
	}
}

func TestAReminderIsSettledOnceAndByItsOwner(t *testing.T) {
	const owner = workspacetest.Owner
	snapshot := workspacetest.Snapshot(t, nil)
	for later, wantNext := range map[bool]time.Time{false: {}, true: noon().Add(time.Hour)} {
		assert.NoError(t, storetest.Open(t).Write(t.Context(), func(w *store.Tx) {
			w.AddNote(store.Note{Owner: owner, Kind: store.Reminder, Text: "Call the vet", Expires: noon()})
			upkeep.ExpireNotes(w, snapshot, noon())
			upkeep.ExpireNotes(w, snapshot, noon())
			assert.Equal(t, "the posts", w.Outbox().Waiting, 1)
			p, _ := w.Post(w.LatestPost())
			settles := func(user string) bool { return upkeep.SettleReminder(w, snapshot, user, p.Token, later, noon()) == nil }
			assert.Equal(t, "the presses that count", []bool{settles("U0MEMBER00"), settles(owner), settles(owner)}, []bool{false, true, false})
			assert.Equal(t, "when it comes again", w.NextExpiry(), wantNext)
		}))
	}
}
