package delta_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/text/delta"
)

// noise does not compress, so whatever is saved on it comes from the base.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // It never fails.
	return data
}

func TestATextCostsAboutWhatDiffers(t *testing.T) {
	base := noise(1, 500<<10)
	for name, c := range map[string]struct {
		text     []byte
		maxBytes int
	}{
		"the same":            {base, 500},
		"a word in front":     {slices.Concat([]byte("word"), base), 500},
		"a new middle":        {slices.Concat(base[:200<<10], noise(2, 1000), base[201<<10:]), 2000},
		"its halves swapped":  {slices.Concat(base[250<<10:], base[:250<<10]), 1000},
		"nothing in common":   {noise(3, 1000), 1100},
		"nothing left at all": {nil, 20},
	} {
		t.Run(name, func(t *testing.T) {
			data := delta.Encode(c.text, base)
			if len(data) > c.maxBytes {
				t.Errorf("it takes %d bytes, want at most %d", len(data), c.maxBytes)
			}
			text, err := delta.Decode(data, base)
			assert.NoError(t, err)
			assert.Equal(t, "it comes back", bytes.Equal(text, c.text), true)
		})
	}
}

func TestDamageIsAnError(t *testing.T) {
	base := noise(1, 4000)
	data := delta.Encode(slices.Concat(base, noise(2, 100)), base)
	flipped := slices.Clone(data)
	flipped[len(data)/2] ^= 1
	for name, c := range map[string]struct{ data, base []byte }{
		"another base":  {data, noise(3, 4000)},
		"no base":       {data, nil},
		"cut short":     {data[:len(data)-1], base},
		"a flipped bit": {flipped, base},
	} {
		if _, err := delta.Decode(c.data, c.base); err == nil {
			t.Errorf("%s: there is no error", name)
		}
	}
}

func FuzzATextComesBack(f *testing.F) {
	f.Add([]byte("The price is $39."), []byte("The price is $35."))
	f.Add([]byte("a"), []byte("b"))
	f.Add(noise(1, 20<<10), []byte{})
	f.Fuzz(func(t *testing.T, text, base []byte) {
		got, err := delta.Decode(delta.Encode(text, base), base)
		assert.NoError(t, err)
		assert.Equal(t, "the text", string(got), string(text))
	})
}
