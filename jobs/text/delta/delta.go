// Package delta compresses a text against an earlier one, so that it costs about what differs between them.
package delta

import (
	"math/bits"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// MaxBytes is the largest text that Decode gives.
const MaxBytes = 256 << 20

// small is the size up to which making an encoder takes longer than using it.
const small = 16 << 10

var smallEncoders = sync.Pool{New: func() any {
	encoder, _ := zstd.NewWriter(nil, // The options are all within their bounds.
		zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true), zstd.WithWindowSize(small), zstd.WithEncoderLevel(zstd.SpeedFastest))
	return encoder
}}

// Encode compresses text against base, which may be empty.
func Encode(text, base []byte) []byte {
	if len(base) == 0 && len(text) <= small {
		encoder := smallEncoders.Get().(*zstd.Encoder)
		defer smallEncoders.Put(encoder)
		return encoder.EncodeAll(text, nil)
	}
	// The window must reach from the end of the text back to the same place in the base.
	window := max(1<<bits.Len(uint(len(base)+len(text))), zstd.MinWindowSize)
	options := []zstd.EOption{
		zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true), zstd.WithWindowSize(min(window, zstd.MaxWindowSize)),
		zstd.WithEncoderLevel(zstd.SpeedFastest),
	}
	if len(base) > 0 {
		options = append(options, zstd.WithEncoderLevel(zstd.SpeedDefault), zstd.WithEncoderDictRaw(0, base))
	}
	encoder, err := zstd.NewWriter(nil, options...)
	if err != nil {
		panic(err) // The options are all within their bounds.
	}
	return encoder.EncodeAll(text, nil)
}

// Decode undoes Encode, given the same base. With damaged data, or another base, it fails.
func Decode(data, base []byte) ([]byte, error) {
	options := []zstd.DOption{zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBytes)}
	if len(base) > 0 {
		options = append(options, zstd.WithDecoderDictRaw(0, base))
	}
	decoder, err := zstd.NewReader(nil, options...)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(data, nil)
}
