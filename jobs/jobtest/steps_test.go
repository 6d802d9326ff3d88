package jobtest_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/jobtest"
	"github.com/vigil/vigil/manifests"
)

const (
	alerter = `enabled = false
when = "s.text == 'down'"
sources.s = { kind = "command", run = "exit 1" }
payload = { kind = "message", text = "It is down." }
delivery = { to = "#ops", mention = ["@here"], quietHours = { start = "23:00", end = "08:00" } }
alert = { for = "5m", resolved = "Back.", repeat = "30m", escalate = { after = "15m", to = "#oncall" } }`
	keyed = `when = "event.bad"
payload = { kind = "message", text = "{{ event.id }}" }
alert.key = "event.id"`
	tracker = `track.n = "s.text"
sources.s = { kind = "command", run = "exit 1" }
payload = { kind = "message", text = "{{ map(series.n, .value) }} {{ job.sinceLastEvent }}" }`
	plain = `payload = { kind = "message", text = "hello" }` + "\n"

	down   = "sources.s.text = \"down\"\n"
	firing = `alerts = [{ state = "firing", since = "2027-01-05 08:00" }]` + "\n"
)

// steps writes each of its arguments as a step, with " | " between the keys.
func steps(each ...string) string {
	return strings.ReplaceAll("\n[[case.step]]\n"+strings.Join(each, "\n[[case.step]]\n"), " | ", "\n") + "\n"
}

// differs holds that the one case passes or, with a difference, fails with that.
func differs(t *testing.T, job, text, difference string) {
	t.Helper()
	results, problems := run(t, job, text)
	if len(results) != 1 || len(problems) > 0 {
		t.Fatalf("%s\ngives %v and %v", text, results, problems)
	}
	got := strings.Join(results[0].Differences, "\n")
	if !strings.Contains(got, difference) || difference == "" && got != "" {
		t.Errorf("%s\ndiffers by %q, want %q", text, got, difference)
	}
}

func TestStepsAndPasts(t *testing.T) {
	outage := steps(down, `after = "1m" | times = 5`, `after = "1h" | do = "wait"`)
	var hundred []string
	for i := range 100 {
		hundred = append(hundred, fmt.Sprintf(`{ key = "%d", state = "pending", since = "2027-01-05 08:00" }`, i))
	}
	for name, c := range map[string]struct{ job, text, difference string }{
		"follow-ups come between looks": {alerter, head + `expect.sent = [
			{ kind = "post", at = "2027-01-05 09:05", to = "#ops", mention = ["@here"], text = "It is down." },
			{ kind = "escalation", at = "2027-01-05 09:20", to = "#oncall", mention = [] },
			{ kind = "reminder", at = "2027-01-05 09:35" }, { kind = "reminder", at = "2027-01-05 10:05" }]` + outage, ""},
		"an acknowledgement ends them": {alerter, head + steps(down, `after = "5m"`, `do = "ack"`,
			`after = "5h" | expect = { reason = "alertOpen", sent = [], alerts = [{ state = "acknowledged" }] }`), ""},
		"a failed look changes nothing": {alerter, head + firing + "sources.s.error = \"no\"\n" + `expect = { outcome = "failed", alerts = [{ state = "firing" }] }`, ""},
		"an alert ends while its post is held": {alerter, head + `expect.sent = [{ kind = "post", at = "2027-01-06 08:00", contains = ["down", "Back."], mention = [] }]` +
			steps(`now = "2027-01-05 23:00" | `+down, `after = "5m" | expect.reason = "quietHours"`, `after = "5m" | sources.s.text = "up"`, `after = "1d"`), ""},
		"an open alert ends":           {alerter, head + firing + `expect = { outcome = "silent", alerts = [], sent = [{ kind = "resolved", text = "Back." }, { kind = "resolved", to = "#oncall" }] }`, ""},
		"an open alert keeps its beat": {alerter, head + firing + steps(`after = "10m" | do = "wait" | expect.sent = [{ kind = "reminder", at = "2027-01-05 09:05" }]`), ""},
		"a pending alert opens":        {alerter, head + down + strings.Replace(firing, "firing", "pending", 1) + `expect.outcome = "posted"`, ""},
		"keys": {keyed, head + `expect.alerts = [{ key = "c", state = "firing" }, { key = "b", state = "acknowledged" }]` + steps(`event = { id = "a", bad = true }`,
			`event = { id = "b", bad = true }`, `event = { id = "c", bad = true }`, `do = "ack" | key = "b"`, `event = { id = "a", bad = false }`), ""},
		"too many keys": {keyed, head + "alerts = [" + strings.Join(hundred, ",") + "]\nevent = { id = \"x\", bad = true }\n" +
			`expect = { outcome = "skipped", reason = "alertLimit", sent = [{ kind = "notice" }] }`, ""},
		"numbers and events": {tracker, head + "lastEvent = \"2027-01-05 07:00\"\nseries.n = [{ time = \"2027-01-05 08:00\", value = 1 }]" +
			steps(`sources.s.text = "2.5" | expect = { track.n = 2.5, contains = ["2h"] }`, `after = "1m" | event = 1`, `after = "7m" | expect.contains = ["2.5", "7m"]`), ""},
		"a source is changed once": {watcher, head + steps(`sources.page = { text = "new", previous.text = "old" } | reply = "New." | expect.outcome = "posted"`,
			`after = "1h" | times = 2 | expect.reason = "when"`), ""},
		"a silence is reused": {"reuse = \"1h\"\n" + `payload = { kind = "agentTurn", message = "News?" }`, head + steps(`reply = "NO_REPLY"`,
			`after = "20m" | times = 2 | expect.reason = "unchanged"`, `after = "20m" | reply = "Yes." | expect.outcome = "posted"`), ""},
		"a webhook is not called": {plain + `delivery = { mode = "webhook", to = "http://127.0.0.1:1/" }`, head + `expect = { outcome = "posted", sent = [{ kind = "post", text = "hello" }] }`, ""},
		"a folder and a skill elsewhere": {`payload = { kind = "agentTurn", message = "Go.", cwd = "/no/such", skills = ["/no/skill"], tools = ["readFile", "shell"] }`,
			head + "reply = \"Done.\"\nexpect.outcome = \"posted\"", ""},

		"a repeated look": {alerter, head + steps(down+`after = "1m" | times = 9 | expect = { outcome = "silent" }`), "step 1 (line 4), at 2027-01-05 09:06:\nexpected silent, got posted"},
		"another time": {alerter, head + `expect.sent = [{ kind = "post", at = "2027-01-05 09:04" }]` + outage,
			"message 1: expected post at 2027-01-05 09:04, got post at 2027-01-05 09:05 to #ops with @here\n4 sent:\n1. post"},
		"one too many":         {alerter, head + `expect.sent = [{ kind = "post" }]` + outage, "message 2: expected no more, got escalation at 2027-01-05 09:20"},
		"one too few":          {alerter, head + `expect.sent = [{ kind = "post" }]` + steps(down), "expected post, got no more\nnothing was sent"},
		"another text":         {plain, head + `expect = { outcome = "posted", sent = [{ kind = "post", contains = ["bye"] }] }`, `message 1: the text lacks "bye"`},
		"another state":        {alerter, head + steps(down+"expect.alerts = []"), "expected the alerts [], got [pending]"},
		"another number":       {tracker, head + steps(`sources.s.text = "2" | expect.track.n = 3`), "expected track.n to be 3, got 2"},
		"nothing to take":      {alerter, head + "expect.sent = []" + steps(down, `do = "ack"`), "no such firing alert to acknowledge: the alerts are [pending]"},
		"a failure is no calm": {alerter, head + "expect.sent = []" + steps(`sources.s.error = "no"`), "the run is failed/source"},
		"a reply is not kept":  {scorer, head + "expect.sent = []" + steps(`report = { text = "x", notify = true, score = 1 }`, `after = "1h"`), "give it a reply"},
	} {
		t.Run(name, func(t *testing.T) { differs(t, c.job, c.text, c.difference) })
	}
}

func TestWrongStepsAndPastsGetTheirPlaceAndCause(t *testing.T) {
	const calm, silent = head + "expect.sent = []", head + "expect.outcome = \"silent\"\n"
	for _, c := range []struct{ job, text, place, cause string }{
		{alerter, head + steps(down), ":1:", "expects nothing"},
		{alerter, silent + steps(down), ":3:", "only sent and alerts"},
		{alerter, calm + "\n" + down + steps(down), ":6:", "belong in them"},
		{alerter, calm + steps(`do = "nap"`), ":5:", `"wait"`},
		{alerter, calm + steps(`do = "ack" | `+down), ":5:", "has no run"},
		{alerter, calm + steps(`key = "a"`), ":5:", `do = "ack"`},
		{alerter, calm + steps(`times = 2`), ":5:", "add after"},
		{alerter, calm + steps(`after = "1m" | times = 10001`), ":4:", "10000"},
		{alerter, calm + steps(`after = "1m" | now = "2027-01-06"`), ":5:", "keep one"},
		{alerter, calm + steps(`after = "2h"`, `now = "2027-01-05 10:00"`), ":7:", "back in time, from 2027-01-05 11:00"},
		{alerter, calm + steps(down, `sources.t.text = "x"`), ":8:", "[s]"},
		{alerter, calm + steps(`expect.sent = [{ kind = "ping" }]`), ":5:", `"reminder"`},
		{alerter, silent + strings.Replace(firing, "firing", "open", 1), ":4:", `"firing"`},
		{alerter, silent + strings.Replace(firing, "08:00", "10:00", 1), ":4:", "earlier"},
		{alerter, silent + strings.Replace(firing, "{", `{ key = "a",`, 1), ":4:", "no alert.key"},
		{tracker, silent + firing, ":4:", "no [alert]"},
		{tracker, silent + "series.m = []", ":4:", "[n]"},
		{tracker, silent + `each = "api"`, ":4:", "no [each"},
	} {
		results, problems := run(t, c.job, c.text)
		if len(results) > 0 || len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), "manifests/tests/job.toml"+c.place) || !strings.Contains(problems[0].Message, c.cause) {
			t.Errorf("%s\ngives %v and %v, want one problem at %s with %q", c.text, results, problems, c.place, c.cause)
		}
	}
	if problems := jobtest.Check("cases.toml", head+steps(down)); len(problems) != 1 {
		t.Errorf("without its job, a case that expects nothing gives %v", problems)
	}
}

func TestNoKindOfStatePassesBetweenCases(t *testing.T) {
	const job = `when = "len(series.n) == 0 && !s.changed && job.sinceLastEvent == duration('0s')"
track.n = "1"
sources.s = { kind = "command", run = "exit 1" }
delivery = { dedupeKey = "1" }
alert.repeat = "1h"
` + plain
	first := head + "expect.alerts = [{ state = \"firing\" }]" + steps(`sources.s.text = "a" | event = 1 | expect.outcome = "posted"`)
	second := strings.NewReplacer("09:00", "12:00", `"a"`, `"b"`, "event = 1", `expect.sent = [{ kind = "post" }]`).Replace(first)
	results, problems := run(t, job, first+second)
	if len(results) != 2 || len(problems)+len(results[0].Differences)+len(results[1].Differences) > 0 {
		t.Errorf("got %v and %v", results, problems)
	}
}

func TestACaseIsForEveryJobOfAManifestOrTheOneThatItNames(t *testing.T) {
	const job = `payload = { kind = "message", text = "${each.host} is down" }
each = { api.host = "a", web.host = "w" }`
	const cases = head + "expect = { outcome = \"posted\", contains = [\"down\"] }\n" + head + "each = \"web\"\nexpect = { outcome = \"posted\", text = \"w is down\" }"
	for only, want := range map[string]string{
		"":        "job/api case 1 [], job/web case 1 [], job/web case 2 []",
		"job":     "job/api case 1 [], job/web case 1 [], job/web case 2 []",
		"job/api": "job/api case 1 []",
	} {
		results, problems := run(t, job, cases, strings.Fields(only)...)
		var got []string
		for _, r := range results {
			got = append(got, fmt.Sprintf("%s %s %v", r.Job, r.Name, r.Differences))
		}
		if strings.Join(got, ", ") != want || len(problems) > 0 {
			t.Errorf("testing %q gives %v and %v, want %s", only, got, problems, want)
		}
	}
	for wrong, cause := range map[string]string{`each = "db"`: "[api, web]", `sources.s.text = "x"`: "no source"} {
		_, problems := run(t, job, head+"expect.outcome = \"posted\"\n"+wrong)
		if len(problems) != 1 || !strings.Contains(problems[0].Message, cause) {
			t.Errorf("%s gives %v, want one problem with %q", wrong, problems, cause)
		}
	}
}

// examples returns the TOML on a page of the manual.
func examples(t *testing.T, page string) (found []string) {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		found = append(found, match[1])
	}
	return found
}

// example returns the first example on a page that has this in it.
func example(t *testing.T, page, part string) string {
	t.Helper()
	for _, text := range examples(t, page) {
		if strings.Contains(text, part) {
			return text
		}
	}
	t.Fatalf("no example in %s has %q", page, part)
	return ""
}

func TestTheManualsExamplesDoWhatItSays(t *testing.T) {
	const failing, working = `sources.site.error = "503"`, "sources.site.status = 200"
	blipAndOutage := steps(failing, `after = "1m" | `+working, `after = "1m" | times = 25 | `+failing, `after = "1m" | `+working)
	price := func(after string, price float64, expect string) string {
		return fmt.Sprintf("after = %q | sources.quote.json.price = %v | expect.%s", after, price, expect)
	}
	group := func(name, status string) string {
		return fmt.Sprintf(`event = { groupKey = %[1]q, status = %[2]q, commonLabels.alertname = %[1]q, alerts = [
			{ status = %[2]q, labels.alertname = %[1]q, annotations.summary = "one" }, { status = %[2]q, labels.alertname = %[1]q, annotations = {} },
			{ status = "resolved", labels.alertname = %[1]q, annotations.summary = "gone" }] }`, name, status)
	}
	uptime, err := manifests.Files.ReadFile("uptime.toml")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ job, text string }{
		"an alert": {example(t, "alerts.md", "site.ok"), head + `expect.sent = [{ kind = "post", at = "2027-01-05 09:07" },
			{ kind = "escalation", at = "2027-01-05 09:22", to = "#oncall" }, { kind = "resolved", text = "It is back after 25m" }, { kind = "resolved", to = "#oncall" }]` + blipAndOutage},
		"a dead man's switch": {example(t, "alerts.md", "sinceLastEvent"),
			head + steps(`after = "25h" | expect.reason = "when"`, `after = "1h" | expect.outcome = "posted"`, `event = "done" | expect.sent = [{ kind = "resolved" }]`)},
		"Alertmanager": {example(t, "alerts.md", "groupKey"), head + `expect.sent = [{ kind = "post", text = "Disk\n- one\n- Disk" }, { kind = "post" }, { kind = "resolved" }]
			expect.alerts = [{ key = "Load", state = "firing" }]` + steps(group("Disk", "firing"), group("Load", "firing"), group("Disk", "firing"), group("Disk", "resolved"))},
		"a fall of 5% in a day": {example(t, "numbers.md", "0.95"), head + steps(
			price("1h", 100, `reason = "when"`), price("1h", 96, `reason = "when"`), price("1h", 94.9, `text = "The price has fallen to 94.9."`),
			price("1h", 90, `reason = "cooldown"`), price("25h", 88, `reason = "when"`))},
		"a slower fall": {example(t, "numbers.md", "0.95"), head + "expect.sent = []" + steps(
			price("1h", 100, "track.price = 100"), price("13h", 97, "track.price = 97"), price("13h", 94, "track.price = 94"))},
		"the steps": {string(uptime), example(t, "testing.md", "[[case.step]]")},
	} {
		t.Run(name, func(t *testing.T) { differs(t, c.job, c.text, "") })
	}
}
