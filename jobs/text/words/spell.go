package words

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the known name that word most likely stands for, or "" when
// none is close. Case is ignored, and the earlier of two equal matches wins.
func Closest(word string, known []string) string {
	typed := []rune(strings.ToLower(word))
	best, limit := "", tolerance(len(typed))
	for _, name := range known {
		candidate := []rune(strings.ToLower(name))
		if max(len(candidate)-len(typed), len(typed)-len(candidate)) > limit {
			continue
		}
		if slips := distance(typed, candidate); slips <= limit {
			best, limit = name, slips-1
		}
	}
	return best
}

// tolerance is how many slips a word of that length survives.
func tolerance(length int) int {
	if length < 2 {
		return 0
	}
	return min(max(length/3, 1), 3)
}

// distance is the edit distance, but counts two swapped neighbours as one slip.
func distance(a, b []rune) int {
	edits := levenshtein.ComputeDistance(string(a), string(b))
	if edits != 2 || len(a) != len(b) {
		return edits
	}
	i := 0
	for a[i] == b[i] {
		i++
	}
	if a[i] == b[i+1] && a[i+1] == b[i] && slices.Equal(a[i+2:], b[i+2:]) {
		return 1
	}
	return edits
}
