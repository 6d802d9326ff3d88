// Package secret is the environment as jobs see it, and keeps its values out of what is written or said.
package secret

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

const (
	// Redacted stands in for a secret.
	Redacted = "[secret]"
	// shortest is the least length of a value that is hidden. Shorter ones would match ordinary text.
	shortest = 6
)

var reference = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// Env is an immutable set of variables.
type Env struct {
	values map[string]string
	// inherited is what the real environment sets.
	inherited map[string]string
	// secrets holds the values of each secret variable: the one in force, and one in .env that it overrides.
	secrets  map[string][]string
	withheld []string
	plain    []string
	// matcher is built on first use.
	matcher func() *matcher
}

// New joins the real environment, which wins, with the .env file's. All that the
// file sets is secret, as are the variables in named. Those in withheld are
// secret too, and no command inherits them.
func New(environ []string, file map[string]string, named, withheld []string) *Env {
	e := &Env{values: map[string]string{}, inherited: map[string]string{}, secrets: map[string][]string{}, withheld: withheld}
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); value != "" {
			e.inherited[name] = value
		}
	}
	maps.Copy(e.values, file)
	maps.Copy(e.values, e.inherited)
	for _, name := range slices.Concat(named, withheld, slices.Collect(maps.Keys(file))) {
		if value := e.values[name]; value != "" {
			e.secrets[name] = slices.Compact([]string{value, file[name]})
		}
	}
	e.matcher = sync.OnceValue(func() *matcher { return newMatcher(e.secrets) })
	return e
}

// WithPlain returns a copy that also has variables that are no secret. The real
// environment and .env win over them, and what was secret stays so.
func (e *Env) WithPlain(vars map[string]string) *Env {
	with := *e
	with.values = maps.Clone(e.values)
	with.plain = slices.AppendSeq(slices.Clone(e.plain), maps.Keys(vars))
	for name, value := range vars {
		with.values[name] = cmp.Or(e.values[name], value)
	}
	return &with
}

// Get returns a variable, or "".
func (e *Env) Get(name string) string { return e.values[name] }

// Missing is in the chain of the error for a variable that is needed and not set.
type Missing struct{ Name string }

// Message returns what Error says.
func (m Missing) Message() message.Message { return message.New("variable.missing", "name", m.Name) }

func (m Missing) Error() string { return m.Message().String() }

// Refused is in the chain of the error for a key that its service does not accept.
type Refused struct{ Name string }

func (r Refused) Error() string { return r.Name + " was refused" }

// ToSet returns the variable that would cure err by being set, or set anew, or "".
func ToSet(err error) string {
	missing, _ := errors.AsType[Missing](err)
	refused, _ := errors.AsType[Refused](err)
	return cmp.Or(missing.Name, refused.Name)
}

// Need returns a variable, or a *fault.Error that says how to set it and wraps a Missing.
func (e *Env) Need(name string) (string, error) {
	if value := e.values[name]; value != "" {
		return value, nil
	}
	missing := Missing{name}
	return "", fault.Error{Shared: true, Err: missing}.Saying(missing.Message(), message.New("variable.missingCure", "name", name))
}

// Expand fills in each ${NAME}.
func (e *Env) Expand(text string) (string, error) {
	for _, name := range References(text) {
		if _, err := e.Need(name); err != nil {
			return "", err
		}
	}
	return reference.ReplaceAllStringFunc(text, func(ref string) string { return e.values[ref[2:len(ref)-1]] }), nil
}

// ExpandAll fills in each ${NAME} in a table's values.
func (e *Env) ExpandAll(table map[string]string) (map[string]string, error) {
	filled := make(map[string]string, len(table))
	for _, key := range slices.Sorted(maps.Keys(table)) {
		value, err := e.Expand(table[key])
		if err != nil {
			return nil, err
		}
		filled[key] = value
	}
	return filled, nil
}

// References returns the names that the texts use as ${NAME}.
func References(texts ...string) []string {
	var names []string
	for _, text := range texts {
		for _, match := range reference.FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
	}
	return names
}
