package source

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/vigil/vigil/jobs/browser"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source/page"
	"github.com/vigil/vigil/jobs/web"
)

// This file is how an http source reads its page in a browser.

// browserKeys are the keys of an http source that concern the browser.
type browserKeys struct {
	Browser *bool        `toml:"browser" example:"unset: only if the page waits for its scripts" doc:"Whether to read the page in a browser. Default: only if it waits for its scripts."`
	WaitFor string       `toml:"waitFor" example:"a CSS selector" doc:"A CSS selector that the page must come to match, in the browser."`
	SignIn  []signInStep `toml:"signIn" example:"[{ fill = \"#pass\", with = \"${NAME}\" }, { click = \"button\" }]" doc:"The steps that sign in, in the browser, when the page asks for that."`

	// cookieless says that nothing is kept between looks.
	cookieless bool
}

type signInStep struct {
	Fill  string `toml:"fill" doc:"A CSS selector for the field to type into."`
	With  string `toml:"with" doc:"What to type. ${NAME} comes from the environment."`
	Click string `toml:"click" doc:"A CSS selector for what to click."`
}

// Session is what a source keeps between its looks in a browser. It is as private as a secret.
type Session struct {
	// Steps is a slow digest of the sign-in's steps with their secrets. The rest holds only while it stays the same.
	Steps   string           `json:"steps,omitempty"`
	Cookies []browser.Cookie `json:"cookies,omitempty"`
	// Refused says that the site has turned those steps down, so that they are not tried again.
	Refused bool `json:"refused,omitempty"`
}

// WithoutCookies returns the look as it may be shown, or kept among a run's inputs.
func (l Look) WithoutCookies() Look {
	l.Session = nil
	return l
}

// WithoutCookies returns the state as it may be shown, or kept among a run's inputs.
func (st State) WithoutCookies() State {
	st.Session = Session{}
	return st
}

func (k browserKeys) needsBrowser() bool {
	return k.Browser != nil && *k.Browser || k.WaitFor != "" || len(k.SignIn) > 0
}

func (k browserKeys) forbidsBrowser() bool { return k.Browser != nil && !*k.Browser }

// browserCanAsk reports whether the request is one that a browser makes when it is given an address.
func (c httpConfig) browserCanAsk() bool {
	return c.method() == http.MethodGet && c.Body == "" && c.Pages <= 1 && c.followsRedirects()
}

func (k browserKeys) signInSecrets() []string {
	return secret.References(asText(k.SignIn, func(step signInStep) string { return step.With })...)
}

// withSignIn adds to an Access what signing in needs, and has a proposal warn of it.
func (k browserKeys) withSignIn(a Access) Access {
	if len(k.SignIn) == 0 {
		return a
	}
	host := post.Inline(writtenHost.ReplaceAllString(a.Request.URL, "$1"))
	a.Reads = message.New("reading.signsIn", "host", host)
	if names := k.signInSecrets(); len(names) > 0 {
		a.Reads = message.New("reading.signsInWith", "host", host, "names", post.InlineList(names))
		a.Secrets = append(a.Secrets, names...)
	}
	a.Harmful, a.Personal, a.Request.Plain = true, true, false
	return a
}

// writtenHost picks the host out of an address that may have a ${NAME} anywhere.
var writtenHost = regexp.MustCompile(`(?s)^(?:\w+://)?(?:[^/?#]*@)?([^/?#]*).*`)

func (c httpConfig) checkBrowser(complain complaint) {
	switch {
	case c.needsBrowser() && c.forbidsBrowser():
		complain("browser", "waitFor and signIn need the browser: remove them, or browser = false")
	case c.needsBrowser() && !c.browserCanAsk():
		complain("browser", "a browser only opens an address: remove method, body, pages and followRedirects, or browser, waitFor and signIn")
	}
	for i, step := range c.SignIn {
		if (step.Fill == "") == (step.Click == "") || (step.Fill == "") != (step.With == "") {
			complain("signIn", `signIn: step %d must be either { fill = "#field", with = "text" } or { click = "#button" }`, i+1)
		}
	}
}

// mayFillItself matches what lets a page with nothing to see gain something in a browser.
var mayFillItself = regexp.MustCompile(`(?i)<(script|i?frame)|\sonload\s*=`)

// awaitsBrowser reports whether a browser may show more of an answer, given what it shows without one.
func (a *Answer) awaitsBrowser(content page.Content) bool {
	return content.WaitsForScripts && !a.Rendered && (!content.Blank || mayFillItself.Match(a.Body))
}

// readInBrowser is readVia in the browser. The look has the Session, whether it fails or not.
func (c httpConfig) readInBrowser(ctx context.Context, r request, v *visit) (Look, error) {
	asked, err := c.browserRequest(ctx, r, v)
	if err != nil {
		return Look{}, err
	}
	session := r.state.Session
	if steps := digestOfSteps(asked.SignIn, r.source.Signature()); steps != session.Steps {
		session = Session{Steps: steps} // The cookies may be another account's.
	}
	if session.Refused {
		return Look{}, c.refusal(asked.URL)
	}
	asked.Cookies = session.Cookies

	began := time.Now()
	seen, err := r.Browser.Look(ctx, asked)
	v.elapsed += time.Since(began)
	if !c.cookieless {
		session.Cookies, session.Refused = seen.Cookies, seen.SignInFailed
	}
	if session.Refused {
		return Look{Session: &session}, c.refusal(asked.URL)
	}
	look := Look{}
	if seen.URL != nil {
		look, err = c.readRendered(ctx, r, v, seen, err)
	}
	look.Session = &session
	cookies := sessionSecrets(asked.Cookies, seen.Cookies)
	v.url = cookies.Redact(v.url)
	return look.Redacted(cookies), err
}

func (c httpConfig) browserRequest(ctx context.Context, r request, v *visit) (browser.Request, error) {
	plain, err := v.request()
	if err != nil {
		return browser.Request{}, err
	}
	address, err := url.Parse(plain.URL)
	if err != nil {
		return browser.Request{}, plain.Check()
	}
	asked := browser.Request{URL: plain.URL, Headers: plain.Headers, Roots: plain.Roots, WaitFor: c.WaitFor, AllowHosts: r.Web.AllowHostsFor(address)}
	for _, step := range c.SignIn {
		with, err := r.Env.Expand(step.With)
		if err != nil {
			return asked, err
		}
		asked.SignIn = append(asked.SignIn, browser.Step{Fill: step.Fill, With: with, Click: step.Click})
	}
	if r.source.needs.body && c.WaitFor == "" {
		asked.Unfinished = func(html string) bool {
			options, _ := r.source.pageKeys()
			content, err := page.Answer{Body: []byte(html), ContentType: renderedType}.Read(ctx, options)
			return content.WaitsForScripts || err != nil && !content.SignIn
		}
	}
	asked.Program, err = browser.Find(r.Env.Get)
	if err == nil && r.Browser == nil {
		err = fault.New(message.New("browser.none"), message.New("browser.installHint"))
	}
	if err != nil && !c.needsBrowser() { // No key has asked for one, so the owner is to hear what has.
		missing := fault.Of(err)
		err = missing.Saying(message.Clauses(message.New("reading.scripts", "host", address.Host), missing.Cause), missing.Hint)
	}
	return asked, err
}

// renderedType is the type of what the browser gives, whatever the server sent.
const renderedType = "text/html; charset=utf-8"

// readRendered makes a look of a page that the browser has shown, given the browser's own verdict.
func (c httpConfig) readRendered(ctx context.Context, r request, v *visit, seen browser.Page, verdict error) (Look, error) {
	response := web.Response{Status: seen.Status, Header: seen.Header, URL: seen.URL, Body: []byte(seen.HTML)}
	v.url = v.shownAddress(*seen.URL)
	answer := v.answer(response)
	answer.ContentType, answer.Rendered = renderedType, true
	if verdict == nil || seen.Status >= http.StatusBadRequest {
		verdict = c.ExpectStatus.judge(response, verdict)
	}

	// A page that never settles has used up nearly all of the time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.source.Spec.Timeout.Std())
	defer cancel()
	content, err := r.source.readPage(ctx, answer)
	look := lookOf(seen.Status, answer, content)
	look.Headers, look.Remarks = v.shownHeaders(seen.Header), []message.Message{message.New("reading.inBrowser")}
	if seen.SignInTried {
		look.Remarks = append(look.Remarks, message.New("reading.signedIn"))
	}
	if verdict != nil || !r.source.needs.body {
		return look, verdict
	}
	return look, r.source.judgePage(answer, content, err, r.state.Memo)
}

// refusal is the failure of a sign-in that the site has turned down. It is the same at every look, so the owner is told once.
func (k browserKeys) refusal(address string) error {
	cause := message.New("browser.signInFailed", "host", writtenHost.ReplaceAllString(address, "$1"))
	hints := []message.Message{message.New("browser.signInFailedHint"), message.New("reading.signInStopped")}
	var refused fault.Error
	if names := k.signInSecrets(); len(names) > 0 {
		refused.Err = secret.Refused{Name: names[len(names)-1]}
	}
	return refused.Saying(cause, hints...)
}

// digestOfSteps is slow, so that a stored state is of little use for guessing a password.
func digestOfSteps(steps []browser.Step, salt string) string {
	const rounds = 20_000
	if len(steps) == 0 {
		return ""
	}
	sum, _ := pbkdf2.Key(sha256.New, fmt.Sprintf("%q", steps), []byte(salt), rounds, sha256.Size) // These sizes are allowed.
	return shorten(sum)
}

// sessionName matches the name of a cookie that signs its holder in.
var sessionName = regexp.MustCompile(`(?i)sess|sid$|token|auth|jwt`)

// sessionSecrets has as its secrets the cookies that may sign someone in, should a page echo one.
// Other cookies hold such things as a currency or an order's number, which are the page's content.
func sessionSecrets(jars ...[]browser.Cookie) *secret.Env {
	const minLength = 12
	values := map[string]string{}
	for _, jar := range jars {
		for _, cookie := range jar {
			if len(cookie.Value) >= minLength && (cookie.HTTPOnly || sessionName.MatchString(cookie.Name)) {
				values[strconv.Itoa(len(values))] = cookie.Value
			}
		}
	}
	return secret.New(nil, values, nil, nil)
}

// SignInForm describes the page's fields and buttons for a model, if it is a sign-in form. Otherwise it is "".
func (a *Assessed) SignInForm(ctx context.Context) string {
	if a.Look.Answer == nil || a.Look.Memo.HadText {
		return ""
	}
	_, charset := a.pageKeys()
	return a.Look.Answer.forReader(charset).SignInControls(ctx)
}
