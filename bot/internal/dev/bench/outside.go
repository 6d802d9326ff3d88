package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/mailtest"
	"github.com/vigil/vigil/manifests"
)

const (
	mailUser, mailPassword = "you@example.com", "password-for-the-fake"
	urgentSubject          = "Signature needed today"
	todo                   = `- [ ] Send the signed contract to the landlord
- [ ] Review the storage migration plan
- [x] Book the dentist
- [ ] Renew the domain before the 20th
- [ ] Prepare slides for Thursday's review
`
)

// outside is all that the shipped jobs look at, on loopback, as it stands at the clock's time.
type outside struct {
	web  *httptest.Server
	mail *mailtest.Server
}

func newOutside(now func() time.Time) outside {
	mux := http.NewServeMux()
	for path, page := range map[string]func(time.Time) string{
		"/markets.xml": feed, "/calendar.ics": calendar, "/v1/forecast": forecast,
		"/repos/OWNER/REPO/pulls": pulls, "/repos/OWNER/REPO/releases/latest": release,
		"/{$}": func(time.Time) string { return "The site is up." },
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(page(now()))) })
	}
	return outside{httptest.NewServer(mux), mailtest.New(mailUser, mailPassword)}
}

func (o outside) close() {
	o.web.Close()
	o.mail.Close()
}

var remoteHost = regexp.MustCompile(`https://[\w.-]+`)

// workspace returns these shipped jobs, switched on and pointed here, with the files that they need.
func (o outside) workspace(jobs []string) (map[string]string, error) {
	files := map[string]string{
		"prompts/HEARTBEAT.md": checklist,
		"notes/todo.md":        todo,
		".env":                 fmt.Sprintf("CALENDAR_URL=%s/calendar.ics\nMAIL_PASSWORD=%s\nGITHUB_TOKEN=token-for-the-fake\n", o.web.URL, mailPassword),
	}
	fillIn := strings.NewReplacer(
		"enabled = false", "enabled = true",
		`"imap.example.com"`, fmt.Sprintf("%q\nsecurity = \"none\"", o.mail.Addr),
		`every = "1m"`, `every = "1h"`, // The day's clock moves in longer steps, and the uptime job calls no model.
	)
	for _, job := range jobs {
		text, err := manifests.Files.ReadFile(job + ".toml")
		if err != nil {
			return nil, err
		}
		files[jobPath(job)] = remoteHost.ReplaceAllLiteralString(fillIn.Replace(string(text)), o.web.URL)
	}
	return files, nil
}

// deliverMail brings 12 mails a day, one an hour from 08:20, of which two are urgent.
func (o outside) deliverMail(now time.Time) {
	if now.Minute() != 20 || now.Hour() < 8 || now.Hour() >= 20 {
		return
	}
	subject := fmt.Sprintf("Your weekly digest, part %d", now.Hour())
	if now.Hour()%6 == 4 {
		subject = urgentSubject
	}
	o.mail.Deliver(fmt.Sprintf("From: Accounts <accounts@example.com>\nTo: %s\nSubject: %s\nDate: %s\n\n%s\n", mailUser, subject, now.Format(time.RFC1123Z), chatAnswer))
}

// feed has a story an hour, and shows the latest 30.
func feed(now time.Time) string {
	var items strings.Builder
	for ago := range 30 {
		at := now.Truncate(time.Hour).Add(-time.Duration(ago) * time.Hour)
		fmt.Fprintf(&items, `<item><title>Chip makers lead the index %.1f%% higher as export orders beat forecasts</title>
<link>https://example.com/markets/%d</link><pubDate>%s</pubDate>
<description>Shares rose for a third session after the ministry reported stronger orders from abroad, while the central bank
signalled that it would hold rates until inflation eases further.</description></item>`, float64(at.Hour())/10, at.Unix(), at.Format(time.RFC1123Z))
	}
	return `<rss version="2.0"><channel><title>Markets</title>` + items.String() + `</channel></rss>`
}

// calendar has four events every day.
func calendar(time.Time) string {
	text := "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:bench\n"
	for i, title := range []string{"Team stand-up", "Lunch with the billing lead", "Migration planning", "Call with the landlord"} {
		text += fmt.Sprintf("BEGIN:VEVENT\nUID:%d\nDTSTART:20270101T%[2]d0000Z\nDTEND:20270101T%[2]d4500Z\nRRULE:FREQ=DAILY\nSUMMARY:%s\nLOCATION:Room 4\nEND:VEVENT\n", i, 10+2*i, title)
	}
	return strings.ReplaceAll(text+"END:VCALENDAR\n", "\n", "\r\n")
}

func forecast(now time.Time) string {
	return fmt.Sprintf(`{"latitude":25.0,"longitude":121.5,"generationtime_ms":0.06,"utc_offset_seconds":28800,"timezone":"Asia/Taipei",`+
		`"timezone_abbreviation":"GMT+8","elevation":12.0,"daily_units":{"time":"iso8601","weather_code":"wmo code","temperature_2m_min":"°C",`+
		`"temperature_2m_max":"°C","precipitation_probability_max":"%%"},"daily":{"time":[%q],"weather_code":[61],"temperature_2m_min":[16.2],`+
		`"temperature_2m_max":[22.8],"precipitation_probability_max":[70]}}`, now.Format(time.DateOnly))
}

func pulls(now time.Time) string {
	var list []string
	for n := now.Day(); n < now.Day()+5; n++ {
		list = append(list, fmt.Sprintf(`{"number":%[1]d,"title":"Retry the export after a timeout","draft":false,"html_url":"https://example.com/pull/%[1]d"}`, n))
	}
	return "[" + strings.Join(list, ",") + "]"
}

// release is new every day, which few projects are.
func release(now time.Time) string {
	return fmt.Sprintf(`{"tag_name":"v1.%[1]d.0","html_url":"https://example.com/releases/v1.%[1]d.0","body":%q}`, now.Day(), words(200))
}
