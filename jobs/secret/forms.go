package secret

import (
	"encoding/base64"
	"slices"
	"strings"
)

// shortestPart is the least length of a form that has only a part of a secret.
const shortestPart = 8

// spellings returns what to look for to find a secret: itself and each credential in it, plain and in base64.
func spellings(value string) []string {
	var found []string
	for _, part := range append(credentials(value), value) {
		if len(part) < shortest {
			continue
		}
		found = slices.Concat(found, inBase64(part), afterStrays(part))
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

// afterStrays returns what decoding makes of a value whose start forms an escape with a stray character
// before it, as "41ab" does in "100%41ab". Without these forms, the escapes in its remainder would hide it.
func afterStrays(value string) (forms []string) {
	for _, stray := range []string{"%", `\`} {
		if e := readEncoded(stray + value); e.length > 0 && len(stray+value)-e.length >= shortestPart {
			forms = append(forms, strings.Trim(encodings.undo(stray+value), layout))
		}
	}
	return forms
}

// inBase64 returns a value encoded alone, and within a longer text such as Basic
// credentials. There it can start at any of three places in a group of bytes, and
// each form is the characters that depend on the value alone.
func inBase64(value string) (forms []string) {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		alone := encoding.EncodeToString([]byte(value))
		forms = append(forms, alone, strings.TrimRight(alone, "="))
		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), value...))
			firstBit, endBit := 8*before, 8*(before+len(value))
			if form := encoded[(firstBit+5)/6 : endBit/6]; len(form) >= shortestPart {
				forms = append(forms, form)
			}
		}
	}
	return forms
}
