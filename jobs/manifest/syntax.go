package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
)

// MaxFileBytes is the size past which a file is refused unread.
const MaxFileBytes = 256 << 10

// parse reads text as TOML. The Doc is never nil.
func parse(path, text string) (*Doc, map[string]any, *Problem) {
	if line, message := unreadable(text); message != "" {
		return &Doc{path: path}, nil, &Problem{Path: path, Line: line, Message: message}
	}
	text = strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\r\n", "\n")
	doc, problem := locate(path, text)
	if problem != nil {
		return doc, nil, problem
	}
	var tree any
	if _, err := toml.Decode(text, &tree); err != nil {
		line, message := explain(err, text)
		return doc, nil, &Problem{Path: path, Line: line, Message: message}
	}
	table, _ := tree.(map[string]any)
	return doc, table, nil
}

// unreadable finds what rules out a file before any parsing. A git conflict is
// among them because one inside a multi-line string would parse.
func unreadable(text string) (line int, message string) {
	if len(text) > MaxFileBytes {
		return 0, fmt.Sprintf("the file is over the limit of %d KiB: make it smaller", MaxFileBytes>>10)
	}
	for content := range strings.Lines(text) {
		line++
		if !utf8.ValidString(content) || strings.Contains(content, "\x00") {
			return line, "the text is in another encoding: save as UTF-8"
		}
		if strings.HasPrefix(content, "<<<<<<< ") {
			return line, "a git conflict starts here: keep one side, and delete the <<<<<<<, ======= and >>>>>>> lines"
		}
	}
	return 0, ""
}

// explain turns the parser's error into a cause and a hint, judging by the
// line that it stopped on.
func explain(err error, text string) (line int, message string) {
	syntax, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return 0, err.Error()
	}
	// Position.Line is one too many when a line's end is the surprise.
	last := syntax.Position.Start + max(syntax.Position.Len-1, 0)
	line = strings.Count(text[:min(max(last, 0), len(text))], "\n") + 1
	if hint := diagnose(strings.Split(text, "\n")[line-1]); hint != "" {
		return line, hint
	}
	return line, "this is not valid TOML: " + syntax.Message
}

// Input methods and word processors put each of lookalikes for the character
// at the same place in plainForms.
const (
	lookalikes = "“”＂「」‘’＇＝，［］【】｛｝．。＃：\u3000\u00a0"
	plainForms = `"""""'''=,[][]{}..#=  `
	quoteLikes = "“”＂‘’＇"
)

const backslashHint = `a backslash starts an escape between double quotes: use single quotes, like 'C:\Users\me', or double it`

var (
	closedString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'`)
	comment      = regexp.MustCompile(`(^|[^=\s])\s*#.*`)
	goodEscape   = regexp.MustCompile(`\\(?:[btnfre"\\]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|\s*$)`)
	bareValue    = regexp.MustCompile(`([\w.-]+)\s*=\s*([^\s\[{,}` + lookalikes + `][^,}` + lookalikes + `]*)`)
	bareEntry    = regexp.MustCompile(`=\s*\[(?:\s*\[\]\s*,)*\s*[\pL@]`)
	foreignName  = regexp.MustCompile(`^[^=]*?([\w-]*[^\x00-\x7f][\pL\pN_-]*)`)
	colonPair    = regexp.MustCompile(`^\s*([\w.-]+)\s*:`)
	conflictMark = regexp.MustCompile(`^(={7}|>{7})`)
)

// diagnose names the usual slip on a line that does not parse, or returns "".
// It never repeats a value that could be a secret.
func diagnose(line string) string {
	if strings.Contains(line, "\r") {
		return "the lines end in a carriage return alone: save with LF or CRLF line endings"
	}
	if strings.HasPrefix(line, "```") {
		return "this is a Markdown fence, copied with the text: delete the ``` lines"
	}
	if hasBadEscape(line) {
		return backslashHint
	}
	code := comment.ReplaceAllString(closedString.ReplaceAllString(line, "[]"), "$1")
	if i := strings.IndexAny(code, quoteLikes); i >= 0 {
		return lookalikeHint(code[i:])
	}
	if strings.ContainsAny(code, `"'`) {
		return `a quote is left open: close it, or put text of several lines between """ and """`
	}
	if hint := bareValueHint(code); hint != "" {
		return hint
	}
	if i := strings.IndexAny(code, lookalikes); i >= 0 {
		return lookalikeHint(code[i:])
	}
	if match := foreignName.FindStringSubmatch(code); match != nil {
		return fmt.Sprintf("a name with letters beyond A to Z needs quotes: write %q", match[1])
	}
	if match := colonPair.FindStringSubmatch(code); match != nil {
		return fmt.Sprintf("a key takes an equals sign, not a colon: write %s = …", match[1])
	}
	if bareEntry.MatchString(code) {
		return `text in a list needs quotes, like ["a", "b"]`
	}
	if conflictMark.MatchString(code) {
		return "this line is left from a git conflict: delete it"
	}
	return ""
}

func hasBadEscape(line string) bool {
	escaping := closedString.ReplaceAllStringFunc(line, func(text string) string {
		if text[0] == '\'' {
			return ""
		}
		return text
	})
	return strings.Contains(goodEscape.ReplaceAllString(escaping, ""), `\`)
}

// lookalikeHint names the first character of text, which is one of lookalikes.
func lookalikeHint(text string) string {
	r, _ := utf8.DecodeRuneInString(text)
	plain := plainForms[utf8.RuneCountInString(lookalikes[:strings.IndexRune(lookalikes, r)])]
	if plain == ' ' {
		return fmt.Sprintf("this line has a special space (%U): type a plain one", r)
	}
	return fmt.Sprintf("%c is curly or full-width punctuation: switch to English input and type %c", r, plain)
}

func bareValueHint(code string) string {
	for _, match := range bareValue.FindAllStringSubmatch(code, -1) {
		key, value := match[1], strings.TrimSpace(match[2])
		if _, err := toml.Decode("v = "+value, new(any)); err == nil {
			continue
		}
		if lower := strings.ToLower(value); lower == "true" || lower == "false" {
			return fmt.Sprintf("true and false are in lower case: write %s = %s", key, lower)
		}
		if !durationForm.MatchString(value) && !timeOfDayForm.MatchString(value) {
			value = "…"
		}
		return fmt.Sprintf("the value needs quotes: write %s = %q", key, value)
	}
	return ""
}
