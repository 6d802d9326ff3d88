package source_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/search"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

// feeder sets up a source under default keys, and returns a way to bring it new texts.
type feeder func(t *testing.T) (w *watcher, bring func(texts []string))

// each formats every text, with its place as the second argument.
func each(texts []string, format string) string {
	var out strings.Builder
	for i, text := range texts {
		fmt.Fprintf(&out, format, text, i)
	}
	return out.String()
}

func served(kind, contentType, document, entry string) feeder {
	return func(t *testing.T) (*watcher, func([]string)) {
		site := newSite(t)
		return watch(t, `kind = %q; url = %q`, kind, site.url), func(texts []string) {
			site.answer(200, contentType, fmt.Sprintf(document, each(texts, entry)))
		}
	}
}

func written(keys string) feeder {
	return func(t *testing.T) (*watcher, func([]string)) {
		w := watch(t, "%s", keys)
		return w, func(texts []string) { w.write("a", strings.Join(texts, "\n")) }
	}
}

func stored(kind string, add func(tx *store.Tx, text string, at time.Time)) feeder {
	return func(t *testing.T) (*watcher, func([]string)) {
		w := watch(t, `kind = %q`, kind)
		w.world.DB = storetest.Open(t)
		return w, func(texts []string) {
			assert.NoError(t, w.world.DB.Write(t.Context(), func(tx *store.Tx) {
				for _, text := range texts {
					add(tx, text, w.world.Now)
				}
			}))
		}
	}
}

func feeders() map[string]feeder {
	return map[string]feeder{
		"http":     served("http", "text/html", "<h1>News</h1>%s", "<p>%s %d</p>"),
		"feed":     served("feed", "text/xml", "<rss><channel>%s</channel></rss>", "<item><link>/%[2]d/%.8[1]s</link><title>%[2]d</title><description>%[1]s</description></item>"),
		"calendar": served("calendar", "text/calendar", "BEGIN:VCALENDAR\n%sEND:VCALENDAR\n", "BEGIN:VEVENT\nSUMMARY:%s\nUID:%d\nDTSTART:20270105T050000Z\nEND:VEVENT\n"),
		"file":     written(`kind = "file"; path = "a"`),
		"command":  written(`kind = "command"; run = ["cat", "a"]`),
		"changes": stored("changes", func(tx *store.Tx, text string, at time.Time) {
			tx.AddChange(store.Change{Path: "a", Diff: text, At: at})
		}),
		"conversation": stored("conversation", func(tx *store.Tx, text string, at time.Time) {
			tx.AddMessage(store.ChatMessage{Session: store.MainSession("U1"), Owner: "U1", Role: store.User, At: at, Text: text})
		}),
		"imap": func(t *testing.T) (*watcher, func([]string)) {
			w, box := watchMail(t, "")
			return w, func(texts []string) {
				for _, text := range texts {
					box.delivered++
					box.Deliver(fmt.Sprintf("Message-ID: <%d@example.com>\nSubject: a\n\n%s", box.delivered, text))
				}
			}
		},
		"results": func(t *testing.T) (*watcher, func([]string)) {
			w, save := digestOf(t, "")
			return w, func(texts []string) {
				var runs []store.Run
				for _, text := range texts {
					runs = append(runs, posted("a", text, 1))
				}
				save(runs...)
			}
		},
		"search": func(t *testing.T) (*watcher, func([]string)) {
			w := watch(t, `kind = "search"; query = "a"`)
			var hits []search.Hit
			w.world.Search = func(context.Context, string) ([]search.Hit, error) { return hits, nil }
			return w, func(texts []string) {
				for _, text := range texts {
					hits = append(hits, search.Hit{Link: fmt.Sprint("https://example.com/", len(hits)), Summary: text})
				}
			}
		},
		"slack": func(t *testing.T) (*watcher, func([]string)) {
			w, channel := watch(t, `kind = "slack"; channel = "#ops"`), &oneChannel{history: post.History{Public: true}}
			w.world.Channels = channel
			return w, func(texts []string) {
				for _, text := range texts {
					channel.history.Messages = append(channel.history.Messages, post.Said{TS: fmt.Sprint(len(channel.history.Messages)), Text: text})
				}
			}
		},
		"dns": func(t *testing.T) (*watcher, func([]string)) {
			server := newNameServer(t)
			return watch(t, `kind = "dns"; name = "a.test"; type = "TXT"; server = %q`, server.address), func(texts []string) {
				// A packet has room for one short record.
				text := texts[max(slices.IndexFunc(texts, func(text string) bool { return strings.Contains(text, planted) }), 0)]
				text = text[max(strings.Index(text, planted)-100, 0):]
				server.set("a.test.", dnsmessage.TypeTXT, &dnsmessage.TXTResource{TXT: []string{text[:min(len(text), 200)]}})
			}
		},
		"mcp": func(t *testing.T) (*watcher, func([]string)) {
			var answer atomic.Value
			server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, nil)
			server.AddTool(&sdk.Tool{Name: "b", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprint(answer.Load())}}}, nil
			})
			url := serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil).ServeHTTP)
			w := watch(t, `kind = "mcp"; server = "a"; tool = "b"`)
			w.world.MCP, w.world.Server = mcp.NewPool(), func(name string) (mcp.Server, error) { return mcp.Server{Name: name, URL: url}, nil }
			t.Cleanup(w.world.MCP.Close)
			return w, func(texts []string) { answer.Store(strings.Join(texts, "\n")) }
		},
	}
}

const planted = "zanzibar"

// newsWithAWord returns many short texts or a few long ones, with the planted word somewhere in one.
func newsWithAWord(random *rand.Rand) []string {
	texts := make([]string, 1+random.IntN([]int{3, 150}[random.IntN(2)]))
	chosen := random.IntN(len(texts))
	for i := range texts {
		words := make([]string, 1+random.IntN(20_000/len(texts)))
		for j := range words {
			words[j] = fmt.Sprint("word", random.IntN(1000))
		}
		if i == chosen {
			words[random.IntN(len(words))] = planted
		}
		texts[i] = strings.Join(words, " ")
	}
	return texts
}

// Wherever a word is in a source's news, and however much news there is, one run brings it to the condition and to the model.
func TestEveryKindGivesAllOfItsNews(t *testing.T) {
	for _, kind := range source.Kinds().Names() {
		if kind == "tcp" { // It reads nothing.
			continue
		}
		t.Run(kind, func(t *testing.T) {
			feed := feeders()[kind]
			if feed == nil {
				t.Fatal("add this kind to feeders")
			}
			for seed := range uint64(4) {
				w, bring := feed(t)
				if seed%2 == 0 {
					w.when(true, "s.changed", "s.new")
				}
				bring([]string{"What was there before."})
				w.look().handle()
				w.world.Now = w.world.Now.Add(time.Minute)
				bring(newsWithAWord(rand.New(rand.NewPCG(seed, 1))))
				r := w.look().has(`toJSON(s) contains "`+planted+`"`, "true")
				equal(t, fmt.Sprint("seed ", seed, ": the model is shown the word"), strings.Contains(r.Prompt(), planted), true)
			}
		})
	}
}

func TestNoKindGivesASecret(t *testing.T) {
	const value = "s3cr/et+quokka=42"
	forms := []string{value, `s3cr\/et+quokka=42`, `\u00733cr/et+quokka=42`, url.QueryEscape(value)}
	for kind, feed := range feeders() {
		t.Run(kind, func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(len(kind)), 2))
			for _, form := range forms {
				w, bring := feed(t)
				w.world.Env = secret.New([]string{"PATH=" + os.Getenv("PATH")}, map[string]string{"TOKEN": token, "PLANTED_TOKEN": value}, nil, nil)
				at := 1 + random.IntN(len(form)-1)
				form = form[:at] + "\x1b[31m" + form[at:]
				bring([]string{"the key, " + planted + ", is " + form})
				r := w.look()
				stored, err := json.Marshal([]any{r.Look, r.Handled(), r.Prompt()})
				assert.NoError(t, err)
				if r.Look.Answer != nil {
					stored = append(stored, r.Look.Answer.Body...)
				}
				assert.Contains(t, string(stored), planted, secret.Redacted)
				assert.Lacks(t, string(stored), "quok", "kka=42", "kka%3D")
			}
		})
	}
}
