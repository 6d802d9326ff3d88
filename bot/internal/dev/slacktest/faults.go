package slacktest

import (
	"net/http"
	"slices"
)

// Fault is a way for one chat.postMessage or chat.update to go wrong.
type Fault int

// The faults.
const (
	// None lets a post through, to put a fault after it.
	None Fault = iota
	// RateLimited answers 429, with a Retry-After of one second.
	RateLimited
	// Unavailable answers 503, and keeps nothing.
	Unavailable
	// InvalidBlocks refuses the post's blocks.
	InvalidBlocks
	// Lost keeps the post, and drops the connection with no answer.
	Lost
	// Stuck keeps the post, and never answers.
	Stuck
	// Forbidden and NotFound are a proxy's 403 and 404. They keep nothing.
	Forbidden
	NotFound
	// Unlisted keeps nothing, and answers with an error code that is in no documentation.
	Unlisted
	// BlockMismatch is chat.update's refusal to replace rich text with other blocks.
	BlockMismatch
	// MissingScope refuses as if the app had been installed without a scope.
	MissingScope
)

// Fail queues faults. Each chat.postMessage or chat.update uses up one.
func (s *Server) Fail(faults ...Fault) {
	s.change(func() { s.faults = append(s.faults, faults...) })
}

// FailReads queues faults of the kinds that keep nothing. Each conversations.history or conversations.replies uses up one.
func (s *Server) FailReads(faults ...Fault) {
	s.change(func() { s.readFaults = append(s.readFaults, faults...) })
}

// ExpireResponses makes every response_url refuse from now on, as one does after half an hour.
func (s *Server) ExpireResponses() { s.change(func() { s.expired = true }) }

// Revoke makes the server refuse BotToken or AppToken.
func (s *Server) Revoke(token string) { s.change(func() { s.revoked[token] = true }) }

// Restore undoes Revoke.
func (s *Server) Restore(token string) { s.change(func() { delete(s.revoked, token) }) }

// SetOthers sets how many sockets the app has elsewhere. They are counted in a greeting, and get no events.
func (s *Server) SetOthers(n int) { s.change(func() { s.others = n }) }

// Cut drops every socket without a word.
func (s *Server) Cut() {
	s.change(func() {
		for _, l := range s.links {
			_ = l.conn.Close() // it may have closed by itself
		}
		s.links = nil
	})
}

// Offline cuts the sockets, and lets no new one open while it is on. The Web API works on.
func (s *Server) Offline(on bool) {
	s.change(func() { s.offline = on })
	if on {
		s.Cut()
	}
}

// Refresh asks the bot to replace its sockets, as Slack does every few hours. They get no more events.
func (s *Server) Refresh() {
	var links []*link
	s.change(func() { links, s.links = slices.Clone(s.links), nil })
	for _, l := range links {
		_ = l.send(object{"type": "disconnect", "reason": "refresh_requested"}) // a dead socket needs no asking
	}
}

// nextFault uses up a fault. The caller holds the lock.
func (s *Server) nextFault(method string) Fault {
	if method != "chat.postMessage" && method != "chat.update" || len(s.faults) == 0 {
		return None
	}
	fault := s.faults[0]
	s.faults = s.faults[1:]
	return fault
}

// refusal returns the error with which the fault turns a post away, or nil.
func (f Fault) refusal() error {
	switch f {
	case RateLimited:
		return refusal{code: "ratelimited", status: http.StatusTooManyRequests}
	case Unavailable:
		return refusal{code: "service_unavailable", status: http.StatusServiceUnavailable}
	case InvalidBlocks:
		return refusal{code: "invalid_blocks"}
	case BlockMismatch:
		return refusal{code: "block_mismatch"}
	case MissingScope:
		return refusal{code: "missing_scope"}
	case Forbidden:
		return refusal{status: http.StatusForbidden}
	case NotFound:
		return refusal{status: http.StatusNotFound}
	case Unlisted:
		return refusal{code: "not_yet_documented"}
	default:
		return nil
	}
}

// withhold ends a request with no answer, if the fault says so.
func (s *Server) withhold(r *http.Request, fault Fault) {
	if fault == Stuck {
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
	}
	if fault == Stuck || fault == Lost {
		panic(http.ErrAbortHandler)
	}
}
