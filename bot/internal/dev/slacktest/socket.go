package slacktest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const pingInterval = 5 * time.Second

// ErrUndelivered says that no socket was open, or that it closed before the bot acknowledged.
var ErrUndelivered = errors.New("the bot did not acknowledge: it has no socket")

// ack is the bot's acknowledgement of an envelope.
type ack struct {
	Envelope string `json:"envelope_id"`
	Payload  json.RawMessage
}

// link is one Socket Mode connection.
type link struct {
	conn    *websocket.Conn
	writing sync.Mutex
	ended   bool // guarded by the server's lock
}

func (l *link) send(o object) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.conn.WriteJSON(o)
}

// Connections returns how many sockets are open and get events.
func (s *Server) Connections() int { return read(s, func() int { return len(s.links) }) }

// WaitConnected blocks until a socket is open and gets events. After Cut or Refresh, that is a new one.
func (s *Server) WaitConnected(ctx context.Context) error {
	if err := s.Wait(ctx, func() bool { return s.Connections() > 0 }); err != nil {
		return fmt.Errorf("waiting for a socket: %w", err)
	}
	return nil
}

// WaitDisconnected blocks until the server has seen every socket close.
func (s *Server) WaitDisconnected(ctx context.Context) error {
	if err := s.Wait(ctx, func() bool { return s.Connections() == 0 }); err != nil {
		return fmt.Errorf("waiting for the sockets to close: %w", err)
	}
	return nil
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.sockets.Add(1)
	defer s.sockets.Done()
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	l := &link{conn: conn}
	ended := make(chan struct{})
	defer close(ended)
	s.sockets.Go(func() { s.tend(l, ended) })

	open := false
	s.change(func() {
		open = !s.offline && l.send(object{"type": "hello", "num_connections": s.others + len(s.links) + 1}) == nil
		if open {
			s.links = append(s.links, l)
		}
	})
	for open {
		var got ack
		open = conn.ReadJSON(&got) == nil
		s.change(func() {
			if _, awaited := s.acks[got.Envelope]; awaited {
				s.acks[got.Envelope] = &got
			}
		})
	}
	s.change(func() {
		l.ended = true
		s.links = slices.DeleteFunc(s.links, func(other *link) bool { return other == l })
	})
}

// tend pings a link until it or the server ends, and then closes it.
func (s *Server) tend(l *link, ended <-chan struct{}) {
	defer func() { _ = l.conn.Close() }() // Cut may have been first
	for {
		select {
		case <-ended:
			return
		case <-s.closing:
			return
		case <-time.After(pingInterval):
			if !s.options.NoPings {
				_ = l.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(pingInterval)) // the reader sees a dead socket
			}
		}
	}
}

// Push sends an envelope of any type to the newest socket, whatever the manifest
// says, and waits for its acknowledgement. The payload is encoded as JSON.
func (s *Server) Push(ctx context.Context, envelopeType string, payload any) error {
	_, err := s.push(ctx, envelopeType, payload)
	return err
}

// push also returns the acknowledgement's payload.
func (s *Server) push(ctx context.Context, envelopeType string, payload any) (json.RawMessage, error) {
	var l *link
	var id string
	s.change(func() {
		if len(s.links) > 0 {
			l, id = s.links[len(s.links)-1], s.id("envelope-")
			s.acks[id] = nil
		}
	})
	defer s.change(func() { delete(s.acks, id) })
	if l == nil || l.send(object{"envelope_id": id, "type": envelopeType, "payload": payload}) != nil {
		return nil, ErrUndelivered
	}
	var got *ack
	err := s.Wait(ctx, func() bool {
		return read(s, func() bool {
			got = s.acks[id]
			return got != nil || l.ended
		})
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for the acknowledgement of %s: %w", envelopeType, err)
	}
	if got == nil {
		return nil, ErrUndelivered
	}
	return got.Payload, nil
}
