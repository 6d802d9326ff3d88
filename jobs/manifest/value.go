package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Argv is a program and its arguments. Written as one string, it is a script
// for sh -c.
type Argv []string

var shellWord = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// String writes a as it would be typed at a shell.
func (a Argv) String() string {
	if len(a) == 3 && a[0] == "sh" && a[1] == "-c" {
		return a[2]
	}
	words := make([]string, len(a))
	for i, word := range a {
		if !shellWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}

// UnmarshalTOML implements toml.Unmarshaler.
func (a *Argv) UnmarshalTOML(value any) error {
	if script, ok := value.(string); ok && strings.TrimSpace(script) != "" {
		*a = Argv{"sh", "-c", script}
		return nil
	}
	list, _ := value.([]any)
	if len(list) == 0 || list[0] == "" {
		return errors.New(`write a command, like "df -h" or ["df", "-h"]`)
	}
	*a = make(Argv, len(list))
	for i, item := range list {
		word, ok := item.(string)
		if !ok {
			return fmt.Errorf("every argument is text: put %s in quotes", written(item))
		}
		(*a)[i] = word
	}
	return nil
}

// Session is the history that a turn reads and writes: Main, Isolated or
// "session:<name>". It is empty for a payload that uses no model.
type Session string

// The sessions that need no name.
const (
	Main     Session = "main"
	Isolated Session = "isolated"
)

var sessionForm = regexp.MustCompile(`^(main|isolated|session:\S+)$`)

// Name returns the name in "session:<name>", and whether s has that form.
func (s Session) Name() (string, bool) {
	if name, ok := strings.CutPrefix(string(s), "session:"); ok {
		return name, true
	}
	return "", false
}

// UnmarshalTOML implements toml.Unmarshaler.
func (s *Session) UnmarshalTOML(value any) error {
	text := written(value)
	if sessionForm.MatchString(text) {
		*s = Session(text)
		return nil
	}
	if meant := Suggest(text, names(Main, Isolated)); meant != "" {
		return fmt.Errorf("unknown value %q: did you mean %q?", text, meant)
	}
	return fmt.Errorf(`unknown value %s: write "main", "isolated" or "session:<name>", with no spaces in the name`, quoted(value))
}

// written returns a parsed value as text, so that a bare time and a quoted one
// are read alike. Lists and tables are only hinted at.
func written(value any) string {
	switch v := value.(type) {
	case []any, []map[string]any:
		return "[…]"
	case map[string]any:
		return "{…}"
	case time.Time:
		// The parser marks what lacks an offset by the name of its zone.
		switch v.Location().String() {
		case "time-local":
			return v.Format(time.TimeOnly)
		case "date-local":
			return v.Format(time.DateOnly)
		case "datetime-local":
			return v.Format(time.DateTime)
		}
		return v.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

// quoted is written, with quotes around a string.
func quoted(value any) string {
	if text, ok := value.(string); ok {
		return strconv.Quote(text)
	}
	return written(value)
}
