package manifest

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	identifierForm = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)
	userIDForm     = regexp.MustCompile(`^[UW][A-Z0-9]+$`)
	mcpToolForm    = regexp.MustCompile(`^mcp:[^\s/]+(/\S+)?$`)
	variableForm   = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	variableUse    = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`)
)

// identifier checks a name that conditions will use.
func (r *report) identifier(table, name string) {
	if !identifierForm.MatchString(name) {
		r.addf(join(table, name), `%s: a condition could not use the name %q: write letters, digits and _, with no digit first`, table, name)
	}
}

func (r *report) userID(key, id string) {
	if !userIDForm.MatchString(id) {
		r.addf(key, `%q is not a Slack user id like "U012AB3CD": choose "Copy member ID" in the person's profile`, id)
	}
}

// variable checks an environment variable's name, and does not repeat it: a
// wrong one is often the secret itself. Asking for capitals catches most of those.
func (r *report) variable(key, name string) {
	if !variableForm.MatchString(name) {
		r.addf(key, `%s takes a variable's name in capitals, like "MY_SECRET": the secret itself goes in .env`, key)
	}
}

// url checks an address, and does not repeat it: many hold a token.
func (r *report) url(key, address string) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		r.addf(key, "%s must be a URL that starts with https:// or http://", key)
	}
}

// withoutVariables puts a stand-in for each ${NAME}, so that the rest of an
// address can be checked. A digit is valid in a host, a port and a path alike.
func withoutVariables(address string) string {
	if at := variableUse.FindStringIndex(address); at != nil && at[0] == 0 {
		address = "https://" + address
	}
	return variableUse.ReplaceAllString(address, "0")
}

// path catches a Windows path such as "C:\new", whose backslashes happen to
// make valid escapes.
func (r *report) path(key, path string) {
	if strings.ContainsFunc(path, unicode.IsControl) {
		r.addf(key, "%s: %s", key, backslashHint)
	}
}

func (r *report) tools(key string, tools ToolList, builtIn []string) {
	for i, tool := range tools {
		if slices.Contains(builtIn, tool) || mcpToolForm.MatchString(tool) {
			continue
		}
		r.addf(entry(key, i), "%s: %v", key, oneOf(tool, slices.Concat(builtIn, []string{"mcp:<server>", "mcp:<server>/<tool>"})))
	}
}
