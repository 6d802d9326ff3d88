package source_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/workspace"
)

// recipeStep is what a site serves at one run, and what the job then posts.
type recipeStep struct {
	status           int
	body, secondPage string
	post             string
}

func recipeSteps(t *testing.T) map[string][]recipeStep {
	big5 := func(text string) string {
		encoded, err := traditionalchinese.Big5.NewEncoder().String(text)
		assert.NoError(t, err)
		return encoded
	}
	return map[string][]recipeStep{
		"A price": {
			{body: `{"price": "100.20"}`},
			{body: `{"price": "99.50"}`, post: "Down from 100.20 to 99.50"},
			{body: `{"price": "100.20"}`},
		},
		"Stock": {
			{body: "<p>Sold&nbsp;<b>out</b>"},
			{body: "<p>In stock", post: "Back in stock: SITE/kettle"},
			{body: "<p>In stock<p>A review"},
			{body: "<p>Sold out"},
			{body: "<p>Back in stock soon"},
			{body: "<p>Not currently in stock"},
			{body: "<p>0 in stock"},
			{body: "<p>In stock", post: "Back in stock: SITE/kettle"},
		},
		"A page's section": {
			{body: "<p>Monday<ul id=notices><li>Fair</ul>"},
			{body: "<p>Tuesday<ul id=notices><li>Fair</ul>"},
			{body: "<p>Tuesday<ul id=notices><li>No school<li>Fair</ul>", post: "New notices:\n- No school"},
			{body: "<p>Tuesday<ul id=notices><li>No school</ul>"},
		},
		"A release": {
			{body: `{"tag_name": "1.1", "downloads": 1}`},
			{body: `{"tag_name": "1.1", "downloads": 2}`},
			{body: `{"tag_name": "1.10", "html_url": "https://example.com/1.10"}`, post: "1.10 is out: https://example.com/1.10"},
		},
		"A paged API": {
			{body: `[{"id": 1, "title": "a"}]`, secondPage: `[{"id": 2, "title": "b"}]`},
			{body: `[{"id": 1, "title": "edited"}]`, secondPage: `[{"id": 2, "title": "b"}, {"id": 3, "title": "c"}]`, post: "New issues: c"},
		},
		"A CSV in another charset": {
			{body: big5("臺北市,照常\r\n基隆市,照常\r\n")},
			{body: big5("臺北市,停班\r\n基隆市,照常\r\n"), post: "臺北市,停班"},
			{body: big5("臺北市,停班\r\n基隆市,停班\r\n")},
		},
	}
}

func (s recipeStep) serve(w http.ResponseWriter, r *http.Request) {
	body := s.body
	switch {
	case r.FormValue("page") == "2":
		body = s.secondPage
	case s.secondPage != "":
		w.Header().Set("Link", `<?page=2>; rel="next"`)
	case s.status != 0:
		w.WriteHeader(s.status)
	case !strings.HasPrefix(body, "<"):
		w.Header().Set("Content-Type", "text/plain")
	}
	_, _ = io.WriteString(w, body)
}

func compileJob(t *testing.T, text string) *workspace.Job {
	t.Helper()
	dir := t.TempDir()
	assert.NoError(t, os.Mkdir(filepath.Join(dir, "manifests"), 0o700))
	assert.NoError(t, os.WriteFile(filepath.Join(dir, "manifests", "recipe.toml"), []byte(text), 0o600))
	origin, err := workspace.ReadOrigin(dir, nil)
	assert.NoError(t, err)
	snapshot := workspace.Compile(origin, workspace.Past{})
	job := snapshot.Job("recipe")
	if job == nil {
		t.Fatal(snapshot.Problems)
	}
	return job
}

func TestTheRecipesInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/recipes.md")
	assert.NoError(t, err)
	recipes := regexp.MustCompile("(?s)\n## ([^\n]+)\n\n```toml\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	steps := recipeSteps(t)
	equal(t, "recipes on the page", len(recipes), len(steps))
	for _, recipe := range recipes {
		t.Run(recipe[1], func(t *testing.T) {
			site := newSite(t)
			job := compileJob(t, regexp.MustCompile(`https://[\w.]+`).ReplaceAllString(recipe[2], site.url))
			w := watch(t, fileKeys)
			w.Source = job.Sources[0]
			equal(t, "the recipe has steps", len(steps[recipe[1]]) > 0, true)
			for _, step := range steps[recipe[1]] {
				site.handle(step.serve)
				r := w.look()
				equal(t, "the source failed", r.Err != nil, step.status != 0)
				env := scope.At(w.world.Now).With(job.Before, scope.Values{w.Name: r.Value})
				holds, err := job.When.BoolContext(t.Context(), env)
				assert.NoError(t, err)
				var post string
				if holds {
					post, _, err = job.Text.Fill(t.Context(), env, nil)
					assert.NoError(t, err)
					r.handle()
				}
				equal(t, "post", post, strings.NewReplacer("SITE", site.url, "HOST", strings.TrimPrefix(site.url, "http://")).Replace(step.post))
			}
		})
	}
}
