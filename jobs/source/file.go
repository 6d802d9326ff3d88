package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/text/plain"
)

var (
	// checkbox takes what keyboards and editors make of "- [ ] ": any kind of space or none, other bullets, and full-width or escaped brackets.
	// Its groups are the mark in brackets, the mark that is a box itself, and the title. A link such as [x](address) is none.
	checkbox = regexp.MustCompile(`^[\s\p{Zs}>]*(?:(?:[-*+•–—－＊]|\d+[.)、．])[\s\p{Zs}]*(?:\\?\[|[［【])\p{Zs}*([xXｘＸ✓✔/]?)\p{Zs}*(?:\\?\]|[］】])|(?:[-*+•]\p{Zs}*)?([☐☑☒])\x{FE0F}?)` +
		`((?:[\s\p{Zs}]+[^\s\p{Zs}]|[^\s\p{Zs}(\[:]).*)`)
	openingFence = regexp.MustCompile("^(?:(`{3,})[^`]*$|(~{3,}))")
)

// task is a Markdown checkbox.
type task struct {
	Title string `expr:"title" json:"title"`
	Done  bool   `expr:"done" json:"done"`
}

type fileConfig struct {
	Path     string `toml:"path" rule:"required,path" doc:"The file to read."`
	Charset  string `toml:"charset" doc:"The text's encoding, such as big5."`
	Optional bool   `toml:"optional" example:"true: a missing file is an empty one" doc:"Whether a file that does not exist counts as an empty one. Default false."`
}

func fileKind() kind {
	return kind{
		name:         "file",
		config:       fileConfig{},
		fields:       []field{textField, jsonField},
		item:         reflect.TypeFor[task](),
		defaults:     manifest.Source{Show: manifest.ShowAll},
		portable:     true,
		itemsOf:      tasksOf,
		byImportance: doneTasksLast,
	}
}

func (c fileConfig) access() Access {
	return Access{Reads: message.New("power.file", "path", post.Inline(c.Path)), Personal: true, subject: []string{c.Path}, reader: []string{c.Charset}}
}

func (c fileConfig) check(complain complaint) { checkCharset(c.Charset, complain) }

func (c fileConfig) read(_ context.Context, r request) (Look, error) {
	if _, err := os.Stat(Path(r.Dir, c.Path)); c.Optional && errors.Is(err, fs.ErrNotExist) {
		return Look{}, nil
	}
	text, err := r.readText(c.Path, c.Charset)
	if err != nil {
		return Look{}, err
	}
	text = strings.TrimRight(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	return Look{Text: text, Items: tasksOf(text)}, nil
}

// tasksOf returns the checkboxes of a text, less those in code blocks.
func tasksOf(text string) []Item {
	var items []Item
	var fence string // what opened the code block, within one
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if fence != "" {
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence) == "" {
				fence = ""
			}
		} else if match := openingFence.FindStringSubmatch(line); match != nil {
			fence = match[1] + match[2]
		} else if t, found := taskOf(line); found {
			data, _ := plain.JSON(t) // A task always encodes.
			items = append(items, Item{ID: digest(t.Title), Data: data})
		}
	}
	return items
}

func taskOf(line string) (task, bool) {
	match := checkbox.FindStringSubmatch(line)
	if match == nil {
		return task{}, false
	}
	return task{Title: strings.TrimSpace(match[3]), Done: strings.ContainsAny(match[1]+match[2], "xXｘＸ✓✔☑☒")}, true
}

func doneTasksLast(text string) string {
	var rest, done []string
	for line := range strings.SplitSeq(text, "\n") {
		if t, _ := taskOf(line); t.Done {
			done = append(done, line)
		} else {
			rest = append(rest, line)
		}
	}
	return strings.Join(append(rest, done...), "\n")
}
