package page

import (
	"encoding/hex"
	"strings"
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
	return string(data), len(data) > 0 && utf8.Valid(data)
}

// unscrambleLink returns the mailto: address that a link stands for, or else the link.
func unscrambleLink(href string) string {
	if _, scrambled, found := strings.Cut(href, "/email-protection#"); found {
		if address, ok := unscramble(scrambled); ok {
			return "mailto:" + address
		}
	}
	return href
}
