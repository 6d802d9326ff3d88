package command

import (
	"slices"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

func TestDashesAreMendedOnlyBeforeAFlag(t *testing.T) {
	for line, want := range map[string][]string{
		"run j ——force":                 {"run", "j", "--force"},
		"run j —force":                  {"run", "j", "--force"},
		"run j –force":                  {"run", "j", "--force"},
		"/vigil run j －－force":          {"run", "j", "--force"},
		"history j —n 5":                {"history", "j", "-n", "5"},
		"history j -n5":                 {"history", "j", "-n5"},
		"try j –event “a — b”":          {"try", "j", "--event", "a — b"},
		"try j --event '-a list'":       {"try", "j", "--event", "-a list"},
		`try j —event='{"a": "b — c"}'`: {"try", "j", `--event={"a": "b — c"}`},
		"why -- –odd":                   {"why", "--", "–odd"},
	} {
		if got, err := split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v, want %q", line, got, err, want)
		}
	}
}

func TestWhenAPauseEnds(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	// It is a Friday, two days before the clocks go forward.
	now := time.Date(2027, 3, 12, 22, 0, 0, 0, zone)
	for text, want := range map[string]string{
		"2h":                   "2027-03-13T00:00:00-05:00",
		"2 hours":              "2027-03-13T00:00:00-05:00",
		"1 hour 30 minutes":    "2027-03-12T23:30:00-05:00",
		"2個小時":                 "2027-03-13T00:00:00-05:00",
		"30 分鐘":                "2027-03-12T22:30:00-05:00",
		"23:00":                "2027-03-12T23:00:00-05:00",
		"9:00":                 "2027-03-13T09:00:00-05:00",
		"for 90m":              "2027-03-12T23:30:00-05:00",
		"2027-03-20":           "2027-03-20T00:00:00-04:00",
		"2027–03–20 09:30":     "2027-03-20T09:30:00-04:00",
		"2027-03-20T09:30:00Z": "2027-03-20T05:30:00-04:00",
		"until Monday":         "2027-03-15T00:00:00-04:00",
		"mon 9:00":             "2027-03-15T09:00:00-04:00",
		"friday":               "2027-03-19T00:00:00-04:00",
		"週一":                   "2027-03-15T00:00:00-04:00",
		"星期天":                  "2027-03-14T00:00:00-05:00",
		"明天 8：00":              "2027-03-13T08:00:00-05:00",
		"tomorrow 08:00":       "2027-03-13T08:00:00-05:00",
	} {
		if got, err := parseUntil(text, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("%s: got %s, %v, want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]message.ID{
		"0m": "pause.zeroLength", "2027-03-12": "pause.past", "soon": "pause.unreadable", "2027-02-30": "pause.unreadable", "until": "pause.unreadable",
	} {
		if _, err := parseUntil(text, now); message.Of(err).ID() != want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestEachCommandsHelpIsAMessageThatMatchesTheShells(t *testing.T) {
	for _, node := range kong.Must(&Table{}).Model.Children {
		if help := helpOf(node); help.ID() == "" || help.String() != node.Help {
			t.Errorf("%s: the catalogue has %q (%s), and the tag %q", node.Name, help, help.ID(), node.Help)
		}
	}
}

func TestSavedRunsArePricedAtTheirOwnJobsAverage(t *testing.T) {
	worth := worthOfSaved([]record.Tally{
		{Job: "cheap", Runs: 10, Saved: 8, Usage: record.NewUsage(200, 0, 20, 0, 0.25)},
		{Job: "dear", Runs: 1, Usage: record.NewUsage(9000, 0, 900, 0, 5)},
		{Job: "never asked", Runs: 5, Saved: 5},
	})
	if worth.Tokens() != 880 || worth.KnownUSD() != 1 {
		t.Errorf("got %d tokens and $%g, want 880 and $1", worth.Tokens(), worth.KnownUSD())
	}
}

func TestATimeInBrief(t *testing.T) {
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	for hours, want := range map[int]string{-9: "00:00", 14: "23:00", 15: "Wed 00:00", -24: "Mon 09:00", 7 * 24: "2027-01-12"} {
		if got := brief(now.Add(time.Duration(hours)*time.Hour), now); got != want {
			t.Errorf("%d hours on: got %s, want %s", hours, got, want)
		}
	}
}

func TestOverlappingAlertsCountOnceAgainstAJob(t *testing.T) {
	at := func(hour int) time.Time { return time.Date(2027, 1, 5, hour, 0, 0, 0, time.UTC) }
	spells := []store.EndedAlert{{Since: at(11)}, {Since: at(5), Until: at(6)}, {Since: at(1), Until: at(5)}, {Since: at(4), Until: at(5)}}
	if got := shareWithout(spells, at(4), at(12)); got != 0.625 {
		t.Errorf("got %g, want five hours in eight", got)
	}
}

func TestStatusNamesARunningBotOfAnotherVersion(t *testing.T) {
	here := Build{Version: "v1.1.0", Commit: "abc"}
	for serving, want := range map[Build]string{
		{}:                  "v1.1.0 (abc)",
		here:                "v1.1.0 (abc)",
		{Version: "v1.0.0"}: "v1.1.0 (abc), but the running bot is v1.0.0: restart it to change that",
	} {
		if got := (statusInfo{Build: here, Connection: Connection{Build: serving}}).version().String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
