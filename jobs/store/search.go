package store

import (
	"cmp"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/text/words"
)

const (
	// maxTerms bounds what one text adds to the index, and what one search looks up.
	maxTerms, maxQueryTerms = 2000, 200
	// postingsRead bounds a search's work for a term: only its latest uses count.
	postingsRead = 300
	// maxFragment bounds the bytes that SearchText looks for. SQLite refuses a much longer pattern.
	maxFragment = 10_000
)

// Hit is a message that a search found. Scores compare within one search.
type Hit struct {
	ChatMessage
	Score float64
}

// term is a word's key in the index. It includes the owner, so no search reaches another's messages.
func term(owner, word string) int64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(owner + "\x00" + word))
	return int64(h.Sum64() >> 16)
}

// termList gives a text's terms as SQL: "(1),(2)".
func termList(owner, text string) string {
	if owner == "" {
		return ""
	}
	var terms []string
	for _, word := range words.Terms(text, maxTerms) {
		terms = append(terms, "("+strconv.FormatInt(term(owner, word), 10)+")")
	}
	slices.Sort(terms)
	return strings.Join(slices.Compact(terms), ",")
}

// SearchWords returns an owner's messages that share words with the query, best first. A rarer word counts for more.
func (r *Reader) SearchWords(owner, query string, limit int) []Hit {
	scores := map[int64]float64{}
	for _, word := range words.Terms(query, maxQueryTerms) {
		uses := column[int64](r, `SELECT message FROM terms WHERE term = $1 ORDER BY message DESC LIMIT $2`, term(owner, word), postingsRead)
		for _, id := range uses {
			scores[id] += math.Log(1 + postingsRead/float64(len(uses)))
		}
	}
	return r.best(owner, scores, limit)
}

// SearchText returns an owner's latest messages that hold the text, for what is
// no word of the index: a single Chinese character, or a part of a word.
func (r *Reader) SearchText(owner, text string, limit int) []ChatMessage {
	if owner == "" || len(text) > maxFragment {
		return nil
	}
	pattern := "%" + strings.NewReplacer(`!`, `!!`, `%`, `!%`, `_`, `!_`).Replace(text) + "%"
	like := r.db.like()
	if strings.ToLower(text) == strings.ToUpper(text) {
		like = "LIKE" // much faster on PostgreSQL
	}
	return r.messages(`WHERE owner = $1 AND text `+like+` $2 ESCAPE '!' ORDER BY at DESC, id DESC LIMIT $3`, owner, pattern, limit)
}

// best returns the messages with the highest scores; of equals, the later.
func (r *Reader) best(owner string, scores map[int64]float64, limit int) []Hit {
	ids := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a))
	})
	var hits []Hit
	for _, id := range ids[:min(limit, len(ids))] {
		if m, ok := first(r.messages(`WHERE id = $1`, id)); ok && m.Owner == owner {
			hits = append(hits, Hit{m, scores[id]})
		}
	}
	return hits
}
