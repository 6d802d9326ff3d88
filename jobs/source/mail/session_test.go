package mail

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/message"
)

// scripted serves one connection to a mailbox of two mails. At the given command
// it calls act, and hangs up unless that returns a status.
func scripted(t *testing.T, command string, act func(conn net.Conn, line string) string) Account {
	t.Helper()
	return scriptedWith(t, "IMAP4rev1", command, act)
}

func scriptedWith(t *testing.T, capabilities, command string, act func(conn net.Conn, line string) string) Account {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer func() { _ = conn.Close() }()
		_, _ = io.WriteString(conn, "* OK [CAPABILITY "+capabilities+"] ready\r\n")
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			tag, line, _ := strings.Cut(lines.Text(), " ")
			status := "OK [CAPABILITY " + capabilities + "] done"
			if strings.HasPrefix(line, command) {
				status = act(conn, line)
			} else if strings.HasPrefix(line, "EXAMINE") {
				_, _ = io.WriteString(conn, "* 2 EXISTS\r\n")
			}
			if status == "" {
				return
			}
			_, _ = fmt.Fprintf(conn, "%s %s\r\n", tag, status)
		}
	}()
	return accountAt(listener.Addr().String())
}

func TestServerFaults(t *testing.T) {
	says := func(status string) func(net.Conn, string) string {
		return func(net.Conn, string) string { return status }
	}
	endless := func(conn net.Conn, _ string) string {
		_, err := io.WriteString(conn, "* 1 FETCH (BODY[]<0> {4000000000}\r\n")
		for block := make([]byte, 1<<20); err == nil; {
			_, err = conn.Write(block)
		}
		return ""
	}
	for _, test := range []struct {
		account   Account
		want      string
		retryable bool
	}{
		{scripted(t, "LOGIN", says("NO [UNAVAILABLE] later")), "busy", true},
		{scripted(t, "LOGIN", says("BAD what is "+password)), "refused the login", false},
		{scriptedWith(t, "IMAP4rev1 AUTH=XOAUTH2 LOGINDISABLED", "LOGIN", says("")), "takes only OAuth", false},
		{scriptedWith(t, "IMAP4rev1 AUTH=XOAUTH2", "LOGIN", says("NO failed")), "offers only OAuth", false},
		{scriptedWith(t, "IMAP4rev1 AUTH=XOAUTH2 AUTH=PLAIN", "LOGIN", says("NO BasicAuthBlocked")), "takes only OAuth", false},
		{scriptedWith(t, "IMAP4rev1 AUTH=XOAUTH2 AUTH=PLAIN", "LOGIN", says("NO failed")), "check the user and the password", false},
		{scripted(t, "FETCH", says("")), "connection to", true},
		{scripted(t, "FETCH", endless), "over 10 MiB", false},
	} {
		_, err := Recent(t.Context(), test.account, Earlier{}, message.English)
		wantFault(t, err, test.want, test.retryable)
	}
}

func TestIDIsSentWhereItIsOffered(t *testing.T) {
	for _, status := range []string{"OK done", "BAD not now"} {
		var sent atomic.Bool
		account := scriptedWith(t, "IMAP4rev1 ID", "ID", func(conn net.Conn, _ string) string {
			sent.Store(true)
			_, _ = io.WriteString(conn, `* ID ("name" "Coremail Imap" "TransID" "x")`+"\r\n")
			return status
		})
		recent(t, account, nil)
		if !sent.Load() {
			t.Error("no ID was sent")
		}
	}
}

func TestAMailDeletedMeanwhileIsLeftOut(t *testing.T) {
	account := scripted(t, "FETCH", func(conn net.Conn, line string) string {
		if !strings.Contains(line, "BODY.PEEK[]<0.") {
			t.Errorf("%q is not a bounded peek", line)
		}
		_, _ = io.WriteString(conn, "* 2 FETCH (UID 9 FLAGS (\\Seen) BODY[]<0> {4}\r\n\r\nhi)\r\n")
		return "NO [EXPUNGEISSUED] some are gone"
	})
	if got := recent(t, account, nil); len(got) != 1 || got[0].Text != "hi" || !got[0].Seen {
		t.Errorf("got %+v", got)
	}
}

func TestAMailWhoseRestCannotBeFetchedSaysSo(t *testing.T) {
	account := scripted(t, "FETCH", func(conn net.Conn, _ string) string {
		_, _ = fmt.Fprintf(conn, "* 2 FETCH (UID 9 BODY[]<0> {%d}\r\n%-*s)\r\n", headBytes, headBytes, "\r\nThe start")
		return "OK done"
	})
	got := recent(t, account, nil)[0]
	assert.Contains(t, got.Text, "The start\n\n[The mail is cut: a part of it could not be read.")
	assert.Equal(t, "cut, and to be fetched again", []bool{got.Cut, got.Key == ""}, []bool{true, true})
}

func TestTheContextEndsAStalledSession(t *testing.T) {
	for _, command := range []string{"LOGIN", "EXAMINE", "FETCH"} {
		ctx, cancel := context.WithCancel(t.Context())
		account := scripted(t, command, func(conn net.Conn, _ string) string {
			cancel()
			_, _ = io.Copy(io.Discard, conn)
			return ""
		})
		if _, err := Recent(ctx, account, Earlier{}, message.English); !errors.Is(err, context.Canceled) {
			t.Errorf("at %s: got %v", command, err)
		}
		cancel()
	}
}
