package page

import (
	"encoding/hex"
	"html"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unscramble reads a mail address that is kept from harvesters as hexadecimal: a key, which
// differs at each visit, and then each byte XORed with it. A script undoes this in a browser.
func unscramble(scrambled string) (address string, ok bool) {
	if scrambled == "" {
		return "", false
	}
	data, err := hex.DecodeString(scrambled)
	if err != nil {
		return "", false
	}
	key, data := data[0], data[1:]
	for i := range data {
		data[i] ^= key
	}
	address = unescapeAddress(string(data))
	return address, address != "" && utf8.ValidString(address) && !strings.ContainsFunc(address, unicode.IsControl)
}

// unscrambleLink returns a link with the mail address in it, if there is one, in plain letters.
func unscrambleLink(href string) string {
	const decoder = "/email-protection#"
	if target, scrambled, found := strings.Cut(href, decoder); found {
		if address, ok := unscramble(scrambled); ok {
			return target + decoder + address
		}
	}
	if strings.HasPrefix(href, "mailto:") {
		return unescapeAddress(href)
	}
	return href
}

// unescapeAddress undoes a second escaping of a mail address's letters, which picks decimal or hexadecimal by chance.
func unescapeAddress(address string) string {
	address = strings.ReplaceAll(address, "&%23", "&#")
	if !strings.Contains(address, "&#") {
		return address
	}
	return html.UnescapeString(address)
}
