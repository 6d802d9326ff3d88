package jobs_test

import "testing"

func TestAJobRenamedWhileItsLeaderRunsStillFollows(t *testing.T) {
	w := newWorld(t)
	w.job("leader", asks)
	w.job("old", says, `after = "leader"`)
	called, release := w.holdModel("news")
	w.start()
	w.queue("leader")
	w.await(called)
	w.rename("old", "new")
	w.job("witness", `payload = { kind = "message", text = "loaded" }`, `schedule.every = "1h"`, `delivery.to = "#other"`)
	w.must(w.engine.Reload(w.ctx))
	w.awaitPosts(1)
	release()
	w.settle()
	w.wantRecords("new", "posted")
}
