package store

import (
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

// This file rewrites what earlier formats stored, where SQL alone cannot. No other code knows of them.

// upgradeTo3 follows migrations/003.sql, in the same transaction.
func upgradeTo3(w *Tx) {
	quoteEnglish(w, "runs", "detail", "explanation")
	quoteEnglish(w, "posts", "problem", "failure")
	splitMarks(w)
	upgradeProgress(w)
}

// quoteEnglish drops a column that held a message's English. A row whose message is missing, as
// in format 1, or is one for which the catalogue no longer has words, gets a quotation of that English.
func quoteEnglish(w *Tx, table, english, column string) {
	type row struct {
		id      int64
		english string
		message message.Message
	}
	rows := list(&w.Reader, func(r *row) []any { return []any{&r.id, &r.english, fromJSON{&r.message}} },
		`SELECT id, `+english+`, `+column+` FROM `+table+` WHERE `+english+` <> ''`)
	for _, r := range rows {
		if r.message.InOr(message.English, "") == "" {
			w.exec(`UPDATE `+table+` SET `+column+` = $2 WHERE id = $1`, r.id, w.toJSON(message.Quote(r.english)))
		}
	}
	w.exec(`ALTER TABLE ` + table + ` DROP COLUMN ` + english)
}

// splitMarks takes apart the names of marks, which were "<kind>:<job>:<key>", or "<kind>:<key>" for no job's.
func splitMarks(w *Tx) {
	type named struct {
		name  string
		until time.Time
	}
	jobs := w.Jobs()
	for _, old := range list(&w.Reader, func(n *named) []any { return []any{&n.name, millis{&n.until}} }, `SELECT name, expires_at FROM named_marks`) {
		kind, rest, _ := strings.Cut(old.name, ":")
		m := Mark{Kind: MarkKind(kind), Key: rest}
		if !slices.Contains([]MarkKind{CauseMark, BudgetMark, LanguageMark, "failing"}, m.Kind) {
			m.Job, m.Key = cutJob(rest, jobs)
		}
		if key, held := strings.CutSuffix(m.Key, ":held"); held && m.Kind == DedupeMark {
			m.Kind, m.Key = HeldMark, key
		}
		w.Mark(m, time.Time{}, old.until)
	}
	w.exec(`DROP TABLE named_marks`)
}

// cutJob cuts "<job>:<key>" after the longest id of a known job, since an id may hold a colon too.
func cutJob(name string, jobs map[string]JobState) (job, key string) {
	for at := strings.LastIndex(name, ":"); at > 0; at = strings.LastIndex(name[:at], ":") {
		if _, known := jobs[name[:at]]; known {
			return name[:at], name[at+1:]
		}
	}
	job, key, _ = strings.Cut(name, ":")
	return job, key
}

func upgradeProgress(w *Tx) {
	for id, state := range w.Jobs() {
		p := state.Progress
		// Format 1 made a failure's mark from its English, which cannot be compared. The owner has heard of it.
		if strings.HasPrefix(p.Alarm, "failing:") {
			p.Alarm, p.Announced = "", true
		}
		p.Alarm = strings.TrimPrefix(p.Alarm, "cause:")
		switch {
		case p.Reviewed == "none": // This was format 2's word for a review that is owed.
			p.Reviewed = ""
		case p.Reviewed == "" && !p.FirstRun.IsZero(): // Format 1 had no reviews, and an upgrade posts nothing.
			p.Reviewed = AnyChecklist
		}
		w.SaveProgress(id, p)
	}
}
