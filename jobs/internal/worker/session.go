package worker

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// lockClass is the first key of every session's advisory lock: "vigl" in ASCII.
	lockClass = 0x7669676c
	// silenceLimit is how long the server takes a frozen or cut-off process for alive.
	silenceLimit = "10s"
	pingEvery    = 2 * time.Second
	// callTimeout bounds a connection's start, and a statement that carries no product.
	callTimeout = 5 * time.Second
	// transferTimeout bounds a statement that carries one.
	transferTimeout = time.Minute
)

// sessionID is the second key of a session's advisory lock.
type sessionID int32

func (id sessionID) String() string { return strconv.Itoa(int(id)) }

// channel is where the session is told of answers.
func (id sessionID) channel() string { return "vigil_" + id.String() }

// isGone returns SQL that is true if the session whose id an expression gives has ended.
func isGone(id string) string {
	return fmt.Sprintf(`pg_try_advisory_xact_lock_shared(%d, (%s)::int)`, lockClass, id)
}

// newPool connects to nothing yet, and lets go of connections that are idle.
func newPool(url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the database's address cannot be read") // The error's own text may hold the password.
	}
	config.MaxConns = 4
	config.MaxConnIdleTime = time.Minute
	config.ConnConfig.ConnectTimeout = callTimeout
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = silenceLimit
	return pgxpool.NewWithConfig(context.Background(), config)
}

// session is a connection that shows other processes that this one is alive. It holds an
// advisory lock, which PostgreSQL frees at once if the process dies, and after silenceLimit
// if its pings stop. A connection that breaks is made again, under the same id.
type session struct {
	id     sessionID
	config *pgx.ConnConfig
	// notified gets the payload of each notification on the session's channel.
	notified func(payload string)

	end   context.CancelFunc
	ended chan struct{}
}

// openSession returns once the lock is held. The title is the connection's application_name.
func openSession(ctx context.Context, pool *pgxpool.Pool, title string, notified func(payload string)) (*session, error) {
	s := &session{id: 1 + rand.N[sessionID](math.MaxInt32), config: pool.Config().ConnConfig, notified: notified, ended: make(chan struct{})}
	s.config.RuntimeParams["application_name"] = title
	s.config.RuntimeParams["idle_session_timeout"] = silenceLimit
	s.config.RuntimeParams["lock_timeout"] = callTimeout.String()
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	ctx, s.end = context.WithCancel(context.WithoutCancel(ctx))
	go s.keep(ctx, conn)
	return s, nil
}

func (s *session) close() {
	s.end()
	<-s.ended
}

func (s *session) connect(ctx context.Context) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return nil, err
	}
	_, err = conn.Exec(ctx, fmt.Sprintf(`LISTEN %s; SELECT pg_advisory_lock(%d, %d)`, s.id.channel(), lockClass, s.id))
	if err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

func (s *session) keep(ctx context.Context, conn *pgx.Conn) {
	defer close(s.ended)
	for {
		if conn != nil {
			s.hold(ctx, conn)
		}
		if !pause(ctx, pingEvery/4) {
			return
		}
		conn, _ = s.connect(ctx) // It is tried until it works.
	}
}

// hold listens and pings until the connection breaks or ctx ends, and closes it.
func (s *session) hold(ctx context.Context, conn *pgx.Conn) {
	defer hangUp(conn)
	for s.listen(ctx, conn) == nil {
		if ping(ctx, conn) != nil {
			return
		}
	}
}

// listen passes notifications on until the next ping is due.
func (s *session) listen(ctx context.Context, conn *pgx.Conn) error {
	untilPing, cancel := context.WithTimeout(ctx, pingEvery)
	defer cancel()
	for {
		notification, err := conn.WaitForNotification(untilPing)
		if notification != nil {
			s.notified(notification.Payload)
		}
		if untilPing.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

func ping(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return conn.Ping(ctx)
}

func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	_ = conn.Close(ctx) // The socket is closed in any case.
}

// pause waits, and reports false if ctx has ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Presence is a worker that is connected.
type Presence struct {
	Name, Host string
	Slots      int

	id sessionID
}

// title is the application_name of the worker's session. PostgreSQL keeps 63 bytes, so a long host is cut.
func (p Presence) title() string { return fmt.Sprintf("vigil %s %d %s", p.Name, p.Slots, p.Host) }

// querier is a connection, or a pool of them.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// present returns this database's workers, by name and host.
func present(ctx context.Context, db querier) ([]Presence, error) {
	rows, _ := db.Query(ctx, `
		SELECT objid::bigint, application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND classid = $1::int::oid AND objsubid = 2 AND mode = 'ExclusiveLock' AND granted
			AND datname = current_database() AND application_name LIKE 'vigil % % %'
		ORDER BY application_name`, lockClass) // The rows carry the error.
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Presence, error) {
		var p Presence
		var title string
		if err := row.Scan(&p.id, &title); err != nil {
			return p, err
		}
		words := strings.SplitN(title, " ", 4)
		p.Name, p.Host = words[1], words[3]
		p.Slots, _ = strconv.Atoi(words[2]) // The method title wrote it.
		return p, nil
	})
}

// sweep deletes the orders and answers that nobody waits for, since their asker has died.
func sweep(ctx context.Context, pool *pgxpool.Pool) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := pool.Exec(ctx, `DELETE FROM river_job WHERE kind = 'order' AND `+isGone(`args->>'asker'`))
	return err
}
