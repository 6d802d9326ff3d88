package page_test

import (
	"net/url"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/source/page"
)

func TestACacheGivesWhatAFreshReadDoes(t *testing.T) {
	const product = `<script type="application/ld+json">{"@type":"Product","name":"Kettle","offers":{"price":`
	var cache page.Cache
	for _, look := range []struct{ body, host, selector string }{
		{body: `<script>a=1</script><p>One <a href=/more>more</a>`},
		{body: `<script>a=1</script><p>One <a href=/more>more</a>`},
		{body: `<script>a=2</script><p>One <a href=/more>more</a>`},
		{body: `<script>a=2</script><p>One <a href=/more>more</a>`, host: "other.test"},
		{body: `<script>a=2</script><p>One <a href=/more>more</a>`, host: "other.test", selector: "a"},
		{body: `<script>a=2</script><p>Two <a href=/more>more</a>`},
		{body: product + `10}}</script>`},
		{body: product + `20}}</script>`},
		{body: ""},
	} {
		answer := page.Answer{Body: []byte(look.body), ContentType: "text/html", Base: link.From(&url.URL{Scheme: "https", Host: "shop." + look.host})}
		options := page.Options{Selector: look.selector}
		want, err := answer.Read(t.Context(), options)
		assert.NoError(t, err)
		got, err := cache.Read(t.Context(), answer, options)
		assert.NoError(t, err)
		assert.Equal(t, look.body, got, want)
	}
}
