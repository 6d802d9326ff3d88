package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/mcp"
)

func newPool(t *testing.T) *mcp.Pool {
	pool := mcp.NewPool()
	t.Cleanup(pool.Close)
	return pool
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func call(t *testing.T, pool *mcp.Pool, s mcp.Server, tool string) string {
	t.Helper()
	result, err := pool.Call(t.Context(), s, tool, nil)
	equal(t, err, nil)
	return result.Text
}

func fails(t *testing.T, pool *mcp.Pool, s mcp.Server, tool, want string) *fault.Error {
	t.Helper()
	_, err := pool.Call(t.Context(), s, tool, nil)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
	if text := fmt.Sprint(err, errors.Unwrap(err)); s.URL != "" && (strings.Contains(text, token) || strings.Contains(text, "127.0.0.1")) {
		t.Errorf("a secret is in %q", text)
	}
	return fault.Of(err)
}

func TestBothTransports(t *testing.T) {
	for name, s := range map[string]mcp.Server{"stdio": local(t), "http": newRemote(t).Server} {
		t.Run(name, func(t *testing.T) {
			pool := newPool(t)
			tools, err := pool.Tools(t.Context(), s)
			if err != nil || len(tools) != 6 {
				t.Fatalf("got %v, %v; want 6 tools", tools, err)
			}
			schema := json.RawMessage(`{"type":"object"}`)
			equal(t, tools[:2], []mcp.Tool{
				{Name: "crash", Description: "Does crash", Schema: schema},
				{Name: "echo", Description: "Does echo", Schema: schema, ReadOnly: true},
			})

			arguments := json.RawMessage(`{"id":9007199254740993}`)
			result, err := pool.Call(t.Context(), s, "echo", arguments)
			equal(t, err, nil)
			equal(t, result, mcp.Output{Text: string(arguments), Structured: arguments})
			_, err = pool.Call(t.Context(), s, "echo", json.RawMessage(`[1]`))
			equal(t, fmt.Sprint(err), "the arguments for fake/echo are malformed: give a JSON object")

			equal(t, fails(t, pool, s, "fail", "tool fake/fail failed (no access for ").Retryable, false)
			equal(t, fails(t, pool, s, "absent", `unknown tool "absent"`).Ambiguous, false)
			equal(t, fails(t, pool, s, "flood", "more than 10 MiB").Retryable, false)
			equal(t, call(t, pool, s, "echo"), "{}")
		})
	}
}

func TestLifeOfAProgram(t *testing.T) {
	s, pool := local(t), newPool(t)
	pids := make([]string, 8)
	var callers sync.WaitGroup
	for i := range pids {
		callers.Go(func() { pids[i] = call(t, pool, s, "pid") })
	}
	callers.Wait()
	pids = slices.Compact(pids)
	equal(t, len(pids), 1)

	equal(t, fails(t, pool, s, "crash", "ended with exit status 7: out of cheese").Ambiguous, true)
	pids = append(pids, call(t, pool, s, "pid"))
	s.Env = append(s.Env, "NEW=setting")
	pids = append(pids, call(t, pool, s, "pid"))
	equal(t, len(slices.Compact(pids)), 3)

	pool.Close()
	for _, text := range pids {
		pid, _ := strconv.Atoi(text)
		equal[error](t, syscall.Kill(pid, 0), syscall.ESRCH)
	}
	equal(t, fails(t, pool, s, "pid", "stopping").Ambiguous, false)
}

func TestFailedStart(t *testing.T) {
	for want, s := range map[string]mcp.Server{
		"exit status 2: set TOKEN first":  {Argv: []string{"sh", "-c", "echo set TOKEN first >&2; exit 2"}},
		"is not on the PATH: install it":  {Argv: []string{"no-such-server"}},
		"is not an http or https address": {URL: "%" + token},
		"answered 401 (Unauthorized)":     {URL: newRemote(t).URL},
	} {
		e := fails(t, newPool(t), s, "echo", want)
		equal(t, []bool{e.Retryable, e.Ambiguous}, []bool{false, false})
	}
}

func TestHungServerHoldsUpNobody(t *testing.T) {
	healthy, pool := local(t), newPool(t)
	hung := mcp.Server{Name: "hung", Argv: []string{"sleep", "1000"}}
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	_, err := pool.Tools(expired, hung)
	equal(t, errors.Is(err, context.DeadlineExceeded), true)
	equal(t, call(t, pool, healthy, "echo"), "{}")
}

func TestCancelledCallIsUnclear(t *testing.T) {
	r, pool := newRemote(t), newPool(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-r.gate
		cancel()
	}()
	_, err := pool.Call(ctx, r.Server, "gate", nil)
	<-r.gate
	equal(t, []bool{errors.Is(err, context.Canceled), fault.Of(err).Ambiguous}, []bool{true, true})
}

func TestNewSettingsLetACallFinish(t *testing.T) {
	before, after, pool := newRemote(t), newRemote(t), newPool(t)
	answer := make(chan string)
	go func() { answer <- call(t, pool, before.Server, "gate") }()
	<-before.gate
	equal(t, call(t, pool, after.Server, "echo"), "{}")
	<-before.gate
	equal(t, <-answer, "passed")
}

func TestOnlyAnUnreadCallIsRepeated(t *testing.T) {
	r, pool := newRemote(t), newPool(t)
	call(t, pool, r.Server, "echo")
	r.restart()
	equal(t, call(t, pool, r.Server, "echo"), "{}")

	r.status.Store(502)
	r.requests.Store(0)
	e := fails(t, pool, r.Server, "echo", "answered 502")
	equal(t, []bool{e.Retryable, e.Ambiguous}, []bool{true, true})
	equal(t, r.requests.Load(), 1)

	r.http.Close()
	e = fails(t, pool, r.Server, "echo", "connection refused")
	equal(t, []bool{e.Retryable, e.Ambiguous}, []bool{true, false})
}
