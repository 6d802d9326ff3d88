package command

import (
	"regexp"
	"strings"

	"github.com/google/shlex"

	"github.com/vigil/vigil/jobs/message"
)

// otherDashes are what phones and input methods type in place of "-" or "--".
const otherDashes = "‐‑‒–—―−﹣－"

var (
	// plainQuotes undoes what keyboards do to quotes and spaces.
	plainQuotes = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'", "\u3000", " ", "\u00a0", " ")
	// typedFlag matches a flag after any dashes. A short flag is one letter, and may have its number attached.
	typedFlag = regexp.MustCompile(`^[-` + otherDashes + `]+(?s:([a-z]\d*)|([a-z-]+(?:=.*)?))$`)
)

// split cuts a typed line into a command and its arguments. The dashes before a
// flag are mended; those inside a name or a value stay as they were typed.
func split(line string) ([]string, error) {
	words, err := shlex.Split(plainQuotes.Replace(line))
	if err != nil {
		return nil, message.Error("cmd.openQuote")
	}
	if len(words) > 0 && strings.TrimPrefix(words[0], "/") == "vigil" {
		words = words[1:]
	}
	for i, word := range words {
		if word == "--" || word == "—" {
			words[i] = "--"
			break
		}
		flag := typedFlag.FindStringSubmatch(word)
		switch {
		case flag == nil:
		case flag[1] != "":
			words[i] = "-" + flag[1]
		default:
			words[i] = "--" + flag[2]
		}
	}
	return words, nil
}

// plainDashes returns a name or a date as it was before a keyboard changed its dashes.
func plainDashes(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(otherDashes, r) {
			return '-'
		}
		return r
	}, strings.ReplaceAll(text, "—", "--"))
}
