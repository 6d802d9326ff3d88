package patch

import (
	"errors"
	"fmt"
	"strings"
)

const bom = "\uFEFF"

// plain returns text as a model writes it: with no BOM, and LF for CRLF.
func plain(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, bom), "\r\n", "\n")
}

// withEndingsOf returns plain text with the line ending of the file's first line.
func withEndingsOf(file, text string) string {
	if first, _, ok := strings.Cut(file, "\n"); ok && strings.HasSuffix(first, "\r") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func bomOf(file string) string {
	if strings.HasPrefix(file, bom) {
		return bom
	}
	return ""
}

// replaceOnce replaces the only occurrence of old, whatever its line endings,
// and leaves every other byte of the file as it is.
func replaceOnce(file, old, replacement string) (string, error) {
	text := plain(file)
	start := strings.Index(text, old)
	if start < 0 {
		return "", errors.New(`"old" is not in the file: read the file again, and copy the text exactly, with its spaces`)
	}
	if next := strings.Index(text[start+1:], old); next >= 0 {
		return "", fmt.Errorf(`"old" occurs more than once, at lines %d and %d: add the lines around it until it is unique`,
			lineAt(text, start), lineAt(text, start+1+next))
	}
	return file[:fileOffset(file, start)] + withEndingsOf(file, replacement) + file[fileOffset(file, start+len(old)):], nil
}

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:offset], "\n")
}

// fileOffset maps an offset in plain(file) to one in file.
func fileOffset(file string, offset int) int {
	at := len(bomOf(file))
	for range offset {
		if strings.HasPrefix(file[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}
