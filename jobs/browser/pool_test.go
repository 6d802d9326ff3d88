package browser

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"golang.org/x/sync/semaphore"

	"github.com/vigil/vigil/jobs/assert"
)

func current(t *testing.T, p *Pool) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.browsers[program(t)].process
}

// signalBrowser sends a signal to the main process of a pool's browser.
func signalBrowser(t *testing.T, p *Pool, signal syscall.Signal) {
	got, err := call(t.Context(), current(t, p).root, systeminfo.GetProcessInfo, cdp.Empty{})
	assert.NoError(t, err)
	main := slices.IndexFunc(got.ProcessInfo, func(info *systeminfo.ProcessInfo) bool { return info.Type == "browser" })
	assert.NoError(t, syscall.Kill(int(got.ProcessInfo[main].ID), signal))
}

func profiles(t *testing.T, dir string) []string {
	found, err := filepath.Glob(filepath.Join(dir, profilePrefix+"*"))
	assert.NoError(t, err)
	return found
}

func TestALostBrowser(t *testing.T) {
	t.Parallel()
	program(t)
	p := ownPool(t)
	p.timing.hung = 100 * time.Millisecond
	// killDuring kills the browser while some looks wait for their pages, and returns how each ended.
	killDuring := func(looks int) []error {
		var killed atomic.Bool
		arrived := make(chan struct{}, looks)
		server := serve(t, routes{"/{n}": func(w http.ResponseWriter, r *http.Request) {
			if !killed.Load() {
				arrived <- struct{}{}
				<-r.Context().Done()
			}
			show("Fine")(w, r)
		}})
		errs := make([]error, looks)
		var all sync.WaitGroup
		for i := range looks {
			all.Go(func() { _, errs[i] = lookIn(t, p, ample, Request{URL: fmt.Sprint(server.URL, "/", i)}) })
			<-arrived
		}
		killed.Store(true)
		signalBrowser(t, p, syscall.SIGKILL)
		all.Wait()
		return errs
	}
	assert.Equal(t, "retryable", failure(t, killDuring(1)[0], "the browser stopped").Retryable, true)
	assert.Equal(t, "looks that shared it", killDuring(2), []error{nil, nil})

	frozen := current(t, p)
	signalBrowser(t, p, syscall.SIGSTOP)
	_, err := lookIn(t, p, 100*time.Millisecond, Request{URL: serve(t, nil).URL})
	assertFails(t, err, "in time")
	<-frozen.gone

	p.Close()
	assert.Equal(t, "profiles", profiles(t, p.dir), nil)
}

func TestTheBrowserStartsWhenNeededAndEndsWhenIdle(t *testing.T) {
	t.Parallel()
	p := ownPool(t)
	p.timing.idle = time.Millisecond
	assert.Equal(t, "profiles before", profiles(t, p.dir), nil)
	var during record
	server := serve(t, routes{"/": func(w http.ResponseWriter, r *http.Request) {
		sweep(p.dir)
		during.add(fmt.Sprint(len(profiles(t, p.dir))))
		show("Fine")(w, r)
	}})
	_, err := lookIn(t, p, ample, Request{URL: server.URL})
	assert.NoError(t, err)
	assert.Equal(t, "profiles that a sweep left during the look", during.all(), []string{"1"})
	p.running.Wait()
	assert.Equal(t, "profiles after", profiles(t, p.dir), nil)
}

func TestALookWaitsForATab(t *testing.T) {
	t.Parallel()
	p := ownPool(t)
	p.tabs = semaphore.NewWeighted(1)
	var once sync.Once
	arrived := make(chan struct{})
	server := serve(t, routes{"/": show("Fine"), "/clock": func(w http.ResponseWriter, r *http.Request) {
		once.Do(func() { close(arrived) })
		show(`<p id=p></p><script>setInterval(() => p.textContent = Date.now(), 50)</script>`)(w, r)
	}})
	program(t)
	restless := make(chan error)
	go func() {
		_, err := lookIn(t, p, time.Hour, Request{URL: server.URL + "/clock"})
		restless <- err
	}()
	<-arrived
	_, err := lookIn(t, p, time.Millisecond, Request{URL: server.URL})
	assertFails(t, err, "no room")

	// The page that never settles gives way, long before its own timeout.
	_, err = lookIn(t, p, ample, Request{URL: server.URL})
	assert.NoError(t, err)
	assert.NoError(t, <-restless)
}

func TestAProgramThatIsNoBrowser(t *testing.T) {
	t.Setenv("VIGIL_TEST_TOKEN", "s3cret")
	dir := t.TempDir()
	fake := filepath.Join(dir, "fake")
	assert.NoError(t, os.WriteFile(fake, []byte("#!/bin/sh\nenv >\"$0.env\"\n"), 0o700))
	given := []Cookie{{Name: "sid"}}
	page, err := ownPool(t).Look(t.Context(), Request{Program: fake, URL: serve(t, nil).URL, Cookies: given})
	assertFails(t, err, "did not start", "VIGIL_BROWSER")
	assert.Equal(t, "cookies", page.Cookies, given)
	env, err := os.ReadFile(fake + ".env")
	assert.NoError(t, err)
	assert.Contains(t, string(env), "PATH=")
	assert.Lacks(t, string(env), "s3cret")
}

func TestTheSandboxIsOffOnlyForRoot(t *testing.T) {
	for _, asRoot := range []bool{false, true} {
		assert.Equal(t, "--no-sandbox", slices.Contains(flags("p", asRoot), "--no-sandbox"), asRoot)
	}
}

// parentEnv makes the test binary a program that looks at the address on its standard input, with profiles in this folder.
const parentEnv = "VIGIL_TEST_BROWSER_PARENT"

func actAsParent(dir string) {
	address, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	address = strings.TrimSpace(address)
	path, _ := Find(os.Getenv)
	ctx, cancel := context.WithTimeout(context.Background(), ample)
	defer cancel()
	_, err := loopbackPool(dir).Look(ctx, Request{Program: path, URL: address, AllowHosts: []string{serverOf(address)}})
	fmt.Println("the look ended:", err)
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	t.Parallel()
	program(t)
	if _, err := exec.LookPath("ps"); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	hanging := make(chan struct{})
	server := serve(t, routes{
		"/":        show(`<script>const x = new XMLHttpRequest(); x.open("GET", "/hanging", false); x.send(); for (;;) {}</script>`),
		"/hanging": func(http.ResponseWriter, *http.Request) { close(hanging) },
	})
	parent := exec.Command(os.Args[0])
	parent.Env, parent.Stdin = append(os.Environ(), parentEnv+"="+dir), strings.NewReader(server.URL)
	output, err := parent.StdoutPipe()
	assert.NoError(t, err)
	assert.NoError(t, parent.Start())
	ended := make(chan []byte, 1)
	go func() {
		said, _ := io.ReadAll(output)
		ended <- said
	}()
	select {
	case <-hanging:
	case said := <-ended:
		t.Fatalf("%s", said)
	}
	running := func() bool {
		all, err := exec.Command("ps", "-axww", "-o", "command").Output()
		assert.NoError(t, err)
		return strings.Contains(string(all), dir)
	}
	assert.Equal(t, "running before", running(), true)
	assert.NoError(t, parent.Process.Kill())
	_ = parent.Wait()

	for deadline := time.Now().Add(ample); running(); <-time.After(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatal("the browser is still running")
		}
	}
	assert.Equal(t, "profiles left", len(profiles(t, dir)), 1)
	NewPool(dir).Close()
	assert.Equal(t, "profiles after the next start", profiles(t, dir), nil)
}

func benchmarkLooks(b *testing.B, atOnce int) {
	p := ownPool(b)
	p.timing = NewPool(b.TempDir()).timing
	request := Request{URL: serve(b, routes{
		"/":     show(`<p id=p>Loading…</p><script>fetch("/data").then(r => r.text()).then(s => p.textContent = s)</script>`),
		"/data": show("In stock"),
	}).URL}
	_, err := lookIn(b, p, ample, request)
	assert.NoError(b, err)
	for b.Loop() {
		var all sync.WaitGroup
		for range atOnce {
			all.Go(func() {
				if page, err := lookIn(b, p, ample, request); err != nil || !strings.Contains(page.HTML, "In stock") {
					b.Errorf("got %q, %v", page.HTML, err)
				}
			})
		}
		all.Wait()
	}
}

func BenchmarkWarmLook(b *testing.B) { benchmarkLooks(b, 1) }

func BenchmarkTwentyLooks(b *testing.B) { benchmarkLooks(b, 20) }
