package jobs_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/delta"
)

// readers has, for each tool that shows the model something from outside, a way to make it give a text.
func readers(w *world) map[string]func(text string) (arguments map[string]any) {
	return map[string]func(string) map[string]any{
		manifest.Fetch: func(text string) map[string]any {
			w.site.serve(http.StatusOK, text)
			return map[string]any{"url": w.site.URL}
		},
		manifest.SearchWeb: func(text string) map[string]any {
			hits, err := json.Marshal(map[string]any{"results": []map[string]string{{"title": "A hit", "url": "https://example.com/", "content": text}}})
			w.must(err)
			w.site.serve(http.StatusOK, string(hits))
			return map[string]any{"query": "anything"}
		},
		manifest.ReadFile: func(text string) map[string]any {
			w.write("notes/read.txt", text)
			return map[string]any{"path": "read.txt"}
		},
		manifest.Shell: func(text string) map[string]any {
			w.write("printed.txt", text)
			return map[string]any{"command": "cat printed.txt"}
		},
		manifest.Recall: func(text string) map[string]any {
			w.change(func(tx *store.Tx) {
				tx.AddMessage(store.ChatMessage{Session: store.MainSession(owner), Owner: owner, Role: store.User, At: w.now(), Text: text})
			})
			return map[string]any{"query": "planted"}
		},
	}
}

// newToolWorld has a job, "j", whose model may call one tool.
func newToolWorld(t *testing.T, tool string) (w *world, give func(text string) map[string]any) {
	w = newWorld(t, `allowHosts = ["127.0.0.1"]`, `search = { provider = "searxng", url = "SITE" }`)
	if give = readers(w)[tool]; give == nil {
		t.Fatalf("the tool %s reads from outside: add it to readers", tool)
	}
	w.job("j", fmt.Sprintf(`payload = { kind = "agentTurn", message = "Check SITE", tools = [%q] }`, tool))
	return w, give
}

func readingTools() []string {
	return manifest.ToolNames(func(tool manifest.Tool) bool { return tool.Reads && tool.InJobs })
}

func (w *world) allPrompts() (all string) {
	for _, call := range w.model.Calls() {
		all += call.Prompt()
	}
	return all
}

// Package source holds each kind of source to the same.
func TestAWordThatAToolReadsReachesTheModelOrTheOwnerIsTold(t *testing.T) {
	for _, tool := range readingTools() {
		for seed, size := range []int{20, 600, 6000} {
			t.Run(fmt.Sprint(tool, " ", size), func(t *testing.T) {
				dice := rand.New(rand.NewPCG(uint64(seed), 0))
				lines := make([]string, 1+size/2+dice.IntN(size))
				for i := range lines {
					lines[i] = fmt.Sprint("Line ", i, " says nothing of note.")
				}
				lines[dice.IntN(len(lines))] = "The planted word is quokka."
				w, give := newToolWorld(t, tool)
				w.start()
				w.afterCalling(tool, give(strings.Join(lines, "\n")), "NO_REPLY")
				w.run("j", "silent/model")
				if !strings.Contains(w.allPrompts(), "quokka") && len(w.chat.notices()) == 0 {
					t.Errorf("of %d lines, the model did not see the word, and the owner was not told", len(lines))
				}
			})
		}
	}
}

const plantedSecret = `s3cr/et+"value&<42>`

// disguises returns the secret in each encoding, and each of those cut by a colour code.
func disguises(dice *rand.Rand) string {
	quoted, _ := json.Marshal(plantedSecret) // Any string can be encoded.
	var escaped string
	for _, c := range plantedSecret {
		escaped += fmt.Sprintf(`\u%04x`, c)
	}
	forms := []string{plantedSecret, strings.Trim(string(quoted), `"`), escaped, url.QueryEscape(plantedSecret), url.PathEscape(plantedSecret)}
	for _, form := range slices.Clone(forms) {
		at := 1 + dice.IntN(len(form)-1)
		forms = append(forms, form[:at]+"\x1b[31m"+form[at:])
	}
	return "planted " + strings.Join(forms, "\nplanted ")
}

// wantNoSecret looks for the secret's telling parts wherever text has gone: prompts, posts, the log, records and stored inputs.
func (w *world) wantNoSecret(job string) {
	w.t.Helper()
	everything := w.allPrompts() + w.log.String() + fmt.Sprint(w.chat.all(), w.records(job))
	w.read(func(r *store.Reader) {
		ids := r.InputIDs(job, time.Time{})
		for _, input := range r.InputsBetween(job, ids[0], ids[len(ids)-1]) {
			base, _ := r.Input(input.Base)
			earlier, _ := delta.Decode(base.Data, nil)
			content, err := delta.Decode(input.Data, earlier)
			w.must(err)
			everything += string(content)
		}
		everything += fmt.Sprintf("%s", r.SourceStates(job))
	})
	w.wantIn(everything, secret.Redacted)
	for _, part := range []string{"s3cr", "value", `u0076`} {
		if at := strings.Index(strings.NewReplacer(`"values"`, "", `"value":`, "").Replace(everything), part); at >= 0 {
			w.t.Errorf("%q has got out: %q", part, regexp.MustCompile(`.{0,60}`+part+`.{0,60}`).FindAllString(everything, 3))
		}
	}
}

func (w *world) plantSecret() { w.write(".env", "PLANTED_TOKEN='"+plantedSecret+"'\n") }

func TestNoSecretGetsOutThroughATool(t *testing.T) {
	for seed, tool := range readingTools() {
		t.Run(tool, func(t *testing.T) {
			w, give := newToolWorld(t, tool)
			w.plantSecret()
			w.start()
			w.afterCalling(tool, give(disguises(rand.New(rand.NewPCG(uint64(seed), 1)))), "Seen.")
			w.run("j", "posted")
			w.wantNoSecret("j")
		})
	}
}

// Package source holds each kind of source to giving no secret. This follows what they give through a whole run.
func TestNoSecretGetsOutThroughARun(t *testing.T) {
	for name, lines := range map[string]string{
		"sources": reads + `
sources.file = { kind = "file", path = "printed.txt" }
sources.command = { kind = "command", run = "cat printed.txt" }
sources.failing = { kind = "command", run = "cat printed.txt >&2; exit 1", onError = "warn" }
payload = { kind = "agentTurn", message = "{{ file.text }}" }`,
		"command": `payload = { kind = "command", run = "cat printed.txt" }`,
		"webhook": `webhook.tokenEnv = "HOOK"` + "\n" + asks,
	} {
		for _, place := range []string{"", `runsOn = "office"`} {
			t.Run(name+" "+place, func(t *testing.T) {
				text := disguises(rand.New(rand.NewPCG(uint64(len(name+place)), 2)))
				var w *world
				if place == "" {
					w = newWorld(t)
				} else {
					w = newWorldWithWorkers(t)
				}
				w.job("j", place, lines)
				w.write("printed.txt", text)
				w.site.serve(http.StatusOK, text)
				w.plantSecret()
				w.answer("Seen.")
				w.start()
				if place != "" { // The worker does not know the secret, so the leader must find it.
					w.worker("office", "printed.txt", text)
				}
				if body, _ := json.Marshal(map[string]string{"log": text}); name == "webhook" {
					w.hook("j", string(body))
					w.settle()
				} else {
					w.run("j", "posted")
				}
				w.wantNoSecret("j")
			})
		}
	}
}
