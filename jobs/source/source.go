// Package source looks at things without a model, and remembers what is news.
// Each kind of source is one file, and one line in kinds.
package source

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/search"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/web"
)

func kinds() map[manifest.SourceKind]kind {
	return map[manifest.SourceKind]kind{
		"http":         overWeb(httpKind()),
		"command":      commandKind(),
		fileName:       fileKind(),
		"feed":         overWeb(feedKind()),
		"calendar":     overWeb(calendarKind()),
		"imap":         imapKind(),
		"mcp":          mcpKind(),
		"conversation": conversationKind(),
		"changes":      changesKind(),
		"search":       searchKind(),
		"slack":        slackKind(),
		"results":      resultsKind(),
	}
}

// Kinds returns the names of the kinds, sorted.
func Kinds() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(kinds())) {
		names = append(names, string(name))
	}
	return names
}

// kind is all that is particular to one kind of source.
type kind struct {
	// required and optional are its own keys in a manifest.
	required, optional []string
	// fields are its own fields in a condition, items aside.
	fields []field
	// item is the type of its own items, or nil if it has none.
	item reflect.Type
	// defaults replaces the usual values of timeout, since, show, limit and maxTokens.
	defaults manifest.Source
	// portable says that a worker can read it: it needs nothing that only the leader has.
	portable bool
	// private says that it reads what only the job's owner may see.
	private bool
	// guarded says that each read also asks whether the job may still tell of what it finds.
	// So after a failed look, the items that wait are not given either.
	guarded bool
	// whole says that the model gets all of it, condensed and not cut.
	whole bool
	// line, if set, is how the model is shown an item, in place of its JSON.
	line func(Item) string
	// check, if set, reports what else is wrong with the keys.
	check func(spec manifest.Source, complain complaint)
	// read looks once. It may return a partial Look with its error.
	read func(context.Context, request) (Look, error)
}

// complaint reports a problem with one of a source's keys.
type complaint func(key, format string, args ...any)

// World is what sources can reach during one run.
type World struct {
	Dir string
	// Now is in the job's zone.
	Now    time.Time
	Env    *secret.Env
	Web    *web.Client
	MCP    *mcp.Pool
	Server func(name string) (mcp.Server, error)
	DB     *store.DB
	Owner  string
	// LastPost is where `since = "lastPost"` begins.
	LastPost time.Time
	// Search and Channels may each be nil, and then the sources that need them fail.
	Search   func(ctx context.Context, query string) ([]search.Hit, error)
	Channels post.Channels
	Links    Links
}

// Links is what the rules between jobs let one job read.
type Links interface {
	// Jobs returns the jobs that these ids stand for, less those whose results are withheld.
	Jobs(ids []string) []Peer
	// MayTellOf returns an error if the job may not read this channel, given that it is private.
	MayTellOf(name, id string) error
	// MustBePublic returns the channels that the results may quote, and that the job would make known
	// to outsiders. Each has the error to fail with if it is private.
	MustBePublic() map[string]error
}

// Peer is a job whose results are read.
type Peer struct {
	ID string
	// Queues says that a heartbeat takes its events up, and posts for it.
	Queues bool
}

// Source is one [sources.<name>] of a job, compiled.
type Source struct {
	Name string
	Spec manifest.Source
	// Type is the type of the variable Name.
	Type reflect.Type

	kind kind
	// item is the type of the items, or nil if there are none.
	item reflect.Type
	// looked is the type of one look's fields; own and perItem are the environments of the expressions below.
	looked, own, perItem       reflect.Type
	compare, items, id, filter *cond.Expr
	signature                  string

	// These say which fields the job's expressions read. See UsedBy.
	// needsBody is false for a source of which only the status is asked, as in an uptime check.
	needsBody                                                   bool
	needsJSON, needsNew, needsDiff, needsPrevious               bool
	needsPreviousJSON, needsPreviousItems, needsPreviousElapsed bool
	// mayShowChange says that the job waits for a change, which a model may then be shown.
	mayShowChange bool
	// streams says that the items may be decoded one at a time. See stream.go.
	streams bool
}

// Continues reports whether the source looks at what an earlier version of it did, and so keeps what that had seen.
func (s *Source) Continues(earlier *Source) bool { return s.signature == earlier.signature }

// Private reports whether the source reads what only the job's owner may see.
func (s *Source) Private() bool { return s.kind.private }

// Whole reports whether the model gets all of the source, condensed past maxTokens.
func (s *Source) Whole() bool { return s.kind.whole }

// Secrets returns the variables that the source needs.
func (s *Source) Secrets() []string {
	names := secret.References(append(slices.Sorted(maps.Values(s.Spec.Headers)), s.Spec.URL)...)
	if s.Spec.PasswordEnv != "" {
		names = append(names, s.Spec.PasswordEnv)
	}
	return names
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

// UsedBy tells the source which of its fields the job's expressions mention. It remembers no more than those need.
func (s *Source) UsedBy(uses func(path string) bool) {
	s.needsJSON = uses(s.Name+".json") || anyUses(s.Name+".json", s.compare, s.items, s.id, s.filter)
	s.needsPrevious = uses(s.Name + ".previous")
	s.needsPreviousJSON = uses(s.Name + ".previous.json")
	s.needsPreviousItems = uses(s.Name + ".previous.items")
	s.needsPreviousElapsed = uses(s.Name + ".previous.elapsed")
	s.needsDiff = !s.listed() && (uses(s.Name+".added") || uses(s.Name+".removed"))
	s.mayShowChange = !s.listed() && uses(s.Name+".changed") && (s.Spec.Show != manifest.ShowNone || uses(s.Name+".text"))
	s.needsNew = s.item != nil && (s.Spec.Show == manifest.ShowNew || uses(s.Name+".new"))
	s.streams = s.canStream(uses)
	readsField := func(name string) bool { return uses(s.Name + "." + name) }
	s.needsBody = s.Spec.Selector != "" || s.Spec.Compare != "" || s.item != nil ||
		slices.ContainsFunc([]string{"text", "json", "changed", "previous", "added", "removed"}, readsField)
}

// ShownToModel tells the source that its job has a model, which sees it unless show is "none". Call it after UsedBy.
func (s *Source) ShownToModel() { s.needsBody = s.needsBody || s.Spec.Show != manifest.ShowNone }
