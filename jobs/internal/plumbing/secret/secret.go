// Package secret is the environment as jobs see it, and keeps its values out of what is written or said.
package secret

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
)

const (
	// Hidden stands in for a secret.
	Hidden = "[secret]"
	// shortest is the least length of a value that is hidden. Shorter ones would match ordinary text.
	shortest = 6
)

var reference = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// Env is an immutable set of variables.
type Env struct {
	values   map[string]string
	withheld []string
	hider    *strings.Replacer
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
	e.hider = hider(secrets)
	return e
}

// hider replaces each value as it is, and as an address or JSON would carry it.
func hider(secrets []string) *strings.Replacer {
	var forms []string
	for _, value := range secrets {
		if len(value) >= shortest {
			forms = append(forms, value, url.QueryEscape(value), url.PathEscape(value))
			forms = append(forms, inJSON(value)...)
		}
		if address, err := url.Parse(value); err == nil {
			if password, _ := address.User.Password(); len(password) >= shortest {
				forms = append(forms, password)
			}
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, Hidden)
	}
	return strings.NewReplacer(pairs...)
}

// inJSON returns a value as JSON strings hold it. Encoders differ on whether to escape HTML's characters, and the slash.
func inJSON(value string) (forms []string) {
	for _, escapeHTML := range []bool{false, true} {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapeHTML)
		_ = encoder.Encode(value) // a string always encodes
		form := strings.TrimSuffix(quoted.String()[1:], "\"\n")
		forms = append(forms, form, strings.ReplaceAll(form, "/", `\/`))
	}
	return forms
}

// Hide returns the text with every secret replaced.
func (e *Env) Hide(text string) string { return e.hider.Replace(text) }

// Get returns a variable, or "".
func (e *Env) Get(name string) string { return e.values[name] }

// Need returns a variable, or says how to set it.
func (e *Env) Need(name string) (string, error) {
	if value := e.values[name]; value != "" {
		return value, nil
	}
	return "", &fault.Error{Cause: name + " is not set", Cure: fmt.Sprintf("run `vigil secret set %s`", name), Shared: true}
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
		var err error
		if filled[key], err = e.Expand(table[key]); err != nil {
			return nil, err
		}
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
