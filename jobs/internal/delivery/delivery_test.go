package delivery

import (
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/schedule"
	"github.com/vigil/vigil/jobs/store"
)

var (
	night   = time.Date(2027, 1, 5, 23, 30, 0, 0, time.UTC)
	morning = time.Date(2027, 1, 6, 8, 0, 0, 0, time.UTC)
	quiet   = &schedule.Window{Start: 23 * time.Hour, End: 8 * time.Hour, Zone: time.UTC}
)

func ago(d time.Duration) time.Time { return night.Add(-d) }

func minutes(n int) manifest.Duration { return manifest.Duration(time.Duration(n) * time.Minute) }

func TestDecide(t *testing.T) {
	var (
		before, made, urgent = Finding{Holds: true}, Finding{Holds: true, Made: true}, Finding{Holds: true, Made: true, Urgent: true}
		cooling              = Rules{Cooldown: 6 * time.Hour, QuietHours: quiet}
		held                 = Past{LastPost: ago(time.Minute), HeldUntil: morning}
		alerting             = Rules{Alert: &manifest.Alert{For: minutes(5), ClearAfter: minutes(2)}}
		firing               = store.Alert{State: store.AlertFiring, Since: ago(time.Hour)}

		post    = Decision{Outcome: record.Pending, Reason: record.Delivery}
		opening = Decision{Outcome: record.Pending, Reason: record.Delivery, Alert: AlertOpens}
		resting = Decision{Outcome: record.Silent, Reason: record.Cooldown, Until: ago(time.Minute).Add(6 * time.Hour)}
	)
	silent := func(reason record.Reason, change AlertChange) Decision {
		return Decision{Outcome: record.Silent, Reason: reason, Alert: change}
	}
	pendingFor := func(d time.Duration) Past { return Past{Alert: store.Alert{State: store.AlertPending, Since: ago(d)}} }
	clearFor := func(d time.Duration) Past {
		a := firing
		a.ClearSince = ago(d)
		return Past{Alert: a}
	}
	for name, c := range map[string]struct {
		rules  Rules
		past   Past
		result Finding
		want   Decision
	}{
		"when is false":                     {Rules{}, Past{}, Finding{}, silent(record.When, AlertUnchanged)},
		"nothing stands before the payload": {cooling, Past{}, before, Decision{}},
		"a plain post":                      {Rules{}, Past{}, made, post},
		"no delivery":                       {Rules{Nowhere: true}, Past{}, made, silent(record.NoDelivery, AlertUnchanged)},
		"quiet hours hold it":               {cooling, Past{}, made, Decision{Outcome: record.Pending, Reason: record.QuietHours, Until: morning}},
		"urgency passes them":               {cooling, Past{}, urgent, post},
		"a cooldown saves the payload":      {cooling, held, before, resting},
		"a held post may yet be overtaken":  {cooling, held, Finding{Holds: true, Urgent: true}, Decision{}},
		"but it saves up no copies":         {cooling, held, made, resting},
		"an urgent post overtakes it":       {cooling, held, urgent, post},
		"but not one that has arrived":      {cooling, Past{LastPost: ago(time.Minute)}, urgent, resting},
		"a cooldown ends":                   {Rules{Cooldown: time.Hour}, Past{LastPost: ago(time.Hour)}, made, post},
		"others' events pass a cooldown":    {Rules{Cooldown: time.Hour}, held, Finding{Holds: true, Made: true, CarriesEvents: true}, post},
		"another key needs no rest":         {Rules{Cooldown: time.Hour, Keyed: true}, held, made, post},
		"the same key does":                 {Rules{Keyed: true}, Past{KeyRestsUntil: morning}, urgent, silent(record.Duplicate, AlertUnchanged)},
		"unless urgent, and still held":     {Rules{Keyed: true}, Past{KeyRestsUntil: morning, KeyHeldUntil: morning}, urgent, post},

		"an alert starts to hold":       {alerting, Past{}, before, Decision{Outcome: record.Silent, Reason: record.AlertPending, Until: night.Add(5 * time.Minute), Alert: AlertHolds}},
		"a blip leaves nothing":         {alerting, pendingFor(time.Minute), Finding{}, silent(record.When, AlertEnds)},
		"it has held long enough":       {alerting, pendingFor(5 * time.Minute), before, Decision{Alert: AlertHolds}},
		"it opens with its post":        {alerting, pendingFor(5 * time.Minute), made, opening},
		"force passes for":              {alerting, Past{}, Finding{Holds: true, Forced: true, Made: true}, opening},
		"no post, no alert":             {Rules{Alert: &manifest.Alert{}}, Past{}, before, Decision{}},
		"an open alert posts no more":   {alerting, clearFor(time.Minute), before, silent(record.AlertOpen, AlertHolds)},
		"it starts to clear":            {alerting, Past{Alert: firing}, Finding{}, Decision{Outcome: record.Silent, Reason: record.When, Alert: AlertClears, Until: night.Add(2 * time.Minute)}},
		"it has been clear long enough": {alerting, clearFor(2 * time.Minute), Finding{}, silent(record.When, AlertEnds)},
		"one key too many":              {alerting, Past{OtherAlerts: MaxAlerts}, before, Decision{Outcome: record.Skipped, Reason: record.AlertLimit}},
	} {
		if got := Decide(c.rules, c.past, c.result, night); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestRemindersFor(t *testing.T) {
	rules := Rules{Alert: &manifest.Alert{Repeat: minutes(30), Escalate: &manifest.Escalation{After: minutes(15)}}}
	quietly := rules
	quietly.QuietHours = quiet
	told := func(d time.Duration) store.Alert {
		return store.Alert{State: store.AlertFiring, Reminders: store.Reminders{ToldAt: ago(d)}}
	}
	for name, c := range map[string]struct {
		rules       Rules
		alert       store.Alert
		pausedUntil time.Time
		want        Owed
	}{
		"not delivered yet": {rules: rules, alert: store.Alert{State: store.AlertFiring}},
		"taken":             {rules: rules, alert: store.Alert{State: store.AlertAcknowledged, Reminders: store.Reminders{ToldAt: ago(time.Hour)}}},
		"just told":         {rules: rules, alert: told(0), want: Owed{Next: night.Add(15 * time.Minute)}},
		"escalates":         {rules: rules, alert: told(15 * time.Minute), want: Owed{Escalate: true, Next: night.Add(15 * time.Minute)}},
		"after a long sleep": {
			rules: rules, alert: store.Alert{State: store.AlertFiring, Reminders: store.Reminders{ToldAt: ago(9 * time.Hour), Escalation: 7}},
			want: Owed{Remind: true, Next: night.Add(30 * time.Minute)},
		},
		"paused":      {rules: rules, alert: told(time.Hour), pausedUntil: morning, want: Owed{Next: morning}},
		"quiet hours": {rules: quietly, alert: told(time.Hour), want: Owed{Next: morning}},
	} {
		if got := RemindersFor(c.rules, c.alert, Suppressions{PausedUntil: c.pausedUntil}, night); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
