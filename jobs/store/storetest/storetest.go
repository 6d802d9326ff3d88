// Package storetest gives each test a database of its own, so that one suite
// runs on SQLite and, with VIGIL_TEST_DATABASE_URL set, on PostgreSQL.
package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/vigil/vigil/jobs/store"
)

// serverVariable names a PostgreSQL server on which tests may create databases.
const serverVariable = "VIGIL_TEST_DATABASE_URL"

// URL returns "", which is SQLite, unless VIGIL_TEST_DATABASE_URL is set. Then it
// creates an empty database on that server, which is dropped when the test ends.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv(serverVariable)
	if server == "" {
		return ""
	}
	address, err := url.Parse(server)
	if err != nil || address.Scheme == "" {
		t.Fatalf("%s is not an address: write it as postgres://user:password@host/database", serverVariable)
	}
	name := "vigil_test_" + strings.ToLower(rand.Text())
	if err := administer(server, `CREATE DATABASE `+name); err != nil {
		t.Fatalf("creating a database on the server in %s: %v", serverVariable, err)
	}
	t.Cleanup(func() {
		if err := administer(server, `DROP DATABASE `+name+` WITH (FORCE)`); err != nil {
			t.Errorf("dropping the database %s: %v", name, err)
		}
	})
	address.Path = "/" + name
	return address.String()
}

// Open opens a new database, which is closed when the test ends.
func Open(t testing.TB) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), t.TempDir(), URL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}

// administer has its own context, since a test's has ended by the time of its cleanup.
func administer(server, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
