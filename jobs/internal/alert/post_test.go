package alert

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/internal/workspacetest"
	"github.com/vigil/vigil/jobs/store"
)

func noon() time.Time { return time.Date(2027, 1, 5, 12, 0, 0, 0, time.UTC) }

func firing(text string) store.Alert {
	return store.Alert{Job: "fleet", Key: "web", State: store.AlertFiring, AlertDetails: store.AlertDetails{Text: text}}
}

func TestAGroupsPostShowsEachAlertWithItsState(t *testing.T) {
	snapshot := workspacetest.Snapshot(t, nil)
	taken := firing("db is down")
	taken.State, taken.TakenBy = store.AlertAcknowledged, "Ada"
	first := store.EndedAlert{Text: "mail is down", Since: noon(), Until: noon().Add(time.Hour), TakenBy: "Ada"}
	second := store.EndedAlert{Text: "dns is down", Since: noon().Add(time.Minute), Until: noon().Add(2 * time.Minute)}
	for name, c := range map[string]struct {
		group        group
		list, footer string
	}{
		"every state": {
			group{[]store.Alert{firing("web\n  is down"), taken}, []store.EndedAlert{first}},
			"**2 of 3 alerts are open**\n🔴 web is down\n🟡 db is down\n✅ mail is down", "fleet · Taken by Ada",
		},
		"the key stands in for a text": {group{open: []store.Alert{firing(""), firing("db is down")}}, "**2 of 2 alerts are open**\n🔴 web\n🔴 db is down", "fleet"},
		"all are over": {
			group{ended: []store.EndedAlert{first, second}},
			"**0 of 2 alerts are open**\n✅ mail is down\n✅ dns is down", "fleet · Taken by Ada · ✅ Over, after 1 hour",
		},
	} {
		assert.Equal(t, name, []string{snapshot.Say(c.group.list()), c.group.footer(snapshot, "fleet")}, []string{c.list, c.footer})
	}
}

func TestALongGroupFitsOneMessageAndCountsTheRest(t *testing.T) {
	const total, slackLimit = 500, 4000
	snapshot := workspacetest.Snapshot(t, nil)
	for _, text := range []string{"x", "web is down", strings.Repeat("a long text ", 500), strings.Repeat("網站無法連線", 500)} {
		var g group
		for range total {
			g.open = append(g.open, firing(text))
		}
		list := snapshot.Say(g.list())
		if utf8.RuneCountInString(list) > slackLimit {
			t.Errorf("the list of %.20q has %d characters", text, utf8.RuneCountInString(list))
		}
		if shown := strings.Count(list, "🔴"); shown < total {
			assert.Contains(t, list, fmt.Sprintf("and %d more", total-shown))
		}
	}
}

func TestAnAlertLastsUntilItBeganToClear(t *testing.T) {
	for name, c := range map[string]struct {
		clearSince, now time.Time
		want            time.Duration
	}{
		"it has held until now":  {now: noon().Add(time.Hour), want: time.Hour},
		"it has waited to clear": {clearSince: noon().Add(time.Minute), now: noon().Add(time.Hour), want: time.Minute},
		"the clock was set back": {now: noon().Add(-time.Hour), want: 0},
	} {
		assert.Equal(t, name, Lasted(store.Alert{Since: noon(), ClearSince: c.clearSince}, c.now), c.want)
	}
}
