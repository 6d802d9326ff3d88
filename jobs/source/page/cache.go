package page

import (
	"context"
	"crypto/sha256"
	"errors"
	"reflect"
	"sync/atomic"
)

// Cache keeps the page that was last read through it. Most looks at an address bring the same
// bytes again, or differ only in the code of scripts and styles, and neither is parsed again.
// The zero Cache is empty. It is safe for concurrent use.
type Cache struct{ last atomic.Pointer[cached] }

type cached struct {
	// head is the answer without its body.
	head    Answer
	options Options
	// body is a digest of the page as it came, and markup of what prune left of it.
	body, markup [sha256.Size]byte
	content      Content
}

// Read gives what Answer.Read does.
func (c *Cache) Read(ctx context.Context, a Answer, o Options) (Content, error) {
	now := cached{head: a, options: o, body: sha256.Sum256(a.Body)}
	now.head.Body = nil
	last := c.last.Load()
	if last == nil || !reflect.DeepEqual(last.head, now.head) || !reflect.DeepEqual(last.options, o) {
		last = &cached{}
	}
	if last.body == now.body {
		return last.content, nil
	}
	decoded, err := a.decode(o)
	if err != nil || !decoded.HTML {
		return decoded, err
	}
	markup, err := prune(ctx, decoded.Text)
	if now.markup = sha256.Sum256(markup); err == nil && now.markup == last.markup {
		now.content = last.content
	} else if err == nil {
		now.content, err = readMarkup(ctx, markup, a.Base, o)
	}
	if errors.Is(err, errTangled) {
		return readTangled(ctx, decoded.Text, o)
	}
	if err == nil {
		c.last.Store(&now)
	}
	return now.content, err
}
