package browser

import (
	"bufio"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

const (
	// maxMessage is the largest message that is read. It leaves room for the largest page, with JSON's escapes.
	maxMessage = 64 << 20
	// writeTimeout is how long the browser may leave its pipe full before it counts as lost.
	writeTimeout = 10 * time.Second
)

var errLost = errors.New("the connection to the browser is lost")

// conn speaks the DevTools protocol over the browser's pipes: JSON messages, each ended by a zero byte.
type conn struct {
	in, out *os.File
	// lost is closed once nothing more can be read.
	lost chan struct{}

	writing sync.Mutex
	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan<- packet
}

// packet is a command, its answer, or an event.
type packet struct {
	ID      int64            `json:"id,omitzero"`
	Session target.SessionID `json:"sessionId,omitzero"`
	Method  string           `json:"method,omitzero"`
	Params  jsonv2.Value     `json:"params,omitzero"`
	Result  jsonv2.Value     `json:"result,omitzero"`
	Error   *refusal         `json:"error,omitzero"`
}

// refusal is the browser's answer to a command that it could not carry out.
type refusal struct {
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Message }

// A page's strings may hold half of a surrogate pair, which is not UTF-8.
func encode(value any) ([]byte, error) { return jsonv2.Marshal(value, jsonv2.AllowInvalidUTF8(true)) }

func decode(data []byte, into any) error {
	return jsonv2.Unmarshal(data, into, jsonv2.AllowInvalidUTF8(true))
}

func newConn(in, out *os.File) *conn {
	return &conn{in: in, out: out, lost: make(chan struct{}), waiting: map[int64]chan<- packet{}}
}

// serve reads until the pipe closes. It hands events to handle in their order, so handle must not wait for an answer.
func (c *conn) serve(handle func(packet)) {
	defer close(c.lost)
	reader := bufio.NewReaderSize(c.in, 64<<10)
	for {
		data, err := readMessage(reader)
		if err != nil {
			return
		}
		var p packet
		if decode(data, &p) != nil {
			continue
		}
		if p.ID == 0 {
			handle(p)
		} else if answer := c.forget(p.ID); answer != nil {
			answer <- p
		}
	}
}

// readMessage returns the next message. One over maxMessage comes back cut, and so does not decode.
func readMessage(reader *bufio.Reader) (data []byte, err error) {
	for {
		part, err := reader.ReadSlice(0)
		if len(data) < maxMessage {
			data = append(data, part...)
		}
		if err == nil {
			return data[:len(data)-1], nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
}

// write sends a command. Its answer goes to answer, unless that is nil.
func (c *conn) write(to target.SessionID, method string, params any, answer chan<- packet) (id int64, err error) {
	p := packet{Session: to, Method: method}
	if p.Params, err = encode(params); err != nil {
		return 0, err
	}
	c.mu.Lock()
	c.lastID++
	p.ID = c.lastID
	if answer != nil {
		c.waiting[p.ID] = answer
	}
	c.mu.Unlock()
	data, err := encode(p)
	if err != nil {
		return p.ID, err
	}

	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.out.SetWriteDeadline(time.Now().Add(writeTimeout)) // If the pipe is closed, Write says so.
	if _, err := c.out.Write(append(data, 0)); err != nil {
		c.close()
		return p.ID, errLost
	}
	return p.ID, nil
}

func (c *conn) forget(id int64) chan<- packet {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.waiting[id]
	delete(c.waiting, id)
	return answer
}

// close makes the browser exit.
func (c *conn) close() {
	_ = c.out.Close()
	_ = c.in.Close()
}

func (c *conn) isLost() bool {
	select {
	case <-c.lost:
		return true
	default:
		return false
	}
}

// session is the way to a tab, a frame or a worker. With no id, it is the way to the browser itself.
type session struct {
	conn *conn
	id   target.SessionID
}

// call runs a command and waits for its result.
func call[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) (result R, err error) {
	answer := make(chan packet, 1)
	id, err := s.conn.write(s.id, command.Method, params, answer)
	defer s.conn.forget(id)
	if err != nil {
		return result, err
	}
	select {
	case <-ctx.Done():
		return result, context.Cause(ctx)
	case <-s.conn.lost:
		return result, errLost
	case p := <-answer:
		if p.Error != nil {
			return result, p.Error
		}
		return result, decode(p.Result, &result)
	}
}

// send starts a command and does not wait. It is for commands whose failure needs no answer, as when their target is gone.
func send[P, R any](s session, command cdp.Command[P, R], params P) {
	_, _ = s.conn.write(s.id, command.Method, params, nil)
}

// on calls handle if the packet is this event.
func on[E any](p packet, event cdp.Event[E], handle func(E)) {
	if p.Method != event.Method {
		return
	}
	var payload E
	if len(p.Params) == 0 || decode(p.Params, &payload) == nil {
		handle(payload)
	}
}
