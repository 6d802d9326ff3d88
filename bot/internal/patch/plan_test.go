package patch

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

const job = "manifests/a.toml"

// plan takes edits as a model sends them. Their path is job unless they give one.
func plan(t *testing.T, dir, editsJSON string) ([]Change, error) {
	t.Helper()
	var edits []Edit
	assert.NoError(t, json.Unmarshal([]byte("["+editsJSON+"]"), &edits))
	for i := range edits {
		if edits[i].Path == "" {
			edits[i].Path = job
		}
	}
	return Plan(dir, edits)
}

func TestPlan(t *testing.T) {
	for name, tc := range map[string]struct {
		before, edits string
		after         *string
	}{
		"content":                {"a\n", `{"content": "b\n"}`, new("b\n")},
		"content among blanks":   {"a\n", `{"content": "b", "old": "", "new": "", "delete": false}`, new("b")},
		"emptied":                {"a\n", `{"content": ""}`, new("")},
		"replace among blanks":   {"a 甲\n", `{"content": "", "old": "甲", "new": "乙"}`, new("a 乙\n")},
		"remove text":            {"a b\n", `{"content": null, "old": " b", "new": ""}`, new("a\n")},
		"delete among blanks":    {"a\n", `{"content": "", "old": "", "new": "", "delete": true}`, nil},
		"delete, blank content":  {"a\n", `{"content": "", "delete": true}`, nil},
		"in order":               {"a\n", `{"old": "a", "new": "b c"}, {"old": "c", "new": "d"}`, new("b d\n")},
		"content keeps style":    {bom + "a\r\n", `{"content": "b\nc\n"}`, new(bom + "b\r\nc\r\n")},
		"content in style":       {bom + "a\r\n", `{"content": "\ufeffb\r\n"}`, new(bom + "b\r\n")},
		"LF matches CRLF":        {bom + "a\r\nb\r\nc\r\n", `{"old": "a\nb", "new": "x\ny"}`, new(bom + "x\r\ny\r\nc\r\n")},
		"old starts at a break":  {"a\r\nb\r\nc\r\n", `{"old": "\nb\n", "new": "\n"}`, new("a\r\nc\r\n")},
		"mixed endings are kept": {"a\r\nb\nc\r\nd\n", `{"old": "c", "new": "x"}`, new("a\r\nb\nx\r\nd\n")},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newWorkspace(t, files{job: tc.before})
			changes, err := plan(t, dir, tc.edits)
			assert.NoError(t, err)
			equal(t, changes, []Change{{Path: job, Before: &tc.before, After: tc.after}})
			equal(t, snapshot(t, dir), files{job: tc.before})
		})
	}
}

func TestPlanLeavesOutUnchangedFiles(t *testing.T) {
	changes, err := plan(t, newWorkspace(t, files{job: "a"}), `{"content": "a"}, {"path": "prompts/p.md", "content": "p"}`)
	assert.NoError(t, err)
	equal(t, changes, []Change{{Path: "prompts/p.md", After: new("p")}})
}

func TestPlanRefuses(t *testing.T) {
	dir := newWorkspace(t, files{
		job: "one\nxxx\none\n", "prompts/sub/caf\u00e9.md": "", "prompts/big5.md": "\xa4\xa4",
		"prompts/full.md": "!" + strings.Repeat(" ", maxFileBytes-1),
	})
	for _, tc := range []struct{ edits, want string }{
		{``, "changes nothing"},
		{`{"old": "xxx", "new": "xxx"}`, "changes nothing"},
		{`{"path": "prompts/n.md", "content": "n"}, {"path": "prompts/n.md", "delete": true}`, "changes nothing"},
		{`{"old": "two", "new": "x"}`, `manifests/a.toml: "old" is not in the file`},
		{`{"old": "one", "new": "x"}`, "at lines 1 and 3"},
		{`{"old": "xx", "new": "y"}`, "at lines 2 and 2"},
		{`{"old": "xxx"}`, `"new" is missing`},
		{`{"old": "", "new": "x"}`, `"old" is empty`},
		{`{"content": "", "old": "", "new": ""}`, `give "content"`},
		{`{"content": "x", "old": "xxx", "new": "y"}`, "only one of"},
		{`{"content": "x", "delete": true}`, "only one of"},
		{`{"path": "prompts/n.md", "delete": true}`, "no such file"},
		{`{"path": "prompts/n.md", "old": "a", "new": "b"}`, "no such file"},
		{`{"path": "../a.toml", "content": "x"}`, "not a plain path"},
		{`{"path": "manifests/A.toml", "content": "x"}`, "only by case"},
		{`{"path": "prompts/SUB/n.md", "content": "x"}`, "only by case"},
		{`{"path": "prompts/sub/cafe\u0301.md", "content": "x"}`, "only by case"},
		{`{"path": "prompts/n.md", "content": "x"}, {"path": "prompts/N.md", "content": "x"}`, "only by case"},
		{`{"path": "prompts/full.md", "old": "!", "new": "!!"}`, "256 KiB"},
		{`{"path": "prompts/big5.md", "content": "x"}`, "not UTF-8"},
	} {
		_, err := plan(t, dir, tc.edits)
		refused(t, err, tc.want)
	}
	_, err := plan(t, dir, `{"path": "prompts/full.md", "old": "!", "new": "?"}`)
	assert.NoError(t, err)
}

func TestDiff(t *testing.T) {
	changes := []Change{
		{Path: job, Before: new(bom + "a\r\nb\r\n"), After: new(bom + "a\r\nc\r\n")},
		{Path: "prompts/新.md", After: new("新\n")},
		{Path: "prompts/empty.md", Before: new("")},
	}
	equal(t, Paths(changes), []string{job, "prompts/新.md", "prompts/empty.md"})
	equal(t, Diff(changes), `--- a/manifests/a.toml
+++ b/manifests/a.toml
@@ -1,2 +1,2 @@
 a
-b
+c
--- /dev/null
+++ b/prompts/新.md
@@ -0,0 +1 @@
+新
--- a/prompts/empty.md
+++ /dev/null
`)
}
