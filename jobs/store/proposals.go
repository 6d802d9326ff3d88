package store

import (
	"encoding/json"
	"time"
)

// ProposalStatus is how far a proposal has come.
type ProposalStatus string

// The statuses. One that is found Approved after a restart has yet to be applied.
const (
	Proposed ProposalStatus = "proposed"
	Approved ProposalStatus = "approved"
	Applied  ProposalStatus = "applied"
	Rejected ProposalStatus = "rejected"
	// Outdated could not be applied, since the files had moved on.
	Outdated ProposalStatus = "outdated"
	Undone   ProposalStatus = "undone"
)

// Proposal is a change to the workspace's files that someone asked the bot for.
type Proposal struct {
	ID int64
	// Token is what its buttons carry.
	Token          string
	Asker, Summary string
	Changes        json.RawMessage
	Status         ProposalStatus
	// Undoes is the proposal that this one reverts, or 0.
	Undoes    int64
	ChangedAt time.Time
}

func (r *Reader) proposals(where string, args ...any) []Proposal {
	return list(r, func(p *Proposal) []any {
		return []any{&p.ID, &p.Token, &p.Asker, &p.Summary, fromJSON{&p.Changes}, &p.Status, &p.Undoes, millis{&p.ChangedAt}}
	}, `SELECT id, token, asker, summary, changes, status, undoes, changed_at FROM proposals `+where, args...)
}

// Proposal returns the proposal with this token.
func (r *Reader) Proposal(token string) (Proposal, bool) {
	return first(r.proposals(`WHERE token = $1`, token))
}

// Proposals returns those with this status, the one that reached it last first.
func (r *Reader) Proposals(status ProposalStatus) []Proposal {
	return r.proposals(`WHERE status = $1 ORDER BY changed_at DESC, id DESC`, status)
}

// AddProposal stores a proposal and returns its id.
func (w *Tx) AddProposal(p Proposal) int64 {
	return scalar[int64](&w.Reader, `INSERT INTO proposals (token, asker, summary, changes, status, undoes, changed_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`, p.Token, p.Asker, p.Summary, string(p.Changes), p.Status, p.Undoes, p.ChangedAt)
}

// MoveProposal changes a proposal's status, and reports false if it did not have the expected one.
func (w *Tx) MoveProposal(id int64, from, to ProposalStatus, now time.Time) bool {
	return w.exec(`UPDATE proposals SET status = $3, changed_at = $4 WHERE id = $1 AND status = $2`, id, from, to, now) > 0
}
