package store

import (
	"encoding/json"
	"time"
)

// ApprovalAction is what an approval lets happen.
type ApprovalAction string

// The actions.
const (
	// EditFiles is a proposal: a change to the workspace's files that someone asked the bot for.
	EditFiles ApprovalAction = "edit"
	// CallTool is a call of a tool, for which a chat turn waits.
	CallTool ApprovalAction = "call"
)

// ApprovalStatus is how far an approval has come.
type ApprovalStatus string

// The statuses. An edit that is found Approved after a restart has yet to be applied.
const (
	Proposed ApprovalStatus = "proposed"
	Approved ApprovalStatus = "approved"
	Applied  ApprovalStatus = "applied"
	Rejected ApprovalStatus = "rejected"
	// Outdated can no longer be carried out: the files have moved on, or the turn has.
	Outdated ApprovalStatus = "outdated"
	Undone   ApprovalStatus = "undone"
	// Withdrawn has given way to a newer proposal for the same files.
	Withdrawn ApprovalStatus = "withdrawn"
)

// Approval is something that waits, or has waited, for an owner's click.
type Approval struct {
	ID int64
	// Token is what its buttons carry.
	Token          string
	Action         ApprovalAction
	Asker, Summary string
	Status         ApprovalStatus
	ChangedAt      time.Time
	// Changes are an edit's, and Undoes is the edit that it reverts, or 0.
	Changes json.RawMessage
	Undoes  int64
	// Session is that of the turn which waits for a call.
	Session Session
}

func (r *Reader) approvals(where string, args ...any) []Approval {
	return list(r, func(a *Approval) []any {
		return []any{&a.ID, &a.Token, &a.Action, &a.Asker, &a.Summary, &a.Status, millis{&a.ChangedAt}, fromJSON{&a.Changes}, &a.Undoes, &a.Session}
	}, `SELECT id, token, action, asker, summary, status, changed_at, changes, undoes, session FROM approvals `+where, args...)
}

// Approval returns the approval with this token.
func (r *Reader) Approval(token string) (Approval, bool) {
	return first(r.approvals(`WHERE token = $1`, token))
}

// Approvals returns those of an action that have this status, the one that reached it last first.
func (r *Reader) Approvals(action ApprovalAction, status ApprovalStatus) []Approval {
	return r.approvals(`WHERE action = $1 AND status = $2 ORDER BY changed_at DESC, id DESC`, action, status)
}

// AddApproval stores an approval and returns its id.
func (w *Tx) AddApproval(a Approval) int64 {
	return scalar[int64](&w.Reader, `INSERT INTO approvals (token, action, asker, summary, status, changed_at, changes, undoes, session)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
		a.Token, a.Action, a.Asker, a.Summary, a.Status, a.ChangedAt, w.toJSON(a.Changes), a.Undoes, a.Session)
}

// MoveApproval changes an approval's status, and reports false if it did not have the expected one.
func (w *Tx) MoveApproval(id int64, from, to ApprovalStatus, now time.Time) bool {
	return w.exec(`UPDATE approvals SET status = $3, changed_at = $4 WHERE id = $1 AND status = $2`, id, from, to, now) > 0
}

// WithdrawCalls outdates the calls that a session's turn waits for, and reports whether there were any.
func (w *Tx) WithdrawCalls(session Session, now time.Time) bool {
	return w.exec(`UPDATE approvals SET status = 'outdated', changed_at = $2 WHERE action = 'call' AND status = 'proposed' AND session = $1`, session, now) > 0
}
