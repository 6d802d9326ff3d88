package main

import (
	"fmt"
	"time"
)

// isolatedJob calls the model at first, and then at this interval.
func isolatedJob(first time.Time, every string) string {
	return fmt.Sprintf("schedule = { every = %q, anchor = %q }\npayload = { kind = \"agentTurn\", message = %q }\n", every, first.UTC().Format(time.RFC3339), backupTask)
}

// watcher returns a typical job, whose one slot of the year is months away.
func watcher(i int) string {
	return fmt.Sprintf(`description = "Market news %[1]d"
model = "cheap"
when = "len(news.new) > 0"
postWhen = "result.score >= 6"
schedule = { cron = "%[2]d 9 1 %[3]d *" }
sources.news = { kind = "feed", url = "http://127.0.0.1/%[1]d.xml" }
payload = { kind = "agentTurn", message = "Pick the stories that matter on {{ weekday }}." }
output.score = { type = "number", description = "0-10" }
`, i, i%60, time.Now().AddDate(0, 6, 0).Month())
}

// manifestsOf returns so many jobs' files.
func manifestsOf(count int, job func(i int) string) map[string]string {
	files := map[string]string{}
	for i := range count {
		files[jobPath(fmt.Sprint("job", i))] = job(i)
	}
	return files
}
