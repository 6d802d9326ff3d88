package feed

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/itlightning/dateparse"
)

const maxDate = 80 // bytes

// firstDate returns, in UTC, the first of the texts that is a date, or the zero time.
func firstDate(texts ...string) time.Time {
	for _, text := range texts {
		if text == "" || len(text) > maxDate {
			continue
		}
		t, err := dateparse.ParseIn(withOffset(text), time.UTC, dateparse.RetryAmbiguousDateWithSwap(true))
		if t = t.UTC(); err == nil && t.Year() > 1 && t.Year() <= 9999 {
			return t
		}
	}
	return time.Time{}
}

// withOffset spells out a zone's name, which Go would otherwise read as UTC.
// An ambiguous one such as CST means what RFC 822 says.
func withOffset(date string) string {
	words := strings.Fields(strings.Replace(date, ",", ", ", 1))
	for i, word := range words {
		if hours, err := strconv.Atoi(strings.TrimPrefix(word, "GMT")); err == nil && word[0] == 'G' && len(word) <= len("GMT+10") {
			words[i] = fmt.Sprintf("%+03d00", hours)
		}
		switch word {
		case "UT", "Z":
			words[i] = "+0000"
		case "EDT":
			words[i] = "-0400"
		case "EST", "CDT":
			words[i] = "-0500"
		case "CST", "MDT":
			words[i] = "-0600"
		case "MST", "PDT":
			words[i] = "-0700"
		case "PST":
			words[i] = "-0800"
		case "CET", "BST":
			words[i] = "+0100"
		case "CEST":
			words[i] = "+0200"
		case "HKT", "SGT":
			words[i] = "+0800"
		case "JST", "KST":
			words[i] = "+0900"
		}
	}
	return strings.Join(words, " ")
}
