package source

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source/change"
	"github.com/vigil/vigil/jobs/source/feed"
	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/source/page"
	"github.com/vigil/vigil/jobs/text/delta"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/web"
)

// This file is the one way in which a page becomes a look, for a source, for fetch and for a replay.

// readerVersion is to be raised when package page gives other text for the same answer.
// Each page's kept answer is then read again, so that the upgrade is no change.
const readerVersion = 1

// Answer is a page as it came.
type Answer struct {
	Body        []byte `json:"body,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	// URL is what its links are relative to, less secrets. SecretPath says that its path was one.
	URL        string `json:"url,omitempty"`
	SecretPath bool   `json:"secretPath,omitempty"`
	// Rendered says that Body is the page as a browser has shown it.
	Rendered bool `json:"rendered,omitempty"`
}

func (v *visit) answer(response web.Response) *Answer {
	return &Answer{Body: response.Body, ContentType: response.Header.Get("Content-Type"), URL: v.shownAddress(*response.URL), SecretPath: v.hasSecretPath()}
}

func (a *Answer) redacted(env *secret.Env) *Answer {
	redacted := *a
	redacted.Body, redacted.ContentType, redacted.URL = []byte(env.Redact(string(a.Body))), env.Redact(a.ContentType), env.Redact(a.URL)
	return &redacted
}

func (a *Answer) host() string {
	address, _ := url.Parse(a.URL)
	return cmp.Or(address, &url.URL{}).Host
}

func (a *Answer) base() link.Base {
	address, _ := url.Parse(a.URL) // Without one, links stay as they are written.
	return link.From(address).WithSecretPath(a.SecretPath)
}

func (a *Answer) forReader(charset string) page.Answer {
	if a.Rendered {
		charset = ""
	}
	return page.Answer{Body: a.Body, ContentType: a.ContentType, Charset: charset, Base: a.base()}
}

// digest is equal for answers that read alike.
func (a *Answer) digest() string {
	sum := sha256.Sum256(a.Body)
	return digest(fmt.Sprint(sum, a.ContentType, a.URL))
}

// Feeds returns the addresses of the feeds that the page announces.
func (a *Answer) Feeds() []string { return feed.Announced(string(a.Body), a.base()) }

// pageCache holds what a source has made of its last page, since most looks bring the same one again.
type pageCache struct {
	page.Cache
	ignored atomic.Pointer[ignored]
}

// ignored is what a Noise leaves out of a page's text.
type ignored struct {
	text  string
	noise change.Noise
	words message.Message
}

func (c *pageCache) ignoredIn(v change.Version, noise change.Noise) message.Message {
	last := c.ignored.Load()
	if last == nil || last.text != v.Text || !reflect.DeepEqual(last.noise, noise) {
		last = &ignored{v.Text, noise, noise.Ignored(v)}
		c.ignored.Store(last)
	}
	return last.words
}

// pageKeys returns the keys that say how a page is read. They are zero for another kind of source.
func (s *Source) pageKeys() (options page.Options, charset string) {
	c, _ := s.config.(httpConfig)
	return page.Options{Selector: c.Selector, Ignore: c.Ignore}, c.Charset
}

func (s *Source) selects() bool {
	options, _ := s.pageKeys()
	return options.Selector != ""
}

func (s *Source) readPage(ctx context.Context, answer *Answer) (page.Content, error) {
	options, charset := s.pageKeys()
	return s.pages.Read(ctx, answer.forReader(charset), options)
}

// lookOf keeps the answer of a page, also of one that could not be read. Any other answer is its own text.
func lookOf(status int, answer *Answer, content page.Content) Look {
	look := Look{Status: status, Text: content.Text, IsPage: content.HTML, Product: content.Product}
	look.Memo.HadText = !content.Blank && !content.SignIn
	if content.HTML || content.Text == "" && len(answer.Body) > 0 {
		look.Answer = answer
	}
	return look
}

// judgePage returns the failure of a page that does not show its content, or else the error of reading it.
// A selector that matches nothing is only a symptom of such a page.
func (s *Source) judgePage(answer *Answer, content page.Content, err error, before Memo) error {
	host := answer.host()
	c, _ := s.config.(httpConfig)
	switch {
	case answer.awaitsBrowser(content) && c.forbidsBrowser():
		return fault.New(message.New("reading.scripts", "host", host), message.New("reading.allowBrowserHint"))
	case answer.awaitsBrowser(content):
		return fault.New(message.New("reading.scripts", "host", host), message.New("reading.scriptsHint"))
	case content.Blank && before.HadText:
		return fault.Error{Retryable: true}.Saying(message.New("reading.blank", "host", host), message.New("reading.blankCure"))
	case content.WaitsForScripts:
		return fault.Error{Retryable: true}.Saying(message.New("reading.noText", "host", host), message.New("reading.noTextHint"))
	case content.SignIn && before.HadText:
		return fault.New(message.New("reading.signIn", "host", host), message.New("reading.signInHint"))
	}
	return err
}

// Reread returns an earlier look as the source reads its page now. A look without a page stays as it is.
func (s *Source) Reread(ctx context.Context, earlier Look, state State, env *secret.Env) Look {
	if earlier.Answer == nil || !s.has(statusField) {
		return earlier
	}
	look, err := s.reread(ctx, earlier, s.current(state).Memo)
	look.Answer = nil // It has no secrets left.
	look = look.Failing(err).Redacted(env)
	look.Answer = earlier.Answer
	return look
}

func (s *Source) reread(ctx context.Context, earlier Look, before Memo) (Look, error) {
	content, err := s.readPage(ctx, earlier.Answer)
	look := earlier
	look.Text, look.IsPage, look.Product = content.Text, content.HTML, content.Product
	look.Memo.HadText = !content.Blank && !content.SignIn
	if !s.needs.body {
		return look, nil
	}
	if content.Refresh != "" && !earlier.Answer.Rendered {
		return look, fault.New(message.New("reading.refresh", "host", earlier.Answer.host(), "address", content.Refresh), message.New("reading.refreshHint"))
	}
	return look, s.judgePage(earlier.Answer, content, err, before)
}

// Page returns a source that reads one address with no keys and no cookies, as the tool fetch does.
func Page(address string) *Source {
	address = strings.ReplaceAll(address, "${", "$%7B") // A model has written it, and may name no secret.
	s := newSource("page", manifest.Source{Kind: "http", Config: httpConfig{URL: address, browserKeys: browserKeys{cookieless: true}}})
	none := func(string) bool { return false }
	s.UsedBy(Usage{Anywhere: none, When: none, Template: none, Model: true})
	return s
}

// Pack returns the answer as it is kept: a line of JSON, and then the body, compressed together.
func (a *Answer) Pack() []byte {
	head := *a
	head.Body = nil
	line, _ := plain.JSON(head) // It is made of texts.
	return delta.Encode(slices.Concat(line, []byte("\n"), a.Body), nil)
}

// UnpackAnswer reads what Pack made. It is nil for anything else.
func UnpackAnswer(packed []byte) *Answer {
	data, err := delta.Decode(packed, nil)
	line, body, _ := bytes.Cut(data, []byte("\n"))
	answer := Answer{Body: body}
	if err != nil || json.Unmarshal(line, &answer) != nil {
		return nil
	}
	return &answer
}
