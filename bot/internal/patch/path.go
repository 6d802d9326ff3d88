// Package patch makes checked, crash-safe edits to a workspace's manifests and
// prompts. Paths are relative to the workspace, with forward slashes.
package patch

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/vigil/vigil/jobs/workspace"
)

const maxNameBytes = 255

// CheckPath refuses every path but a .toml file in manifests/ or
// manifests/tests/, and a .md file under prompts/. It does not look at the disk.
func CheckPath(name string) error {
	if problem := pathProblem(name); problem != "" {
		return fmt.Errorf("%.300q %s: use manifests/NAME.toml, manifests/tests/NAME.toml or prompts/NAME.md", name, problem)
	}
	return nil
}

func pathProblem(name string) string {
	switch {
	case !utf8.ValidString(name) || strings.ContainsFunc(name, isControl):
		return "holds a control character"
	case strings.Contains(name, `\`):
		return "holds a backslash"
	case !fs.ValidPath(name):
		return "is not a plain path inside the workspace"
	}
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, ".") {
			return "has a name that starts with a dot"
		}
		if len(part) > maxNameBytes {
			return fmt.Sprintf("has a name of more than %d bytes", maxNameBytes)
		}
	}
	dir, ext := path.Dir(name), path.Ext(name)
	manifest := ext == ".toml" && (dir == workspace.ManifestsDir || dir == workspace.TestsDir)
	prompt := ext == ".md" && strings.HasPrefix(name, workspace.PromptsDir+"/")
	if !manifest && !prompt {
		return "is neither a manifest nor a prompt"
	}
	return ""
}

// isControl includes the characters that would make a name read as another.
func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// checkCase refuses a new name that macOS would take for one of the others, or
// whose folder it would take for one of theirs.
func checkCase(name string, others []string) error {
	parts := strings.Split(name, "/")
	for _, other := range others {
		otherParts := strings.Split(other, "/")
		for i := range min(len(parts), len(otherParts)) {
			if parts[i] == otherParts[i] {
				continue
			}
			if strings.EqualFold(norm.NFC.String(parts[i]), norm.NFC.String(otherParts[i])) {
				return fmt.Errorf("%s: %q differs from %q only by case, which macOS ignores: use that spelling, or another name",
					name, parts[i], otherParts[i])
			}
			break
		}
	}
	return nil
}
