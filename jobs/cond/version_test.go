package cond

import (
	"cmp"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func TestVersionsAreInOrder(t *testing.T) {
	// The versions in a row are the same.
	rows := [][]string{
		{"0.9"}, {"1.0.0-1"}, {"1.0.dev3", "1.0.0-dev.3"}, {"1.0.0-alpha"}, {"1.0.0-alpha.1", "1.0a1"}, {"1.0.0-alpha.beta"},
		{"1.0.0-beta.2", "1.0 Beta 2"}, {"1.0.0-beta.11"}, {"1.0.0-rc9", "go1.0rc9"}, {"1.0.0-RC10"},
		{"1", "v1.0", "V1.0.0+build.5", " 1.00\n", "release-1.0", "k8s-v1.0", "@a/b2@1.0.0", "Version 1.0"},
		{"1.0p1", "1.0.post1"}, {"1.0.0.1"}, {"1.9.3"}, {"v1.10.0"}, {"2027.01.05"}, {"18000000000000000001"},
	}
	for i, row := range rows {
		for j, other := range rows {
			for _, a := range row {
				for _, b := range other {
					if got, err := compareVersions(a, b); got != cmp.Compare(i, j) || err != nil {
						t.Errorf("%q against %q: got %d, %v", a, b, got, err)
					}
				}
			}
		}
	}
}

func TestVersionInExpressions(t *testing.T) {
	env := object("version", object("text", "v1.10.0\n"), "tags", []string{"v1.9.3", "v1.10.0", "v1.10.0-rc.1"}, "word", "latest")
	for source, want := range map[string]string{
		`version(version.text)`: "v1.10.0",
		`let v = version(version.text); [v > version("1.9.3"), v > "1.9.3", "1.11" >= v, v < 2]`:         "true, true, true, true",
		`let v = version(version.text); [v == "1.10", v != "1.1", v in ["1.10.0"], v == word, v == nil]`: "true, true, true, false, false",
		`sortBy(tags, version(#), "desc")`:                                    "v1.10.0, v1.10.0-rc.1, v1.9.3",
		`let all = map(tags, version(#)); [min(all), max(all), sort(all)[1]]`: "v1.9.3, v1.10.0, v1.10.0-rc.1",
		`string(version(tags[0])) + "!"`:                                      "v1.9.3!",
		`version(tags[0]) + "!"`:                                              `version(tags[0]) + "!": invalid operation: version + string`,
		`version(tags[0]) > 1.10`:                                             `version(tags[0]) > 1.1: got a number where a version is needed: give it as a string, as in "1.10"`,
	} {
		assert.Equal(t, source, evaluate(t, source, env), want)
	}
	for _, source := range []string{`version(word)`, `version(tags[0]) > word`, `version("$5")`, `version("1,299")`, `version("1.2 or 1.3")`, `version(-1)`, `version("1.1.1w")`} {
		assert.Contains(t, evaluate(t, source, env), "is not a version")
	}
}

func FuzzVersion(f *testing.F) {
	f.Add("v1.10.0", "1.9.3", "1.10.0-rc.1")
	f.Add("1.0a1", "1.0-dev", "1.0p1")
	f.Add("1-0", "1-a", "1+b")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		releases, ok := asReleases([]any{version(a), b, c})
		if !ok {
			return
		}
		x, y, z := releases[0], releases[1], releases[2]
		if x.compare(x) != 0 || x.compare(y) != -y.compare(x) || x.compare(y) <= 0 && y.compare(z) <= 0 && x.compare(z) > 0 {
			t.Errorf("%q, %q and %q have no consistent order", a, b, c)
		}
	})
}
