package openclaw

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/titanous/json5"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 32 << 20
	// maxBrackets keeps the parser, which recurses, within its stack.
	maxBrackets   = 250_000
	exportCommand = "`openclaw cron list --all --json > jobs.json`"
	storeHint     = "give cron/jobs.json, the folder that holds openclaw.json, or the output of " + exportCommand
)

var jobsKey = regexp.MustCompile(`["']?\bjobs["']?\s*:`)

// document is a parsed JSON or JSON5 file.
type document struct {
	path, text string
	value      any
}

// readText returns a file as UTF-8. A BOM may say that it is UTF-16, as PowerShell writes it.
func readText(path string) (string, error) {
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
		return "", fmt.Errorf("%s is not a plain file of at most %d MiB: %s", path, maxFileBytes>>20, storeHint)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read (%w): check the path, and its permissions", path, errors.Unwrap(err))
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	return text, err
}

func parse(path string) (document, error) {
	text, err := readText(path)
	doc := document{path: path, text: text}
	switch {
	case err != nil:
		return doc, err
	case strings.HasPrefix(text, "SQLite format 3"):
		return doc, doc.errorAt(0, "this is a database: export the jobs with "+exportCommand)
	case strings.TrimSpace(text) == "":
		return doc, doc.errorAt(0, "the file is empty: "+storeHint)
	case strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets:
		return doc, doc.errorAt(0, fmt.Sprintf("the file has over %d objects and lists: split it", maxBrackets))
	}
	// The only other error is a number out of range, which is left null.
	if wrong, ok := errors.AsType[*json5.SyntaxError](json5.Unmarshal([]byte(text), &doc.value)); ok {
		return doc, doc.errorAt(int(wrong.Offset)-1, "this is not JSON ("+wrong.Error()+"): mend it there, or "+storeHint)
	}
	return doc, nil
}

// errorAt names the line and column of a byte offset.
func (d document) errorAt(offset int, message string) error {
	before := d.text[:max(0, min(offset, len(d.text)))]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Errorf("%s:%d:%d: %s", d.path, strings.Count(before, "\n")+1, column, message)
}

// jobs returns the entries of a store: {"jobs": […]}, or the bare list.
func (d document) jobs() ([]any, error) {
	value, keyed := peek(d.value).values["jobs"]
	if !keyed {
		value = d.value
	}
	list, isList := value.([]any)
	isJob := func(entry any) bool { return peek(entry).has("payload", "schedule") }
	if keyed && value == nil || isList && (keyed || len(list) == 0 || slices.ContainsFunc(list, isJob)) {
		return list, nil
	}
	if place := jobsKey.FindStringIndex(d.text); keyed && place != nil {
		return nil, d.errorAt(place[0], `"jobs" is not a list, as it is in a job store: `+storeHint)
	}
	return nil, d.errorAt(len(d.text)-len(strings.TrimLeft(d.text, " \t\r\n")), `this is no job store, since it has no "jobs": `+storeHint)
}
