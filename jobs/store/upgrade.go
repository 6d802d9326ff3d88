package store

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/plain"
)

// This file rewrites what earlier formats stored, where SQL alone cannot.
// What needs a fresh look at a source is left marked for jobs/source/resync.go.

// upgradeTo3 follows migrations/003.sql, in the same transaction.
func upgradeTo3(w *Tx) {
	quoteEnglish(w, "runs", "detail", "explanation")
	quoteEnglish(w, "posts", "problem", "failure")
	splitMarks(w)
	upgradeProgress(w)
	upgradeSources(w)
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

func upgradeSources(w *Tx) {
	for _, job := range column[string](&w.Reader, `SELECT DISTINCT job FROM sources`) {
		var lastLook time.Time
		w.each(`SELECT MAX(started_at) FROM runs WHERE job = $1 AND outcome IN ('posted', 'silent', 'pending')`, []any{job}, []any{millis{&lastLook}}, func() {})
		for name, state := range w.SourceStates(job) {
			w.SaveSourceState(job, name, UpgradeSourceState(state, lastLook))
		}
	}
}

// readerKeys matches the charset and pages that formats 1 and 2 wrote after a state's `compare`.
var readerKeys = regexp.MustCompile(`\n\S* \d+$`)

// UpgradeSourceState returns a source's state of format 1 or 2 in format 3. What was handled stays handled, and what
// waited waits. Its digests are another reader's, which "resync" tells the next look: see source.Resync.
func UpgradeSourceState(stored json.RawMessage, lastLook time.Time) json.RawMessage {
	// Items were stored with <, > and & escaped, which a fresh look's are not.
	stored = []byte(strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(string(stored)))
	var old struct {
		Format   int
		Compare  string
		Seen     *[]string
		Old      []string
		Previous struct {
			Status int
			Text   string
		}
	}
	var state, previous, memo jsonObject
	_, _ = json.Unmarshal(stored, &old), json.Unmarshal(stored, &state) // What is missing stays zero.
	_, _ = json.Unmarshal(state["previous"], &previous), json.Unmarshal(state["memo"], &memo)

	state.set("resync", map[string]any{"lastLook": lastLook, "otherIDs": old.Format == 0})
	state.set("compare", readerKeys.ReplaceAllString(old.Compare, ""))
	if old.Seen != nil { // The model had been shown a part of a change.
		previous.set("text", strings.Join(*old.Seen, "\n"))
		state.set("previous", previous)
	}
	if old.Format == 0 {
		state.set("longest", len(old.Old))
		memo.set("hadText", old.Previous.Status == 200 && old.Previous.Text != "")
	}
	// Feeds and mail are read afresh, since more is now read of them.
	maps.DeleteFunc(memo, func(key string, _ json.RawMessage) bool {
		return slices.Contains([]string{"etag", "modified", "items", "charset"}, key)
	})
	state.set("memo", memo)
	for _, key := range []string{"format", "signature", "seen"} {
		delete(state, key)
	}
	return plainJSON(state)
}

// jsonObject keeps the members that it is not asked about byte for byte.
type jsonObject map[string]json.RawMessage

func (o *jsonObject) set(key string, value any) {
	if *o == nil {
		*o = jsonObject{}
	}
	(*o)[key] = plainJSON(value)
}

func plainJSON(value any) json.RawMessage {
	data, _ := plain.JSON(value) // It came from JSON.
	return data
}
