package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	modernc "modernc.org/sqlite"
)

// A connection keeps so many statements, of at most so many bytes. Those with their values written in would have no end.
const keptStatements, longestKept = 96, 8 << 10

// openPrepared opens a SQLite database whose connections keep their statements.
// The driver parses each one anew, which takes longer than running it.
func openPrepared(address string) (*sql.DB, error) {
	connector, err := modernc.NewConnector(address)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(preparing{connector}), nil
}

type preparing struct{ driver.Connector }

func (p preparing) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	full, ok := conn.(fullConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("the driver's %T lacks a method that is needed", conn), conn.Close())
	}
	return &preparedConn{full, map[string]statement{}}, nil
}

type fullConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// preparedConn needs no lock, since database/sql holds one around every use of a connection and its rows.
type preparedConn struct {
	fullConn
	// idle lacks the statements in use, so a query may run while its own rows are being read.
	idle map[string]statement
}

func (c *preparedConn) take(ctx context.Context, query string) (statement, error) {
	if kept, found := c.idle[query]; found {
		delete(c.idle, query)
		return kept, nil
	}
	prepared, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	s, ok := prepared.(statement)
	if !ok {
		return nil, errors.Join(fmt.Errorf("the driver's %T lacks a method that is needed", prepared), prepared.Close())
	}
	return s, nil
}

// giveBack keeps a statement whose use ended with no error, and returns that error. A pragma acts as it is parsed, so it is not kept.
func (c *preparedConn) giveBack(query string, s statement, err error) error {
	if err != nil || c.idle[query] != nil || len(query) > longestKept || strings.HasPrefix(query, "PRAGMA") {
		_ = s.Close() // it can only repeat err
		return err
	}
	if len(c.idle) == keptStatements {
		c.forget()
	}
	c.idle[query] = s
	return nil
}

func (c *preparedConn) forget() {
	for _, s := range c.idle {
		_ = s.Close() // it can only repeat the error of its last use, which had none
	}
	clear(c.idle)
}

func (c *preparedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := s.ExecContext(ctx, args)
	return result, c.giveBack(query, s, err)
}

func (c *preparedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := s.QueryContext(ctx, args)
	if err != nil {
		return nil, c.giveBack(query, s, err)
	}
	return preparedRows{rows, func() error { return c.giveBack(query, s, rows.Close()) }}, nil
}

func (c *preparedConn) Close() error {
	c.forget()
	return c.fullConn.Close()
}

type preparedRows struct {
	driver.Rows
	close func() error
}

func (r preparedRows) Close() error { return r.close() }
