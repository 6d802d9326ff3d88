package cond

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/message"
)

// version is text that version() has accepted. It prints as it was written.
type version string

// maxVersion is the most bytes in a version.
const maxVersion = 200

var (
	// versionSyntax matches a name, the numbers, a later patch or a pre-release, and a build.
	versionSyntax = regexp.MustCompile(`^(?:.*[-_/@ ]v|.*[/@]|[\pL _-]*|v\.)` + `(\d+(?:\.\d+)*)` +
		`(?:[-._]?(?:post|patch|p)\.?(\d+)|(-[a-z\d][a-z\d.-]*|[._ ]?(?:dev|alpha|beta|preview|pre|rc|[ab]\d)[ a-z\d.-]*))?` + `(?:\+[a-z\d.-]+)?$`)
	versionPart = regexp.MustCompile(`\d+|[a-z]+`)
)

// release is a version taken apart.
type release struct {
	numbers []string
	// patch is the 1 in "9.6p1".
	patch      string
	prerelease []string
}

func isVersion(value any) bool {
	_, ok := value.(version)
	return ok
}

// toVersion is the function version().
func toVersion(value any) (any, error) {
	if _, err := parseRelease(value); err != nil {
		return nil, err
	}
	return version(strings.TrimSpace(Format(value))), nil
}

func parseRelease(value any) (release, error) {
	var text string
	switch v := value.(type) {
	case version:
		text = string(v)
	case string:
		text = strings.TrimSpace(v)
	case int:
		text = strconv.Itoa(v)
	default: // As a number, 1.10 has become 1.1.
		return release{}, message.Error("expression.versionKind", "kind", kindOf(reflect.TypeOf(value)).name())
	}
	var match []string
	if len(text) <= maxVersion && !strings.HasPrefix(text, "-") {
		match = versionSyntax.FindStringSubmatch(strings.ToLower(text))
	}
	if match == nil {
		return release{}, message.Error("expression.notVersion", "text", quoted(text))
	}
	return release{strings.Split(match[1], "."), match[2], versionPart.FindAllString(match[3], -1)}, nil
}

// compareVersions orders two versions, or what version() would take for them.
func compareVersions(a, b any) (int, error) {
	x, err := parseRelease(a)
	if err != nil {
		return 0, err
	}
	y, err := parseRelease(b)
	if err != nil {
		return 0, err
	}
	return x.compare(y), nil
}

// compare follows semantic versioning, except that 1.2 is 1.2.0, and rc10 comes after rc9.
func (r release) compare(other release) int {
	numberAt := func(numbers []string, i int) string {
		if i < len(numbers) {
			return numbers[i]
		}
		return "0"
	}
	for i := range max(len(r.numbers), len(other.numbers)) {
		if order := compareDigits(numberAt(r.numbers, i), numberAt(other.numbers, i)); order != 0 {
			return order
		}
	}
	if len(r.prerelease) == 0 || len(other.prerelease) == 0 {
		return cmp.Or(cmp.Compare(len(other.prerelease), len(r.prerelease)), compareDigits(r.patch, other.patch))
	}
	return slices.CompareFunc(r.prerelease, other.prerelease, comparePrereleasePart)
}

// compareDigits orders whole numbers of any length.
func compareDigits(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// comparePrereleasePart puts numbers first, then "dev", and then words by their spelling.
func comparePrereleasePart(a, b string) int {
	if a[0] <= '9' && b[0] <= '9' {
		return compareDigits(a, b)
	}
	spelling := func(word string) string {
		switch word {
		case "dev":
			return "_" // It lies between the digits and the letters.
		case "a":
			return "alpha"
		case "b":
			return "beta"
		}
		return word
	}
	return strings.Compare(spelling(a), spelling(b))
}

// asReleases reports false unless a value is a version, and version() would take all the others.
func asReleases(values []any) ([]release, bool) {
	if !slices.ContainsFunc(values, isVersion) {
		return nil, false
	}
	releases := make([]release, len(values))
	for i, value := range values {
		var err error
		if releases[i], err = parseRelease(value); err != nil {
			return nil, false
		}
	}
	return releases, true
}
