// Package secret is the environment as jobs see it, and keeps its values out of what is written or said.
package secret

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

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
	values   map[string]string
	withheld []string
	redactor *strings.Replacer
}

// New joins the real environment, which wins, with the .env file's. All that the
// file sets is secret, as are the variables in named. Those in withheld are
// secret too, and no command inherits them.
func New(environ []string, file map[string]string, named, withheld []string) *Env {
	e := &Env{values: map[string]string{}, withheld: withheld}
	maps.Copy(e.values, file)
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); value != "" {
			e.values[name] = value
		}
	}
	secrets := slices.Collect(maps.Values(file))
	for _, name := range slices.Concat(named, withheld, slices.Collect(maps.Keys(file))) {
		secrets = append(secrets, e.values[name])
	}
	e.redactor = redactor(secrets)
	return e
}

// Redact returns the text with every secret replaced.
func (e *Env) Redact(text string) string { return e.redactor.Replace(text) }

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

// ForCommand returns a command's environment: all but the withheld variables, and more.
func (e *Env) ForCommand(more map[string]string) []string {
	values := maps.Clone(e.values)
	for _, name := range e.withheld {
		delete(values, name)
	}
	maps.Copy(values, more)
	environ := make([]string, 0, len(values))
	for name, value := range values {
		environ = append(environ, name+"="+value)
	}
	slices.Sort(environ)
	return environ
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
