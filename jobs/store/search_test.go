package store_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func recalled(hits []store.Hit) []string {
	return each(hits, func(h store.Hit) string { return h.Text })
}

func TestSearchWords(t *testing.T) {
	const contract, invoice, mixed, lunch = "客戶的合約下週五到期", "The invoices were sent on Friday", "Acme的報價單 and its invoice", "午餐吃牛肉麵"
	write(t, storetest.Open(t), func(w *store.Tx) {
		say(w, "U1", contract, invoice, mixed, lunch, "", "the of and")
		say(w, "U2", "機密合約 secret invoice")
		say(w, "", "a member's 合約 invoice")
		for query, want := range map[string][]string{
			"合約":              {contract},
			"那份合約什麼時候到期？":     {contract},
			"INVOICE":         {mixed, invoice},
			"invoiced friday": {invoice, mixed},
			"ａｃｍｅ":            {mixed},
			"報價 invoice":      {mixed, invoice},
			"機密 secret":       nil,
			"the":             nil,
			"":                nil,
			`"%'); --`:        nil,
		} {
			equal(t, query, recalled(w.SearchWords("U1", query, 9)), want)
		}
		equal(t, "limited", recalled(w.SearchWords("U1", "invoice", 1)), []string{mixed})
		equal(t, "with no owner", recalled(w.SearchWords("", "合約 invoice", 9)), nil)
	})
}

func TestRareWordOutweighsACommonOne(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		say(w, "U1", "the zeppelin")
		for i := range 400 {
			say(w, "U1", fmt.Sprint("weekly meeting ", i))
		}
		equal(t, "best", recalled(w.SearchWords("U1", "weekly zeppelin meeting", 2)), []string{"the zeppelin", "weekly meeting 399"})
	})
}

func TestLongTextIsIndexedAndForgottenWhole(t *testing.T) {
	s := newSite(t)
	db := s.open(t)
	var long strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&long, "w%d ", i)
	}
	write(t, db, func(w *store.Tx) {
		w.AddNote(store.Note{Owner: "U1", Kind: store.FactNote, Text: long.String()})
		w.SaveVectors("m", w.Unembedded("m", 1), [][]float32{{1}})
		equal(t, "hits", len(w.SearchWords("U1", long.String(), 9)), 1)
		w.DeleteNote("U1", w.Notes("U1", store.FactNote, 1)[0].ID)
	})
	rows := s.rows(t)
	equal(t, "rows left", []int{rows["notes"], rows["messages"], rows["terms"], rows["vectors"]}, []int{0, 0, 0, 0})
}

func TestSearchText(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		say(w, "U1", "我的貓生病了", "up 50% on PostgreSQL", "up 500 on a_b!", `axb c:\dir`)
		say(w, "U2", "別人的貓")
		say(w, "", "成員的貓")
		for text, want := range map[string][]string{
			"貓": {"我的貓生病了"}, "50%": {"up 50% on PostgreSQL"}, "gresql": {"up 50% on PostgreSQL"},
			"a_b": {"up 500 on a_b!"}, "!": {"up 500 on a_b!"}, `\d`: {`axb c:\dir`},
			"up": {"up 500 on a_b!", "up 50% on PostgreSQL"}, strings.Repeat("長", 20_000): nil,
		} {
			equal(t, fmt.Sprintf("%.9s", text), texts(w.SearchText("U1", text, 9)), want)
		}
		equal(t, "with no owner", texts(w.SearchText("", "貓", 9)), nil)
	})
}

func randomVector(random *rand.Rand, dimensions int) []float32 {
	vector := make([]float32, dimensions)
	for i := range vector {
		vector[i] = float32(random.NormFloat64())
	}
	return vector
}

// near returns the vector with so much noise added.
func near(random *rand.Rand, vector []float32, noise float32) []float32 {
	moved := randomVector(random, len(vector))
	for i := range moved {
		moved[i] = vector[i] + noise*moved[i]
	}
	return moved
}

func TestSearchMeaningFindsTheNearestAmongMany(t *testing.T) {
	const dimensions = 300 // not a whole number of 64-bit words
	random := rand.New(rand.NewPCG(1, 2))
	query := randomVector(random, dimensions)
	planted := map[string][]float32{"same": query, "close": near(random, query, 0.5), "related": near(random, query, 1.5), "another's": query}
	db := storetest.Open(t)
	write(t, db, func(w *store.Tx) {
		say(w, "U1", "related", "same", "close")
		say(w, "U2", "another's")
		for i := range 600 {
			say(w, "U1", fmt.Sprint(i))
		}
		messages := w.Unembedded("m", 1000)
		w.SaveVectors("m", messages, each(messages, func(m store.ChatMessage) []float32 {
			if vector, ok := planted[m.Text]; ok {
				return vector
			}
			return randomVector(random, dimensions)
		}))
	})
	read(t, db, func(r *store.Reader) {
		hits := r.SearchMeaning("U1", "m", query, 3)
		equal(t, "nearest", recalled(hits), []string{"same", "close", "related"})
		if len(hits) > 0 && math.Abs(hits[0].Score-1) > 1e-6 {
			t.Errorf("a vector's cosine with itself is %v", hits[0].Score)
		}
		equal(t, "another owner", recalled(r.SearchMeaning("U2", "m", query, 3)), []string{"another's"})
		equal(t, "another model", recalled(r.SearchMeaning("U1", "other", query, 3)), nil)
		equal(t, "far fewer dimensions", recalled(r.SearchMeaning("U1", "m", query[:64], 3)), nil)
		equal(t, "one dimension fewer", recalled(r.SearchMeaning("U1", "m", query[1:], 3)), nil)
	})
}

func TestEmbeddingGoesOnWhereItStopped(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		w.SaveVectors("m", nil, nil)
		say(w, "U1", "one")
		say(w, "", "nobody's")
		w.AddNote(store.Note{Owner: "U1", Kind: store.FactNote, Text: "two"})
		say(w, "U1", "three")
		batch := w.Unembedded("m", 2)
		equal(t, "first batch", texts(batch), []string{"one", "two"})

		w.DeleteNote("U1", w.Notes("U1", store.FactNote, 1)[0].ID) // while the model is asked
		w.SaveVectors("m", batch, [][]float32{{1, 0}, {0, 1}})
		equal(t, "second batch", texts(w.Unembedded("m", 2)), []string{"three"})
		equal(t, "found", recalled(w.SearchMeaning("U1", "m", []float32{0, 1}, 9)), []string{"one"})

		batch = w.Unembedded("new", 9)
		equal(t, "for a new model", texts(batch), []string{"one", "three"})
		w.SaveVectors("new", batch, [][]float32{{1, 0}, {0, 1}})
		equal(t, "found by the new", recalled(w.SearchMeaning("U1", "new", []float32{0, 1}, 9)), []string{"three", "one"})
		equal(t, "found by the old", recalled(w.SearchMeaning("U1", "m", []float32{0, 1}, 9)), nil)
	})
}
