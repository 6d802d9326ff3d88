package jobs_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/vigil/vigil/jobs/store"
)

// This file is the simulation's check that the database and the engine's memory level off.

const (
	simMonth = 30 * 24 * time.Hour
	simMiB   = 1 << 20
)

// simSize is what the bot takes up at one time.
type simSize struct {
	// keptForGood is the bytes of the conversations and the daily totals, and database those of the rest of the file. Both are 0 on PostgreSQL.
	keptForGood, database int64
	// heap and goroutines are what stopping the engine set free, so they leave out the simulation's own books.
	heap, goroutines int64
}

// isLong reports whether the simulation has time to level off.
func (s *simRun) isLong() bool { return s.end.Sub(s.start) >= 4*simMonth }

// isUnbroken reports whether a long simulation is in its last quarter. One engine lives through that, so that a leak can add up.
func (s *simRun) isUnbroken() bool {
	return s.isLong() && s.end.Sub(s.world.now()) < s.end.Sub(s.start)/4
}

// watchGrowth takes the sizes once a month.
func (s *simRun) watchGrowth() {
	if !s.isUnbroken() && s.world.now().Sub(s.start) >= time.Duration(len(s.sizes)+1)*simMonth {
		s.takeSize()
	}
}

// takeSize restarts the engine, to see what it held.
func (s *simRun) takeSize() {
	s.world.disarm()
	s.settle()
	heap, goroutines := simInUse()
	s.stop()
	s.engine = nil
	heapLeft, goroutinesLeft := simInUse()
	size := simSize{heap: heap - heapLeft, goroutines: goroutines - goroutinesLeft}
	if file, err := os.Stat(filepath.Join(s.dir, store.Folder, "vigil.db")); err == nil {
		size.keptForGood = s.bytesKeptForGood()
		size.database = file.Size() - size.keptForGood
	}
	s.sizes = append(s.sizes, size)
	s.Logf("day %.0f: the database has %.1f MiB, and %.1f of conversations and totals; the engine, after %.1f days up, %.1f MiB and %d goroutines", s.world.now().Sub(s.start).Hours()/24,
		float64(size.database)/simMiB, float64(size.keptForGood)/simMiB, s.world.now().Sub(s.startedAt).Hours()/24, float64(size.heap)/simMiB, size.goroutines)
	s.open()
	s.settle()
}

func (s *simRun) bytesKeptForGood() (size int64) {
	db, err := sql.Open("sqlite", filepath.Join(s.dir, store.Folder, "vigil.db"))
	s.must(err)
	s.must(db.QueryRow(`SELECT SUM(pgsize) FROM dbstat JOIN sqlite_schema USING (name) WHERE tbl_name IN ('messages', 'terms', 'usage_days')`).Scan(&size))
	s.must(db.Close())
	return size
}

func simInUse() (heap, goroutines int64) {
	runtime.GC()
	runtime.GC() // A sync.Pool lets go at the second collection.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc), int64(runtime.NumGoroutine())
}

// auditGrowth wants the sizes at the end to be little more than the largest that were taken before.
// Most of the goroutines serve idle connections, whose number varies.
func (s *simRun) auditGrowth() {
	if !s.isLong() {
		return
	}
	var most simSize
	for _, size := range s.sizes {
		most = simSize{database: max(most.database, size.database), heap: max(most.heap, size.heap), goroutines: max(most.goroutines, size.goroutines)}
	}
	s.takeSize()
	if last := s.sizes[len(s.sizes)-1]; last.database > most.database*11/10 || last.heap > most.heap+2*simMiB || last.goroutines > 2*most.goroutines {
		s.Errorf("the sizes have not levelled off: %+v at the end, and at most %+v before", last, most)
	}
}
