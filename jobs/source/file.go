package source

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

const fileName manifest.SourceKind = "file"

var (
	// checkbox takes any kind of space, since keyboards and editors put in no-break and full-width ones.
	checkbox = regexp.MustCompile(`^[\s\p{Zs}>]*(?:[-*+]|\d+[.)])[\s\p{Zs}]+\[([\p{Zs}xX]?)\][\s\p{Zs}]+([^\s\p{Zs}].*)`)
	// formerCheckbox is what the first release took for one.
	formerCheckbox = regexp.MustCompile(`^[\s>]*(?:[-*+]|\d+[.)])\s+\[([ xX]?)\]\s+(\S.*)`)
	openingFence   = regexp.MustCompile("^(?:(`{3,})[^`]*$|(~{3,}))")
)

// task is a Markdown checkbox.
type task struct {
	Title string `expr:"title" json:"title"`
	Done  bool   `expr:"done" json:"done"`
}

func fileKind() kind {
	return kind{
		required: []string{"path"},
		optional: []string{"charset"},
		fields:   []field{textField, jsonField},
		item:     reflect.TypeFor[task](),
		defaults: manifest.Source{Show: manifest.ShowAll},
		portable: true,
		read:     readFile,
	}
}

func readFile(_ context.Context, r request) (Look, error) {
	data, err := r.load()
	if err != nil {
		return Look{}, err
	}
	look := Look{Text: strings.TrimRight(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")}
	lines := checkboxLines(look.Text)
	look.Items = tasksOf(lines)
	if r.state.isFormer() {
		for i, line := range lines {
			look.Items[i].former = new(taskOf(line, formerCheckbox))
			look.Reread = look.Reread || r.spec.Compare != "" && look.Items[i].former.ID != look.Items[i].ID
		}
	}
	return look, nil
}

// checkboxLines returns the lines of a text that are checkboxes, less those in code blocks.
func checkboxLines(text string) []string {
	var lines []string
	var fence string // what opened the code block, within one
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if fence != "" {
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence) == "" {
				fence = ""
			}
		} else if match := openingFence.FindStringSubmatch(line); match != nil {
			fence = match[1] + match[2]
		} else if checkbox.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func tasksOf(lines []string) []Item {
	items := make([]Item, len(lines))
	for i, line := range lines {
		items[i] = taskOf(line, checkbox)
	}
	return items
}

// taskOf returns the zero Item if the line does not match.
func taskOf(line string, pattern *regexp.Regexp) Item {
	match := pattern.FindStringSubmatch(line)
	if match == nil {
		return Item{}
	}
	data, _ := encode(task{Title: match[2], Done: strings.EqualFold(match[1], "x")}) // A task always encodes.
	return Item{ID: digest(match[2]), Data: data}
}

// Path resolves a path from a manifest: from the home folder after "~/", else from the workspace.
func Path(dir, path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
