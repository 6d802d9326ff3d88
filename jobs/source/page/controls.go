package page

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/text/plain"
)

// maxControls is how many of a form's controls are listed.
const maxControls = 20

var (
	passwordField = cascadia.MustCompile(`input[type="password" i]`)
	formControl   = cascadia.MustCompile(`input:not([type="hidden" i]), select, button, [role="button"]`)
	// plainName matches what a selector can hold without escapes.
	plainName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
)

// SignInControls has a line for each field and button of the form that asks for a password:
// a CSS selector, the type and the label, but no field's value. It is "" if there is no such form.
func (a Answer) SignInControls(ctx context.Context) string {
	content, err := a.decode(Options{})
	if err != nil || !content.HTML {
		return ""
	}
	root, err := parse(ctx, content.Text)
	if err != nil {
		return ""
	}
	password := passwordField.MatchFirst(root)
	if password == nil {
		return ""
	}
	form, scope := root, ""
	for n := range password.Ancestors() {
		if n.DataAtom == atom.Form {
			form, scope = n, `form:has(input[type="password"]) `
		}
	}
	var lines []string
	controls := formControl.MatchAll(form)
	for _, n := range controls[:min(len(controls), maxControls)] {
		kind := cmp.Or(attribute(n, "type"), n.Data)
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", selectorOf(n, root, scope), plain.Cut(kind, maxName), plain.Cut(labelOf(n, root), maxName))))
	}
	return strings.Join(lines, "\n")
}

// selectorOf returns the plainest selector whose first match is n. scope is one for its form, or "".
func selectorOf(n, root *html.Node, scope string) string {
	var candidates []string
	if id := attribute(n, "id"); plainName.MatchString(id) {
		candidates = append(candidates, "#"+id)
	}
	for _, key := range []string{"name", "id", "type", "placeholder", "aria-label", "class"} {
		if value := attribute(n, key); value != "" && len(value) <= maxName {
			candidates = append(candidates, fmt.Sprintf("%s[%s=%q]", n.Data, key, value))
		}
	}
	candidates = append(candidates, n.Data)
	for _, own := range slices.Clone(candidates) {
		candidates = append(candidates, scope+own)
	}
	for _, candidate := range candidates {
		if selector, err := cascadia.Compile(candidate); err == nil && selector.MatchFirst(root) == n {
			return candidate
		}
	}
	return pathTo(n)
}

// pathTo selects an element by its place in the document.
func pathTo(n *html.Node) string {
	if n.Parent == nil || n.Parent.Type != html.ElementNode || n.DataAtom == atom.Body {
		return n.Data
	}
	place := 1
	for before := n.PrevSibling; before != nil; before = before.PrevSibling {
		if before.Type == html.ElementNode && before.Data == n.Data {
			place++
		}
	}
	return fmt.Sprintf("%s > %s:nth-of-type(%d)", pathTo(n.Parent), n.Data, place)
}

func labelOf(n, root *html.Node) string {
	var label string
	for other := range root.Descendants() {
		if other.DataAtom == atom.Label && (encloses(other, n) || hasAttribute(other, "for") && attribute(other, "for") == attribute(n, "id")) {
			label = plainText(other)
			break
		}
	}
	if kind := strings.ToLower(attribute(n, "type")); kind == "submit" || kind == "button" {
		label = cmp.Or(plainText(n), attribute(n, "value"))
	}
	return plain.Line(cmp.Or(label, attribute(n, "aria-label"), attribute(n, "placeholder"), plainText(n)))
}
