package source

import (
	"cmp"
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

const defaultTimeout = manifest.Duration(30 * time.Second)

// Compile checks a source's keys against its kind, and compiles its expressions. With problems, the source may be nil.
func Compile(name string, spec manifest.Source, doc *manifest.Doc) (*Source, []manifest.Problem) {
	var problems []manifest.Problem
	table := "sources." + name
	complain := func(key, format string, args ...any) {
		problems = append(problems, doc.Problemf(table+"."+key, format, args...))
	}
	known := spec.Config != nil
	near := words.Closest(string(spec.Kind), Kinds().Names())
	switch {
	case scope.Reserved(name):
		complain("kind", "%q is a built-in variable: give the source another name", name)
	case spec.Kind == "":
		complain("kind", "source %q has no kind: set kind to one of %s", name, strings.Join(Kinds().Names(), ", "))
	case !known && near != "":
		complain("kind", "unknown kind of source %q: did you mean %q?", spec.Kind, near)
	case !known:
		complain("kind", "unknown kind of source %q: use one of %s", spec.Kind, strings.Join(Kinds().Names(), ", "))
	}
	if problems != nil {
		return nil, problems
	}

	s := newSource(name, spec)
	s.checkKeys(doc.Keys(table), complain)
	if own, hasRules := s.config.(checker); hasRules && problems == nil {
		own.check(complain)
	}
	s.compileExpressions(complain)
	return s, problems
}

// newSource takes a spec of a known kind.
func newSource(name string, spec manifest.Source) *Source {
	k := kinds()[slices.IndexFunc(kinds(), func(k kind) bool { return k.name == spec.Kind })]
	own := spec.Config.(config) // Kinds has only such types.
	s := &Source{Name: name, Spec: withDefaults(spec, k.defaults), Access: own.access(), kind: k, config: own, item: k.item, pages: &pageCache{}}
	if spec.Items != "" {
		s.item = reflect.TypeFor[any]()
	}
	s.declare()
	return s
}

func withDefaults(spec, own manifest.Source) manifest.Source {
	if spec.Items != "" {
		own.Show = manifest.ShowNew
	}
	spec.Timeout = cmp.Or(spec.Timeout, own.Timeout, defaultTimeout)
	spec.OnError = cmp.Or(spec.OnError, manifest.Fail)
	spec.Show = cmp.Or(spec.Show, own.Show, manifest.ShowNew)
	spec.MaxTokens = cmp.Or(spec.MaxTokens, own.MaxTokens)
	return spec
}

func (s *Source) checkKeys(given []string, complain complaint) {
	var own []string
	for _, key := range manifest.KeysOf(reflect.TypeOf(s.config)) {
		own = append(own, key.Name)
		if key.Required && !slices.Contains(given, key.Name) {
			complain(key.Name, "a source of kind %q needs %s: add it under [sources.%s]", s.Spec.Kind, key.Name, s.Name)
		}
	}
	allowed := slices.Concat(own, []string{"kind", "compare", "onError", "timeout", "show", "maxTokens"})
	itemKeys := []string{"limit", "maxAge", "filter", "firstRun", "id"}
	hasJSON := s.has(jsonField)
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
			complain(key, "a source of kind %q has no key %q: its own keys are %s", s.Spec.Kind, key, strings.Join(own, ", "))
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
	if s.has(jsonField) {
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

func checkCharset(label string, complain complaint) {
	if label != "" && !charset.Known(label) {
		complain("charset", "unknown charset %q: use a name such as utf-8, big5, gbk, shift_jis or windows-1252", label)
	}
}
