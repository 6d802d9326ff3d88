package secret

import "math/bits"

// Most of a text is no escape, so it is scanned eight bytes at a time.

// eight is eight bytes of a text, the first in the lowest place.
type eight uint64

const (
	lowBits  eight = 0x0101010101010101
	highBits eight = 0x8080808080808080
)

func eightAt(text string, i int) eight {
	b := text[i : i+8] // The compiler makes one load of this.
	return eight(b[0]) | eight(b[1])<<8 | eight(b[2])<<16 | eight(b[3])<<24 |
		eight(b[4])<<32 | eight(b[5])<<40 | eight(b[6])<<48 | eight(b[7])<<56
}

// below flags the first byte that is less than c, which is at most 128, and perhaps later ones.
func (e eight) below(c byte) eight { return (e - lowBits*eight(c)) &^ e & highBits }

// equal flags the first byte that is c, and perhaps later ones.
func (e eight) equal(c byte) eight { return (e ^ lowBits*eight(c)).below(1) }

// first returns the place of the first flagged byte.
func (e eight) first() int { return bits.TrailingZeros64(uint64(e)) / 8 }

// nextEncoded returns the first place from i on where an escape of JSON, URLs or HTML may start, or the end.
func nextEncoded(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		e := eightAt(text, i)
		if flags := e.equal('\\') | e.equal('%') | e.equal('&'); flags != 0 {
			return i + flags.first()
		}
	}
	return i // The last few bytes are each tried.
}

// nextControl returns the first place from i on where a control character may start, or the end.
func nextControl(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		e := eightAt(text, i)
		if flags := e.below(' ') | e.equal(0x7f) | e.equal(0xc2); flags != 0 {
			return i + flags.first()
		}
	}
	return i
}
