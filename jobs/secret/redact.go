package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// hider replaces each secret, and each credential within one, in every form in which it may come back.
func redactor(secrets []string) *strings.Replacer {
	var forms []string
	for _, value := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		for _, part := range append(credentials(value), value) {
			if len(part) >= shortest {
				forms = append(forms, part, url.QueryEscape(part), url.PathEscape(part))
				forms = append(forms, inJSON(part)...)
				forms = append(forms, inBase64(part)...)
			}
		}
	}
	// The replacer tries them in order, and a longer one hides more.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, Redacted)
	}
	return strings.NewReplacer(pairs...)
}

// inJSON returns a value as JSON strings hold it. Encoders differ on whether to escape HTML's characters, and the slash.
func inJSON(value string) (forms []string) {
	for _, escapeHTML := range []bool{false, true} {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapeHTML)
		_ = encoder.Encode(value) // A string always encodes.
		form := strings.TrimSuffix(quoted.String()[1:], "\"\n")
		forms = append(forms, form, strings.ReplaceAll(form, "/", `\/`))
	}
	return forms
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
