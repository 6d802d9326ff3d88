package workspace

import (
	"fmt"
	"runtime"
	"testing"
)

// typicalJob has a source name of its own, so that no two jobs share their types.
func typicalJob(i int) string {
	return fmt.Sprintf(`description = "Market news %[1]d"
model = "cheap"
when = "len(news%[1]d.new) > 0"
postWhen = "result.score >= 6"
schedule = { cron = "%[2]d * * * 1-5", tz = "Asia/Taipei" }
activeHours = { start = "08:00", end = "24:00" }
sources.news%[1]d = { kind = "feed", url = "https://example.com/%[1]d.xml" }
payload = { kind = "agentTurn", message = "Pick the stories that matter on {{ weekday }}." }
output.score = { type = "number", description = "0-10" }
delivery.to = "#markets"
`, i, i%60)
}

func eachSize(b *testing.B, run func(b *testing.B, dir string, jobs int)) {
	for _, jobs := range []int{100, 1000, MaxJobs} {
		b.Run(fmt.Sprint("jobs=", jobs), func(b *testing.B) {
			files := texts{}
			for i := range jobs {
				files[fmt.Sprintf("manifests/job%d.toml", i)] = typicalJob(i)
			}
			run(b, files.write(b, b.TempDir()), jobs)
		})
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // what the first moved out of pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkLoad reads and compiles a workspace. B/job is the heap that the first snapshot keeps.
// Go never frees the types that it builds, so for a true figure run one size, once.
func BenchmarkLoad(b *testing.B) {
	eachSize(b, func(b *testing.B, dir string, jobs int) {
		before := liveBytes()
		first := hasProblems(b, load(b, dir, Past{}))
		kept := liveBytes() - before
		equal(b, "jobs", len(first.Jobs), jobs)
		for b.Loop() {
			load(b, dir, Past{})
		}
		b.ReportMetric(kept/float64(jobs), "B/job")
	})
}

// BenchmarkReloadOne saves one file, reads them all, and compiles what changed.
func BenchmarkReloadOne(b *testing.B) {
	eachSize(b, func(b *testing.B, dir string, _ int) {
		s := hasProblems(b, load(b, dir, Past{}))
		for i := 1; b.Loop(); i++ {
			s = load(b, texts{"manifests/job0.toml": typicalJob(i)}.write(b, dir), Past{Snapshot: s})
		}
	})
}
