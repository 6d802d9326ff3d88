package source

import (
	"crypto/sha256"
	"encoding/base64"

	"github.com/vigil/vigil/jobs/text/plain"
)

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return shorten(sum[:])
}

// digestOf is the digest of a value's JSON.
func digestOf(value any) (string, error) {
	data, err := plain.JSON(value)
	sum := sha256.Sum256(data)
	return shorten(sum[:]), err
}

func shorten(sum []byte) string { return base64.RawURLEncoding.EncodeToString(sum[:9]) }
