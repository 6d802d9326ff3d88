package secret_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/secret"
)

func twentySecrets() map[string]string {
	values := map[string]string{}
	for i := range 10 {
		values[fmt.Sprint("KEY", i)] = fmt.Sprintf("sk-%x", sha256.Sum256([]byte{byte(i)}))
		values[fmt.Sprint("URL", i)] = fmt.Sprintf("https://example.com/%x/feed.xml", sha256.Sum256([]byte{1, byte(i)}))
	}
	return values
}

func BenchmarkRedact(b *testing.B) {
	const prose = "The price fell to 99.50 at https://example.com/shop, says the 3rd report.\n"
	page := func(piece string) string { return strings.Repeat(piece, 500_000/len(piece)) }
	env := secret.New(nil, twentySecrets(), nil, nil)
	for _, c := range []struct{ name, text string }{
		{"log line", `level=INFO msg="run finished" job=news outcome=silent took=31ms`},
		{"prose", page(prose)},
		{"Chinese", page("台積電今日收盤上漲百分之三，成交量放大。\n")},
		{"HTML", page(`<li class="item"><a href="/s?q=a%20b&amp;next=%252Fhome">Ada&#39;s shop</a></li>` + prose + prose)},
		{"JSON", page(`{"url":"https:\/\/example.com\/a","title":"\u53f0\u7a4d\u96fb","body":"He said \"no\".\nThen left.","id":12345},`)},
		{"colours", page("\x1b[32mok\x1b[0m " + prose)},
		{"blank lines", page("\n")},
		{"backslashes", page(`\`)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.text)))
			for b.Loop() {
				env.Redact(c.text)
			}
		})
	}
}

// The speed must not fall as the secret grows.
func BenchmarkRedactNearMisses(b *testing.B) {
	text := strings.Repeat("a", 100_000)
	for _, length := range []int{10, 1000} {
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			env := redacting(text[:length] + "b" + text[:length])
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				env.Redact(text)
			}
		})
	}
}

func BenchmarkNewAndFirstUse(b *testing.B) {
	values := twentySecrets()
	for b.Loop() {
		secret.New(nil, values, nil, nil).Redact("text")
	}
}
