package worker

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/workspacetest"
	"github.com/vigil/vigil/jobs/message"
)

func TestOnlyLineEndsMayDifferInAWorkersCopy(t *testing.T) {
	of := func(manifest string) string {
		return fingerprint(workspacetest.Snapshot(t, map[string]string{"disk": manifest}).Job("disk"))
	}
	asked := of("[payload]\nkind = 'command'\nrun = 'df'\n")
	for manifest, same := range map[string]bool{
		"[payload]\r\nkind = 'command'\r\nrun = 'df'\r\n": true,
		"[payload]\nkind = 'command'\nrun = 'du'\n":       false,
	} {
		assert.Equal(t, "it is the same job: "+manifest, of(manifest) == asked, same)
	}
}

func TestAFailureKeepsItsTraitsOnTheWay(t *testing.T) {
	sent := fault.Error{Retryable: true, RetryAfter: time.Minute}.Saying(message.Quote("it printed \x00"), message.Quote("wait"))
	stored, err := json.Marshal(answer{Failure: pack(fault.Flatten(sent))})
	assert.NoError(t, err)
	assert.Lacks(t, string(stored), `\u0000`) // PostgreSQL refuses that in jsonb.
	var a answer
	assert.NoError(t, json.Unmarshal(stored, &a))
	got := fault.Of(a.failure())
	assert.Equal(t, "the failure", []any{got.Error(), got.Retryable, got.RetryAfter}, []any{sent.Error(), true, time.Minute})
	assert.NoError(t, answer{}.failure())
}

func TestAWorkerTakesTheAskersZone(t *testing.T) {
	for name, c := range map[string]struct {
		zone string
		// The offsets are in hours: the asker's in January, and the worker's in July.
		winter, summer int
	}{
		"a named zone":             {"Europe/Berlin", 1, 2},
		"a name that is not known": {"Nowhere/Land", 8, 8},
		"a name that is elsewhere": {"UTC", 8, 8},
	} {
		now := time.Date(2027, 1, 5, 12, 0, 0, 0, time.FixedZone("", c.winter*3600))
		_, offset := now.AddDate(0, 6, 0).In(order{Zone: c.zone, Now: now}.zoneOf()).Zone()
		assert.Equal(t, name, offset/3600, c.summer)
	}
}

func TestAnOrderWaitsWhileAWorkerMightDoIt(t *testing.T) {
	job := workspacetest.Snapshot(t, map[string]string{"disk": "runsOn = 'nas'\npayload = { kind = 'command', run = 'df' }"}).Job("disk")
	for name, c := range map[string]struct {
		workers       []Presence
		claimed, want bool
	}{
		"none":                   {},
		"one of its name":        {workers: []Presence{{Name: "nas", id: 2}}, want: true},
		"one of another":         {workers: []Presence{{Name: "laptop", id: 2}}},
		"one whose copy differs": {workers: []Presence{{Name: "nas", id: 1}}},
		"it is claimed":          {claimed: true, want: true},
	} {
		w := waiting{job: job, timeout: time.Hour, differing: []sessionID{1}}
		assert.Equal(t, name, w.goesOn(c.workers, c.claimed), c.want)
	}
}
