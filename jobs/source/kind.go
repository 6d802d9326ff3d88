package source

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
)

// kinds lists the kinds of source. Each is one file, and one line here.
var kinds = sync.OnceValue(func() []kind {
	return []kind{
		httpKind(), feedKind(), fileKind(), commandKind(), calendarKind(), imapKind(), tcpKind(), dnsKind(),
		searchKind(), slackKind(), resultsKind(), mcpKind(), conversationKind(), changesKind(),
	}
})

// kind is what all the sources of one kind have in common.
type kind struct {
	name manifest.SourceKind
	// config is the zero value of the struct that holds its own keys.
	config config
	// fields are its own fields in a condition, items aside.
	fields []field
	// item is the type of its own items, or nil if it has none.
	item reflect.Type
	// defaults replaces the usual values of timeout, show and maxTokens.
	defaults manifest.Source
	// portable says that a worker can read it: it needs nothing that only the leader has.
	portable bool
	// archive says that its items reach far back, so that most of a first look is no news.
	archive bool
	// guarded says that each read also asks whether the job may still tell of what it finds.
	// So after a failed look, the items that wait are not given either.
	guarded bool
	// condensed says that past maxTokens the model gets notes of all of it, and not a part.
	condensed bool
	// line, if set, is how the model is shown an item, in place of its JSON.
	line func(Item) string
	// itemsOf, if set, finds its own items in its text.
	itemsOf func(text string) []Item
	// byImportance, if set, reorders a text that must be cut, so that what matters most stays.
	byImportance func(text string) string
}

// config is the keys of one source that are its kind's own. The struct's tags
// are as in package manifest, and give the schema and the model's reference.
type config interface {
	access() Access
	// read looks once. It may return a partial Look with its error.
	read(context.Context, request) (Look, error)
}

// checker is a config with rules that its tags cannot state.
type checker interface{ check(complaint) }

// complaint reports a problem with one of a source's keys.
type complaint func(key, format string, args ...any)

// Access is what a source reads, reaches, needs and keeps private. A proposal's warnings
// and trial, the rules of privacy and the list of secrets all follow from it.
type Access struct {
	// Reads says what it reads, where no Request or Command does. Harmful has a proposal warn of that.
	Reads   message.Message
	Harmful bool
	// Request is what it asks of a web server, and Command what it runs. Either may be nil.
	Request *Request
	Command *Command
	// CAFile names a certificate that it trusts.
	CAFile string
	// Secrets are the variables that it needs.
	Secrets []string
	// Server is the MCP server, Channel the Slack channel, and Jobs are the jobs that it reads.
	Server, Channel string
	Jobs            []string
	// Searches says that each look is a search of the web, which may cost money.
	Searches bool
	// Private says that only the job's owner may see what it reads.
	// Personal says that it reads mail or files, which the owner may share, but should know that they do.
	Private, Personal bool

	// subject tells what it looks at from anything else, and reader the ways of reading that.
	subject, reader []string
}

// Request is a web request as a manifest writes it, with each ${NAME} in place.
type Request struct {
	URL, Method, Body string
	Headers           map[string]string
	// Plain says that reading the source is no more than fetching its address.
	Plain bool
}

// Command is a program as a manifest writes it.
type Command struct {
	Run manifest.Argv
	Cwd string
	Env map[string]string
}

// Kinds returns the struct of each kind's own keys, for package manifest to decode.
var Kinds = sync.OnceValue(func() manifest.SourceKinds {
	types := manifest.SourceKinds{}
	for _, k := range kinds() {
		types[k.name] = reflect.TypeOf(k.config)
	}
	return types
})

// Reference has a line for each kind, with its keys and fields, for a model that writes manifests.
func Reference() string {
	var lines []string
	for _, k := range kinds() {
		var keys, fields []string
		for _, key := range manifest.KeysOf(reflect.TypeOf(k.config)) {
			shown := "`" + key.Name + "`"
			if key.Example != "" {
				shown += " (" + key.Example + ")"
			}
			keys = append(keys, shown)
		}
		for _, f := range k.fields {
			fields = append(fields, f.Name+members(f.Type))
		}
		if k.item != nil {
			fields = append(fields, "items"+members(k.item))
		}
		lines = append(lines, fmt.Sprintf("- %s: %s → %s", k.name, strings.Join(keys, ", "), strings.Join(fields, ", ")))
	}
	return strings.Join(lines, "\n")
}

// members lists in brackets what a condition can read of a struct. For any other type it is empty.
func members(t reflect.Type) string {
	if t.Kind() != reflect.Struct {
		return ""
	}
	return " (" + strings.Join(memberNames(t), ", ") + ")"
}

func memberNames(t reflect.Type) (names []string) {
	for member := range t.Fields() {
		if name := member.Tag.Get("expr"); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}
