package patch

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

var (
	commentToEnd   = regexp.MustCompile(`[ \t]*#[^\r\n]*`)
	tableHeader    = regexp.MustCompile(`^\s*\[`)
	commentOrBlank = regexp.MustCompile(`^\s*(#|$)`)
)

// SetOwner returns the settings with user, a Slack id, as the only owner. All
// comments, the BOM and the line endings stay.
func SetOwner(settingsText, user string) string {
	return setKey(settingsText, "owners", fmt.Sprintf("[%q]", user))
}

// SetDefault returns the settings with a top-level key set to a string, unless they have that key. The rest stays as with SetOwner.
func SetDefault(settingsText, key, value string) string {
	keys, err := toml.Decode(settingsText, &struct{}{})
	if err != nil || keys.IsDefined(key) {
		return settingsText
	}
	return setKey(settingsText, key, strconv.Quote(value))
}

// setKey sets a top-level key to a value that is written in TOML.
func setKey(settingsText, key, value string) string {
	mark := bomOf(settingsText)
	lines := slices.Collect(strings.Lines(settingsText[len(mark):]))
	start, end := placeOf(key, lines)

	before := strings.Join(lines[:start], "")
	statement := key + " = " + value + commentsOf(lines[start:end])
	if before != "" && !strings.HasSuffix(before, "\n") {
		statement = "\n" + statement
	}
	return mark + before + withEndingsOf(settingsText, statement) + strings.Join(lines[end:], "")
}

// placeOf returns the lines that set a key. If none does, it returns the
// empty range where one belongs: at a commented-out example, or else after the
// last top-level key or #:schema line.
func placeOf(key string, lines []string) (start, end int) {
	setsKey := regexp.MustCompile(`^\s*["']?` + key + `["']?\s*=`)
	showsKey := regexp.MustCompile(`^\s*#+\s*` + key + `\s*=`)
	example, afterKeys := -1, 0
	for ; start < len(lines) && !tableHeader.MatchString(lines[start]); start = end {
		end = start + statementLength(lines[start:])
		line := lines[start]
		switch {
		case setsKey.MatchString(line):
			return start, end
		case showsKey.MatchString(line):
			example = start
		case strings.HasPrefix(line, "#:") || !commentOrBlank.MatchString(line):
			afterKeys = end
		}
	}
	if example >= 0 {
		return example, example
	}
	return afterKeys, afterKeys
}

// statementLength returns how many lines the first statement takes, which is
// the fewest that parse. A broken statement counts as one line.
func statementLength(lines []string) int {
	for n := 1; n <= len(lines); n++ {
		if _, err := toml.Decode(strings.Join(lines[:n], ""), &struct{}{}); err == nil {
			return n
		}
	}
	return 1
}

// commentsOf returns what is left of a statement without its key and value: the
// end of its first line, then each later comment on a line of its own.
func commentsOf(lines []string) string {
	var out strings.Builder
	for i, line := range lines {
		comment := commentToEnd.FindString(line)
		if i == 0 {
			out.WriteString(comment)
		} else if comment != "" {
			out.WriteString("\n" + strings.TrimLeft(comment, " \t"))
		}
	}
	return out.String() + "\n"
}
