package store

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// shortlist is how many of the nearest sketches a search compares in full.
const shortlist = 100

// embedded is the last message that has a vector, and the model that made it.
type embedded struct {
	Model   string `json:"model"`
	Through int64  `json:"through"`
}

const embeddedFact = Fact[embedded]("embedded")

// Unembedded returns owners' messages that have no vector from this model yet, oldest first.
func (r *Reader) Unembedded(model string, limit int) []ChatMessage {
	done := embeddedFact.Get(r)
	if done.Model != model {
		done.Through = 0
	}
	return r.messages(`WHERE id > $1 AND owner <> '' ORDER BY id LIMIT $2`, done.Through, limit)
}

// SaveVectors stores the vectors of the messages that Unembedded returned.
func (w *Tx) SaveVectors(model string, messages []ChatMessage, vectors [][]float32) {
	if len(messages) == 0 {
		return
	}
	for i, vector := range vectors {
		whole, _ := binary.Append(nil, binary.LittleEndian, vector)
		w.exec(`INSERT INTO vectors (message, owner, model, sketch, vector) SELECT id, owner, $2, $3, $4 FROM messages WHERE id = $1
			ON CONFLICT (message) DO UPDATE SET model = excluded.model, sketch = excluded.sketch, vector = excluded.vector`,
			messages[i].ID, model, sketch(vector), whole)
	}
	embeddedFact.Set(w, embedded{Model: model, Through: messages[len(messages)-1].ID})
}

// SearchMeaning returns an owner's messages nearest to the vector, scored by
// cosine. It scans one bit of each dimension, and reads only the nearest in full.
func (r *Reader) SearchMeaning(owner, model string, query []float32, limit int) []Hit {
	type candidate struct {
		id       int64
		distance int
	}
	var (
		nearest []candidate
		id      int64
		raw     sql.RawBytes
	)
	nearer := func(a, b candidate) int { return cmp.Or(a.distance-b.distance, cmp.Compare(b.id, a.id)) }
	wanted := sketch(query)
	r.each(`SELECT message, sketch FROM vectors WHERE model = $1 AND owner = $2`, []any{model, owner}, []any{&id, &raw}, func() {
		if len(raw) != len(wanted) {
			return
		}
		c := candidate{id, hamming(raw, wanted)}
		if len(nearest) < shortlist || nearer(c, nearest[shortlist-1]) < 0 {
			place, _ := slices.BinarySearchFunc(nearest, c, nearer)
			nearest = slices.Insert(nearest[:min(len(nearest), shortlist-1)], place, c)
		}
	})

	scores, vector := map[int64]float64{}, make([]float32, len(query))
	for _, c := range nearest {
		whole := scalar[[]byte](r, `SELECT vector FROM vectors WHERE message = $1`, c.id)
		if n, err := binary.Decode(whole, binary.LittleEndian, vector); err == nil && n == len(whole) {
			scores[c.id] = cosine(query, vector)
		}
	}
	return r.best(owner, scores, limit)
}

// sketch keeps the sign of each dimension, in whole 64-bit words.
func sketch(vector []float32) []byte {
	signs := make([]byte, (len(vector)+63)/64*8)
	for i, x := range vector {
		if x > 0 {
			signs[i/8] |= 1 << (i % 8)
		}
	}
	return signs
}

func hamming(a, b []byte) (distance int) {
	for i := 0; i < len(a); i += 8 {
		distance += bits.OnesCount64(binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]))
	}
	return distance
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	if ab == 0 {
		return 0
	}
	return ab / math.Sqrt(aa*bb)
}
