// Package source looks at things without a model, and remembers what is news.
//
// Source.Read reaches outside, and gives a Look. Source.Assess reaches nothing: it weighs a Look
// against the source's State, and gives the variable that conditions see, the text that a model
// sees, and the next State. Each kind of source is one file: see kind.go.
package source

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/manifest"
)

// Source is one [sources.<name>] of a job, compiled. It is safe for concurrent use.
type Source struct {
	Name string
	// Spec has its defaults filled in. Its Limit and MaxTokens are zero where nothing is capped.
	Spec manifest.Source
	Access
	// Type is the type of the variable Name.
	Type reflect.Type

	kind   kind
	config config
	// item is the type of the items, or nil if there are none.
	item reflect.Type
	// looked is the type of one look's fields; own and perItem are the environments of the expressions below.
	looked, own, perItem       reflect.Type
	compare, items, id, filter *cond.Expr
	needs                      needs
	pages                      *pageCache
}

// needs is what the job makes of a source. No more is decoded or remembered than that.
type needs struct {
	// body is false for a probe, of which only the status is asked.
	body                                                   bool
	json, new, diff                                        bool
	previous, previousJSON, previousItems, previousElapsed bool
	certificate, previousHeaders, previousCertificate      bool
	// prompt says that a model is shown the source, and newInPrompt that it is shown the new items, if only by a template.
	prompt, newInPrompt bool
	// change says that the job waits for a change of the text.
	change bool
	// stream says that the items may be decoded one at a time. See stream.go.
	stream bool
}

// Usage is how a job uses its sources. Each function reports whether a variable or member can be read.
type Usage struct {
	// Anywhere covers all of the job's expressions, When that key alone, and Template the payload's text.
	Anywhere, When, Template func(path string) bool
	// Model says that the payload is a model's turn.
	Model bool
}

// UsedBy tells the source how its job uses it. Call it once, before the first look.
func (s *Source) UsedBy(job Usage) {
	reads := func(uses func(string) bool, fields ...string) bool {
		return slices.ContainsFunc(fields, func(name string) bool { return uses(s.Name + "." + name) })
	}
	n := needs{
		json:                reads(job.Anywhere, "json") || anyUses(s.Name+".json", s.compare, s.items, s.id, s.filter),
		new:                 s.item != nil && (s.Spec.Show == manifest.ShowNew || reads(job.Anywhere, "new")),
		diff:                !s.listed() && reads(job.Anywhere, "added", "removed", "diff"),
		previous:            reads(job.Anywhere, "previous"),
		previousJSON:        reads(job.Anywhere, "previous.json"),
		previousItems:       reads(job.Anywhere, "previous.items"),
		previousElapsed:     reads(job.Anywhere, "previous.elapsed"),
		certificate:         reads(job.Anywhere, "certificate") || s.comparesAny("certificate"),
		previousHeaders:     reads(job.Anywhere, "previous.headers"),
		previousCertificate: reads(job.Anywhere, "previous.certificate"),
		prompt:              job.Model && s.Spec.Show != manifest.ShowNone,
		change:              !s.listed() && reads(job.When, "changed", "added", "removed", "diff"),
	}
	n.newInPrompt = n.prompt || job.Model && reads(job.Template, "new")
	n.previous = n.previous || !s.listed() && (n.diff || n.prompt || reads(job.Anywhere, "changed"))
	content := []string{"text", "json", "product", "more", "added", "removed", "diff", "previous.text", "previous.json", "previous.product"}
	n.body = n.prompt || s.item != nil || s.selects() || reads(job.Anywhere, content...) || s.comparesAny(content...) ||
		s.compare == nil && reads(job.Anywhere, "changed")
	n.stream = !n.previousJSON && s.canStream(job.Anywhere)
	s.needs = n
}

// Continues reports whether the source looks at what an earlier version of it did.
func (s *Source) Continues(earlier *Source) bool { return s.Signature() == earlier.Signature() }

// Signature stands for what the source looks at. It is stored, so a kind that gains a key adds it to its subject only where it is set.
func (s *Source) Signature() string { return digest(fmt.Sprintf("%s %q", s.identity(), s.subject)) }

// identity stands for how items are told apart. While it stays the same, their ids can be compared.
func (s *Source) identity() string {
	return digest(fmt.Sprintf("%q", []string{string(s.Spec.Kind), s.Spec.Items, s.Spec.ID}))
}

// Portable reports whether a worker can read the source. The other kinds need the leader's database, Slack or MCP servers.
func (s *Source) Portable() bool { return s.kind.portable }

// Condensed reports whether, past maxTokens, the model gets notes of the source in place of its text.
func (s *Source) Condensed() bool { return s.kind.condensed }

// listed reports whether the source is its items, and not its text.
func (s *Source) listed() bool { return s.Spec.Items != "" || s.item != nil && !s.has(textField) }

// has reports whether the kind has this field.
func (s *Source) has(f field) bool {
	return slices.ContainsFunc(s.kind.fields, func(own field) bool { return own.Name == f.Name })
}

// Uses reports whether the source's own expressions can read a built-in variable, or a member of one.
func (s *Source) Uses(path string) bool {
	name, _, _ := strings.Cut(path, ".")
	return name != s.Name && anyUses(path, s.compare, s.items, s.id, s.filter)
}

// anyUses reports whether any of the expressions, which may be nil, can read a variable or member.
func anyUses(path string, expressions ...*cond.Expr) bool {
	return slices.ContainsFunc(expressions, func(e *cond.Expr) bool { return e != nil && e.Uses(path) })
}

// Subject stands for what the source looks at, whatever it makes of that. An earlier look serves any source with the same.
func (s *Source) Subject() string { return digest(fmt.Sprintf("%s %q", s.Spec.Kind, s.subject)) }

// ForReader returns a source whose Read gives all that a reader would see, even if its job only probes.
func (s *Source) ForReader() *Source {
	whole := *s
	whole.needs.body = true
	return &whole
}
