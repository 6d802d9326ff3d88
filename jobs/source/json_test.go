package source_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/source"
)

func TestParseJSONAgreesWithTheStandardLibrary(t *testing.T) {
	for _, text := range []string{
		` {"a\u00e9\n": [1, -2.5, 1e3, true, false, null, {}, [], ""], "b": 1, "b" : "\ud83d\ude00 \"q\" \\ \/ ]}"} `, "null", `"\ud83d x"`, "[ ]", "\"a\xffb\"", products(500),
	} {
		var want any
		assert.NoError(t, json.Unmarshal([]byte(text), &want))
		got, err := source.ParseJSON(text)
		assert.NoError(t, err)
		equal(t, text, fmt.Sprint(got), fmt.Sprint(want))
	}
	if _, err := source.ParseJSON(strings.Repeat("[", 201) + strings.Repeat("]", 201)); err == nil {
		t.Error("JSON that is 201 levels deep was accepted")
	}
}

func TestItemsAreTheSameWhenDecodedOneAtATime(t *testing.T) {
	for _, text := range []string{
		`{"data": {"rows": ` + products(2000) + `}}`, `{"data": {"rows": [{"stock": 1.0, "id": 18000000000000000001}]}}`,
		`{"data": {"rows": []}}`, `{"data": {"rows": 1}}`, `{"data": [1]}`, `{"data": {"rows": [{"stock": 1}]}}`, `{"data": {"rows": [`,
	} {
		var results []string
		for _, used := range []string{"s.new", "s.json"} {
			w := watch(t, `kind = "file"; path = "list"; items = "s.json.data.rows"; id = "item.id"; filter = "item.stock > 0"`)
			w.when(true, used)
			r := w.see(text)
			results = append(results, r.Prompt()+string(w.saved))
		}
		equal(t, text, results[0], results[1])
	}
}

// products is a JSON list of about so many bytes.
func products(size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, `,{"id":%d,"name":"Product %[1]d","price":"%d.50","stock":%d,"tags":["new","sale"],"seller":{"id":%d,"rating":4.5}}`, i, i%500, i%7, i%90)
	}
	return "[" + text.String()[1:] + "]"
}

// peakMemory samples the memory that the process holds, until the function that it returns is called.
func peakMemory() func() (mebibytes float64) {
	stop, peak := make(chan struct{}), make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		var most uint64
		for {
			metrics.Read(samples)
			most = max(most, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-stop:
				peak <- most
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	return func() float64 {
		close(stop)
		return float64(<-peak) / (1 << 20)
	}
}

// BenchmarkLargeJSON times a whole look at a list that it has seen before: the request, items,
// filter and id, and loading and saving the state. The peak includes the server's copy.
func BenchmarkLargeJSON(b *testing.B) {
	for _, size := range []int{900_000, 9_000_000} {
		b.Run(fmt.Sprintf("%.1fMB", float64(size)/1e6), func(b *testing.B) {
			site := newSite(b)
			site.answer(200, "application/json", products(size))
			w := watch(b, `kind = "http"; url = %q; items = "s.json"; id = "item.id"; filter = "item.stock > 0"`, site.url)
			w.when(true, "s.new")
			runtime.GC()
			peak := peakMemory()
			w.look().handle()
			b.ReportAllocs()
			for b.Loop() {
				r := w.look()
				assert.NoError(b, r.Err)
				r.handle()
			}
			b.ReportMetric(peak(), "peak-MiB")
		})
	}
}
