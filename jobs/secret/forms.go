package secret

import (
	"encoding/base64"
	"slices"
	"strings"
)

// spellings returns what to look for to find a secret: itself and each credential in it, plain and in base64.
func spellings(value string) []string {
	var found []string
	for _, part := range append(credentials(value), value) {
		if len(part) < shortest {
			continue
		}
		found = append(found, inBase64(part)...)
		// What looks like an escape in a secret is undone along with the real ones around it.
		for range maxDecodings + 1 {
			shown := colours.undo(part)
			found = append(found, strings.Trim(part, layout), strings.Trim(shown, layout))
			part = encodings.undo(shown)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(text string) bool { return len(text) < shortest })
}

// inBase64 returns a value encoded alone, and within a longer text such as Basic
// credentials. There it can start at any of three places in a group of bytes, and
// each form is the characters that depend on the value alone.
func inBase64(value string) (forms []string) {
	const shortestForm = 8
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		alone := encoding.EncodeToString([]byte(value))
		forms = append(forms, alone, strings.TrimRight(alone, "="))
		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), value...))
			firstBit, endBit := 8*before, 8*(before+len(value))
			if form := encoded[(firstBit+5)/6 : endBit/6]; len(form) >= shortestForm {
				forms = append(forms, form)
			}
		}
	}
	return forms
}
