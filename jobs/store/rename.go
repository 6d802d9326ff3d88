package store

import (
	"github.com/vigil/vigil/jobs/record"
)

// stateTables names the tables whose rows, by their column job, follow a rename and go with their job.
func stateTables() []string {
	return []string{"sources", "silences", "alerts", "points", "marks", "inputs", "ended_alerts", "mutes"}
}

// RenameJob gives all that is remembered of a job to another id. Of a job that had
// that id before, the records and the usage stay, and the rest is forgotten.
func (w *Tx) RenameJob(from, to string) {
	w.forgetJob(to)
	w.exec(`UPDATE jobs SET id = $2 WHERE id = $1`, from, to)
	w.exec(`UPDATE runs SET slot = NULL WHERE job = $1`, to)
	for _, table := range append(stateTables(), "runs", "posts", "notes") {
		w.exec(`UPDATE `+table+` SET job = $2 WHERE job = $1`, from, to)
	}
	w.renameUsage(from, to)

}

// renameUsage adds each day's totals and charges to those of the new id.
func (w *Tx) renameUsage(from, to string) {
	type daily struct {
		day   Day
		tally record.Tally
	}
	days := list(&w.Reader, func(d *daily) []any { return append([]any{&d.day}, tallyColumns(&d.tally)...) },
		`DELETE FROM usage_days WHERE job = $1
		RETURNING day, job, kind, runs, saved, calls, input_tokens, cached_tokens, output_tokens, unpriced_tokens, usd`, from)
	for _, d := range days {
		d.tally.Job = to
		w.AddTally(d.day, d.tally)
	}
	for _, day := range column[Day](&w.Reader, `SELECT day FROM charges WHERE scope = $1`, from) {
		w.AddCharge(day, to, w.Charged(day, from))
	}
	w.exec(`DELETE FROM charges WHERE scope = $1`, from)
}

// forgetJob drops all that a new job of this id must not inherit. Its records and usage stay.
func (w *Tx) forgetJob(job string) {
	w.exec(`DELETE FROM jobs WHERE id = $1`, job)
	for _, table := range stateTables() {
		w.exec(`DELETE FROM `+table+` WHERE job = $1`, job)
	}

	for _, note := range w.notes(`WHERE n.job = $1`, job) {
		w.DeleteNote(note.Owner, note.ID)
	}
}
