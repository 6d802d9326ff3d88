package browser

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// startTimeout is how long a browser may take to give its first answer, however short its looks' timeouts are.
const startTimeout = 30 * time.Second

// process is a running browser. It hands each event to the tab that it is about.
type process struct {
	program string
	root    session
	// answered says that the browser got as far as answering a command.
	answered atomic.Bool
	// gone is closed once the browser's processes and its profile are gone.
	gone chan struct{}

	mu       sync.Mutex
	contexts map[cdp.BrowserContextID]*tab
	sessions map[target.SessionID]*tab
}

func flags(profile string, asRoot bool) []string {
	flags := []string{
		// The browser exits when the pipe closes, so it cannot outlive this process, and it listens on no port.
		"--headless", "--remote-debugging-pipe", "--no-startup-window", "--user-data-dir=" + profile,

		// What the browser asks for outside a look goes to a proxy whose name, like any other, it cannot look up.
		"--proxy-server=socks5://refused.invalid:1", "--proxy-bypass-list=<-loopback>",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		// UDP would not go through a proxy. Chrome and its headless shell name WebRTC's flag differently.
		"--disable-quic", "--webrtc-ip-handling-policy=disable_non_proxied_udp", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",

		"--no-first-run", "--no-default-browser-check", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-default-apps",
		"--disable-breakpad", "--disable-field-trial-config", "--disable-gpu", "--disable-software-rasterizer",
		"--mute-audio", "--deny-permission-prompts", "--password-store=basic", "--use-mock-keychain",
		"--disable-features=" + strings.Join([]string{
			// These would ask for another address than the one given.
			"HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable",
			// These would keep a page or a frame where it cannot be followed.
			"BackForwardCache", "OriginKeyedProcessesByDefault",
			// These start processes for each look that it has no use for.
			"SpareRendererForSitePerProcess", "InitialWebUI", "WebUIReloadButton", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI",
			// These call services.
			"AutofillServerCommunication", "MediaRouter", "OptimizationHints", "Translate",
		}, ","),

		// Every tab runs at full speed, as if it were in front.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		"--window-size=1280,1024", "--js-flags=--max-old-space-size=512",
	}
	if asRoot {
		flags = append(flags, "--no-sandbox") // Chromium does not start as root otherwise.
	}
	return flags
}

// environment holds no secret, and keeps the browser out of the owner's home.
func environment(profile string) []string {
	env := []string{"HOME=" + profile}
	for _, name := range []string{"PATH", "TMPDIR", "TZ", "LANG", "LC_ALL"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// start starts a browser with a new profile under dir. It does not wait for it to be ready.
func start(program, dir string) (*process, error) {
	profile, err := newProfile(dir)
	if err != nil {
		return nil, fault.Error{Shared: true, Err: err}.Saying(message.New("browser.noProfile", "dir", dir), message.New("browser.noProfileHint"))
	}
	cmd := exec.Command(program, flags(profile.dir, os.Geteuid() == 0)...)
	cmd.Dir, cmd.Env = profile.dir, environment(profile.dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	conn, err := startWithPipes(cmd)
	if err != nil {
		profile.remove()
		return nil, cannotStart(program, err)
	}
	p := &process{
		program: program, root: session{conn: conn}, gone: make(chan struct{}),
		contexts: map[cdp.BrowserContextID]*tab{}, sessions: map[target.SessionID]*tab{},
	}
	go conn.serve(p.route)
	go p.supervise(cmd, profile)
	// Each new window or worker waits until its tab has dealt with it.
	send(p.root, target.SetAutoAttach, target.SetAutoAttachParams{
		AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true),
		Filter: target.Filter{{Type: "page"}, {Type: "service_worker"}, {Type: "shared_worker"}},
	})
	return p, nil
}

// startWithPipes gives the browser its commands on descriptor 3, and takes its answers from 4.
func startWithPipes(cmd *exec.Cmd) (*conn, error) {
	theirIn, ourOut, inErr := os.Pipe()
	ourIn, theirOut, outErr := os.Pipe()
	defer func() { _, _ = theirIn.Close(), theirOut.Close() }()
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	conn := newConn(ourIn, ourOut)
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		conn.close()
		return nil, err
	}
	return conn, nil
}

func cannotStart(program string, err error) error {
	return fault.Error{Shared: true, Err: err}.Saying(message.New("browser.cannotStart", "path", program), message.New("browser.cannotStartHint"))
}

// supervise clears up once the browser exits or its pipe closes. It has nothing to save, so what is left of it is killed.
func (p *process) supervise(cmd *exec.Cmd, profile *profile) {
	defer close(p.gone)
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // A look learns of the end from the pipe.
		p.root.conn.close()
	}()
	<-p.root.conn.lost
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The group may be gone already.
	<-exited
	profile.remove()
}

// stop ends the browser. It does not wait.
func (p *process) stop() { p.root.conn.close() }

// checkHealth stops a browser that does not answer within timeout.
func (p *process) checkHealth(timeout time.Duration) {
	if !p.answered.Load() {
		timeout = startTimeout
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if _, err := call(ctx, p.root, target.GetBrowserContexts, cdp.Empty{}); err != nil {
		p.stop()
	}
}

func (p *process) route(event packet) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t := p.sessions[event.Session]; t != nil {
		t.handle(event)
	}
	on(event, target.AttachedToTarget, func(e target.EventAttachedToTarget) {
		t := p.sessions[event.Session]
		if t == nil {
			t = p.contexts[e.TargetInfo.BrowserContextID]
		}
		if t != nil && t.adopt(session{p.root.conn, e.SessionID}, e.TargetInfo) {
			p.sessions[e.SessionID] = t
		}
	})
	on(event, target.DetachedFromTarget, func(e target.EventDetachedFromTarget) {
		if t := p.sessions[e.SessionID]; t != nil {
			delete(p.sessions, e.SessionID)
			t.detached(e.SessionID)
		}
	})
}

// register sends the events of a browser context to t.
func (p *process) register(t *tab) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.contexts[t.context] = t
}

func (p *process) unregister(t *tab) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.contexts, t.context)
}
