package source

import (
	"cmp"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/text/charset"
	"github.com/vigil/vigil/jobs/text/words"
)

const (
	defaultTimeout   = manifest.Duration(30 * time.Second)
	defaultLimit     = 20
	defaultMaxTokens = 2000
)

// Compile checks a source's keys against its kind, and compiles its expressions. With problems, the source may be nil.
func Compile(name string, spec manifest.Source, doc *manifest.Doc) (*Source, []manifest.Problem) {
	var problems []manifest.Problem
	table := "sources." + name
	complain := func(key, format string, args ...any) {
		problems = append(problems, doc.Problemf(table+"."+key, format, args...))
	}
	k, known := kinds()[spec.Kind]
	near := words.Closest(string(spec.Kind), Kinds())
	switch {
	case scope.Reserved(name):
		complain("kind", "%q is a built-in variable: give the source another name", name)
	case spec.Kind == "":
		complain("kind", "source %q has no kind: set kind to one of %s", name, strings.Join(Kinds(), ", "))
	case !known && near != "":
		complain("kind", "unknown kind of source %q: did you mean %q?", spec.Kind, near)
	case !known:
		complain("kind", "unknown kind of source %q: use one of %s", spec.Kind, strings.Join(Kinds(), ", "))
	}
	if problems != nil {
		return nil, problems
	}

	s := &Source{Name: name, Spec: withDefaults(spec, k.defaults), kind: k, item: k.item, signature: signature(spec)}
	if spec.Items != "" {
		s.item = reflect.TypeFor[any]()
	}
	s.checkKeys(doc.Keys(table), complain)
	if k.check != nil && problems == nil {
		k.check(spec, complain)
	}
	if spec.Charset != "" && !charset.Known(spec.Charset) {
		complain("charset", "unknown charset %q: use a name such as utf-8, big5, gbk, shift_jis or windows-1252", spec.Charset)
	}
	s.declare()
	s.compileExpressions(complain)
	return s, problems
}

func withDefaults(spec, own manifest.Source) manifest.Source {
	if spec.Items != "" {
		own.Show = manifest.ShowNew
	}
	spec.Timeout = cmp.Or(spec.Timeout, own.Timeout, defaultTimeout)
	spec.Since = cmp.Or(spec.Since, own.Since)
	spec.OnError = cmp.Or(spec.OnError, manifest.Fail)
	spec.Show = cmp.Or(spec.Show, own.Show, manifest.ShowNew)
	spec.Limit = cmp.Or(spec.Limit, own.Limit, defaultLimit)
	spec.MaxTokens = cmp.Or(spec.MaxTokens, own.MaxTokens, defaultMaxTokens)
	return spec
}

// signature changes when a source starts to look at something else.
// Signatures are stored, and a new element in this list would change them all, so that every
// source started afresh. Append a new key to spec.URL instead: unset, it changes nothing.
func signature(spec manifest.Source) string {
	return digest(fmt.Sprintf("%q %v", []string{
		string(spec.Kind), spec.URL + spec.Query + spec.Channel, spec.Body, spec.Selector, spec.Run.String(), spec.Cwd, spec.Path,
		spec.Host, spec.User, spec.Mailbox, spec.Server, spec.Tool, spec.Items, spec.ID,
	}, spec.Arguments))
}

func (s *Source) checkKeys(given []string, complain complaint) {
	allowed := slices.Concat(s.kind.required, s.kind.optional, []string{"kind", "compare", "onError", "timeout", "show", "maxTokens"})
	itemKeys := []string{"limit", "maxAge", "filter", "firstRun", "id"}
	hasJSON := slices.Contains(s.kind.fields, jsonField)
	if hasJSON {
		allowed = append(allowed, "items")
	}
	for _, key := range given {
		switch {
		case slices.Contains(allowed, key):
		case slices.Contains(itemKeys, key) && s.item != nil:
		case slices.Contains(itemKeys, key) && hasJSON:
			complain(key, "%s needs items: say where the list is, as in items = \"%s.json\"", key, s.Name)
		default:
			complain(key, "a source of kind %q has no key %q: its own keys are %s", s.Spec.Kind, key, strings.Join(slices.Concat(s.kind.required, s.kind.optional), ", "))
		}
	}
	for _, key := range s.kind.required {
		if !slices.Contains(given, key) {
			complain(key, "a source of kind %q needs %s: add it under [sources.%s]", s.Spec.Kind, key, s.Name)
		}
	}
}

func (s *Source) compileExpressions(complain complaint) {
	compile := func(key, text string, env reflect.Type, how func(string, reflect.Type) (*cond.Expr, error)) *cond.Expr {
		if text == "" {
			return nil
		}
		compiled, err := how(text, env)
		if err != nil {
			complain(key, "%s: %v", key, err)
		}
		return compiled
	}
	s.compare = compile("compare", s.Spec.Compare, s.own, cond.Compile)
	if slices.Contains(s.kind.fields, jsonField) {
		s.items = compile("items", s.Spec.Items, s.own, cond.Compile)
	}
	if s.item != nil {
		s.id = compile("id", s.Spec.ID, s.perItem, cond.Compile)
		s.filter = compile("filter", s.Spec.Filter, s.perItem, cond.CompileBool)
	}
}

// checkURL accepts an address with one of the schemes, or one that begins with a variable.
func checkURL(address string, complain complaint, schemes ...string) {
	if strings.HasPrefix(address, "${") {
		return
	}
	parsed, err := url.Parse(address)
	scheme, _, _ := strings.Cut(address, "://")
	if !slices.Contains(schemes, strings.ToLower(scheme)) {
		complain("url", "url must be a web address: begin it with https://")
	} else if len(secret.References(address)) == 0 && (err != nil || parsed.Host == "") {
		complain("url", "url is not a valid address: write it as https://example.com/path")
	}
}
