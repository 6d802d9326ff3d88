package slack

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/jobs/post"
)

func TestPostIsNotSentAfterALongWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, m := New(Config{}), post.Part{Channel: "C1"}
		for range postBurst + 1 {
			if err := c.pace(t.Context(), m); err != nil {
				t.Fatalf("after a short wait: %v", err)
			}
		}
		c.pacers[m.Channel].ReserveN(time.Now(), postBurst)
		if err := c.pace(t.Context(), m); err == nil {
			t.Error("a post may go out after a wait in which the lead could have passed")
		}
	})
}
