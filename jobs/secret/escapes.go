package secret

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/post"
)

// maxEntity is the length of HTML's longest entity.
const maxEntity = len("&CounterClockwiseContourIntegral;")

var (
	// encodings are the escapes of JSON, URLs and HTML.
	encodings = &layer{nextEncoded, readEncoded}
	// colours are colour codes, and single control characters.
	colours = &layer{nextControl, readColour}
	// terminalEscapes are all that a terminal obeys and does not show.
	terminalEscapes = &layer{nextControl, func(text string) escape { return escape{length: post.EscapeLength(text)} }}
)

// readColour takes for a colour also the erasure of the line's end, which grep writes after each.
func readColour(text string) escape {
	if strings.HasPrefix(text, "\x1b[") {
		if length := post.EscapeLength(text); text[length-1] == 'm' || text[length-1] == 'K' {
			return escape{length: length}
		}
	}
	return escape{length: post.ControlLength(text)}
}

// hasOtherEscape reports whether undoing terminalEscapes takes out more than undoing colours does.
func hasOtherEscape(text string) bool {
	for at, e := range colours.escapes(text) {
		if e.length <= len("\u009b") && e.length != post.EscapeLength(text[at:]) {
			return true
		}
	}
	return false
}

func readEncoded(text string) escape {
	switch text[0] {
	case '%':
		return readByte(text, len("%"))
	case '&':
		return readEntity(text)
	case '\\':
		return readBackslash(text)
	}
	return escape{}
}

// readBackslash reads JSON's escapes, and those that Go and Python add when they quote a string.
func readBackslash(text string) escape {
	if len(text) < 2 {
		return escape{}
	}
	switch text[1] {
	case '"', '\\', '/', '\'':
		return runeEscape(2, rune(text[1]))
	case 'b', 'f', 'n', 'r', 't':
		return runeEscape(2, rune("\b\f\n\r\t"[strings.IndexByte("bfnrt", text[1])]))
	case 'x':
		return readByte(text, len(`\x`))
	case 'U':
		return runeEscape(10, hexAt(text, 2, 8))
	case 'u':
		r := hexAt(text, 2, 4)
		if utf16.IsSurrogate(r) && strings.HasPrefix(text[6:], `\u`) {
			if paired := utf16.DecodeRune(r, hexAt(text, 8, 4)); paired != utf8.RuneError {
				return runeEscape(12, paired)
			}
		}
		if utf16.IsSurrogate(r) { // Half a pair stays, to meet the other once a colour between them is gone.
			return escape{length: 6, size: 6}
		}
		return runeEscape(6, r)
	}
	return escape{}
}

// readByte reads two hexadecimal digits after a prefix of so many bytes.
func readByte(text string, prefix int) escape {
	value := hexAt(text, prefix, 2)
	if value < 0 {
		return escape{}
	}
	return escape{length: prefix + 2, size: 1, char: value}
}

func readEntity(text string) escape {
	end := 1
	for end < min(len(text), maxEntity) && (text[end] == '#' || isAlphanumeric(text[end])) {
		end++
	}
	if end == len(text) || text[end] != ';' {
		return escape{}
	}
	entity := text[:end+1]
	switch entity { // Pages are full of these, and the general way allocates.
	case "&amp;":
		return runeEscape(len(entity), '&')
	case "&quot;":
		return runeEscape(len(entity), '"')
	case "&lt;":
		return runeEscape(len(entity), '<')
	case "&gt;":
		return runeEscape(len(entity), '>')
	}
	if digits, numeric := strings.CutPrefix(text[:end], "&#"); numeric {
		base := 10
		if strings.HasPrefix(digits, "x") || strings.HasPrefix(digits, "X") {
			digits, base = digits[1:], 16
		}
		value, err := strconv.ParseInt(digits, base, 32)
		if err != nil {
			return escape{}
		}
		return runeEscape(len(entity), rune(value))
	}
	decoded := html.UnescapeString(entity)
	if r, size := utf8.DecodeRuneInString(decoded); size == len(decoded) {
		return runeEscape(len(entity), r)
	}
	return escape{}
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// runeEscape returns no escape if r is no character.
func runeEscape(length int, r rune) escape {
	if !utf8.ValidRune(r) {
		return escape{}
	}
	return escape{length, utf8.RuneLen(r), r}
}

// hexAt returns the value of so many hexadecimal digits at a place in text. It is negative if they are not there.
func hexAt(text string, at, digits int) rune {
	if at+digits > len(text) {
		return -1
	}
	var value rune
	for _, c := range []byte(text[at : at+digits]) {
		switch {
		case '0' <= c && c <= '9':
			value = value<<4 | rune(c-'0')
		case 'a' <= c && c <= 'f':
			value = value<<4 | rune(c-'a'+10)
		case 'A' <= c && c <= 'F':
			value = value<<4 | rune(c-'A'+10)
		default:
			return -1
		}
	}
	return value
}
