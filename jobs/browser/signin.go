package browser

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/input"
	"golang.org/x/net/html"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
)

// needsSignIn reports whether there are steps, and the page asks for them.
func (l *look) needsSignIn(s state) bool {
	switch {
	case len(l.SignIn) == 0:
		return false
	case s.Found:
		// A page that has its content may still have a password field for another purpose.
		return s.FirstStep && s.AsksPassword
	case s.AsksPassword:
		return true
	case l.WaitFor != "":
		return s.FirstStep
	}
	// Some forms ask for the name alone at first.
	return s.FirstStep && l.SignIn[0].Fill != "" && (s.AsksWho || !l.isAsked(s.URL))
}

// isAsked reports whether an address is of the page that was asked for, whatever its query.
func (l *look) isAsked(address string) bool {
	u := parseAddress(address)
	return strings.EqualFold(u.Hostname(), l.address.Hostname()) && strings.Trim(u.Path, "/") == strings.Trim(l.address.Path, "/")
}

// signIn carries out the steps on the form that the page shows, and returns how the page that was asked for stands after them.
func (l *look) signIn(ctx context.Context, form state) (state, error) {
	for i, step := range l.SignIn {
		if err := l.carryOut(ctx, i+1, step); err != nil {
			return form, err
		}
	}
	if l.SignIn[len(l.SignIn)-1].Fill != "" {
		for _, key := range []input.DispatchKeyEventParams{{Type: input.DispatchKeyEventTypeKeyDown, Text: "\r"}, {Type: input.DispatchKeyEventTypeKeyUp}} {
			key.Key, key.Code, key.WindowsVirtualKeyCode = "Enter", "Enter", '\r'
			if _, err := call(ctx, l.tab.page, input.DispatchKeyEvent, key); err != nil {
				return form, err
			}
		}
	}

	// Half of the time that is left is kept for the page itself.
	s, err := l.await(ctx, time.Now().Add(time.Until(l.cutoff)/2), func(s state) (bool, error) {
		// A form that is still there may be about to be sent, and leaving would cancel that.
		unsent := s.document.loader == form.document.loader && l.needsSignIn(s)
		return s.settled && !unsent || s.age >= l.timing.restless && !s.busy, nil
	})
	if err != nil {
		return s, err
	}
	// A page that signed in where it stood may hold its session in memory alone, and would lose it by loading again.
	if s.document.loader == form.document.loader && l.isAsked(s.URL) && s.Found && !l.needsSignIn(s) {
		return l.await(ctx, l.cutoff, func(s state) (bool, error) { return l.isReady(ctx, s) })
	}
	// If the server could not judge the values, it is not they that failed.
	if answer := s.document; answer.loader != form.document.loader && fault.RetryableStatus(answer.status) {
		return s, answer.statusErr()
	}
	return l.load(ctx)
}

// carryOut waits for a step's element, and fills or clicks it. number counts from 1.
func (l *look) carryOut(ctx context.Context, number int, step Step) error {
	var done bool
	s, err := l.await(ctx, l.cutoff, func(s state) (bool, error) {
		e, found, err := s.main.find(ctx, step.selector())
		if err != nil || !found {
			return s.settled && s.age >= l.timing.restless, err
		}
		if step.Fill != "" {
			err = l.fill(ctx, e, number, step)
			done = err == nil
			return done, err
		}
		// A click is never made twice, even if its document goes before it is answered.
		l.page.SignInTried, done = true, true
		if _, err := run[bool](ctx, e, "click"); !isRefusal(err) {
			return true, err
		}
		return true, nil
	})
	if err != nil || done {
		return err
	}
	// A step that is missing after a click may be the site's way of refusing what was sent.
	l.page.SignInFailed = len(l.passwords) > 0 && slices.ContainsFunc(l.SignIn[:number-1], func(s Step) bool { return s.Click != "" })
	host := cmp.Or(parseAddress(s.URL).Host, l.address.Host)
	return fault.New(message.New("browser.noElement", "step", number, "selector", step.selector(), "host", host), message.New("browser.stepHint"))
}

// fill types a value if the element is on the site that was asked for. An element cannot pass to another site, so that holds while it is typed.
func (l *look) fill(ctx context.Context, e element, number int, step Step) error {
	type description struct {
		Origin   string `json:"origin"`
		Password bool   `json:"password"`
	}
	field, err := run[description](ctx, e, "describe")
	if err != nil {
		return err
	}
	if !sameSite(l.address, field.Origin) {
		return fault.New(message.New("browser.otherSite", "origin", field.Origin, "host", l.address.Host), message.New("browser.otherSiteHint"))
	}
	l.page.SignInTried = true
	if field.Password && step.With != "" {
		l.passwords = append(l.passwords, step.With)
	}
	if typed, err := run[bool](ctx, e, "fill", step.With); err != nil || typed {
		return err
	}
	return fault.New(message.New("browser.notField", "step", number, "selector", step.Fill), message.New("browser.stepHint"))
}

// withoutPasswords redacts passwords in a document's text and in its attributes' values. Its markup stays whole, whatever they are.
func withoutPasswords(document string, passwords []string) string {
	if len(passwords) == 0 {
		return document
	}
	var pairs []string
	for _, password := range passwords {
		pairs = append(pairs, password, secret.Redacted)
	}
	redact := strings.NewReplacer(pairs...).Replace

	var out strings.Builder
	inScript := false
	for tokens := html.NewTokenizer(strings.NewReader(document)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		for i, attribute := range token.Attr {
			if attribute.Key != "type" {
				token.Attr[i].Val = redact(attribute.Val)
			}
		}
		if token.Type == html.TextToken {
			token.Data = redact(token.Data)
		}
		if token.Type == html.TextToken && inScript {
			out.WriteString(token.Data) // A script's text has no escapes.
		} else {
			out.WriteString(token.String())
		}
		inScript = token.Type == html.StartTagToken && token.Data == "script"
	}
	return out.String()
}
