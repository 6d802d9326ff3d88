package workspace_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/jobtest"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/workspace"
)

const repository = "../.."

// manual returns the text of each page, by its path in the repository.
func manual(t *testing.T) map[string]string {
	t.Helper()
	names, err := fs.Glob(os.DirFS(repository), "docs/*.md")
	assert.NoError(t, err)
	pages := map[string]string{}
	for _, name := range append(names, "README.md") {
		text, err := os.ReadFile(filepath.Join(repository, name))
		assert.NoError(t, err)
		pages[name] = string(text)
	}
	return pages
}

func TestTheManualNamesEveryKey(t *testing.T) {
	assert.Long(t)
	text := strings.Join(slices.Collect(maps.Values(manual(t))), "\n")
	for _, key := range slices.Concat(manifest.JobKeys(source.Kinds()), manifest.SettingsKeys()) {
		name := regexp.QuoteMeta(key[strings.LastIndex(key, ".")+1:])
		if !regexp.MustCompile("(?m)[`.\\[]" + name + "[`.\\]]|(^|[`{,.] ?)" + name + " = ").MatchString(text) {
			t.Errorf("the manual lacks %s", key)
		}
	}
}

// prose is a page less its blocks of code.
func prose(page string) string {
	return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, "")
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.+)$`).FindAllStringSubmatch(prose(page), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages := manual(t)
	for name, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(prose(text), -1) {
			target := path.Join(path.Dir(name), cmp.Or(link[1], path.Base(name)))
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, target)
			} else if link[2] != "" && !slices.Contains(anchors(pages[target]), link[2]) {
				t.Errorf("%s links to %s#%s, and that page has no such heading", name, target, link[2])
			}
		}
		if name != "README.md" && !strings.Contains(pages["README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

// example is a block of TOML in the manual, as a file of a workspace.
type example struct{ path, text string }

// examplesOn returns a page's examples. A first line such as "# manifests/news.toml" names the file, and
// "# Part of a job" marks a fragment. Any other is a job if it has a payload, and otherwise the settings.
func examplesOn(page string) (found []example) {
	for i, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(page, -1) {
		e := example{path: fmt.Sprintf("manifests/example%d.toml", i+1), text: block[1]}
		switch first, _, _ := strings.Cut(e.text, "\n"); {
		case strings.HasPrefix(first, "# manifests/"):
			e.path = strings.TrimPrefix(first, "# ")
		case first == "# Part of a job":
			e.text = "payload = { kind = \"message\", text = \"Hello\" }\n" + e.text
		case !strings.Contains(e.text, "payload"):
			e.path = workspace.SettingsPath
		}
		found = append(found, e)
	}
	return found
}

// Each page is a workspace, with the shipped files beside its own, so that its examples can name one another.
func TestTheManualsExamplesLoadAndRun(t *testing.T) {
	shipped, err := workspace.Read(repository)
	assert.NoError(t, err)
	var ran int
	for name, page := range manual(t) {
		t.Run(name, func(t *testing.T) {
			origin := workspace.Origin{Dir: t.TempDir(), Files: maps.Clone(shipped)}
			own, cases := map[string]string{}, map[string]string{}
			for _, e := range examplesOn(page) {
				switch {
				case strings.HasPrefix(e.path, "manifests/tests/"):
					cases[e.path] = e.text
				case e.path == workspace.SettingsPath: // A page may show several, and its jobs get the last.
					mustLoad(t, workspace.Origin{Files: workspace.FilesOf(map[string]string{e.path: e.text})})
					fallthrough
				default:
					own[e.path] = e.text
				}
			}
			if len(own)+len(cases) == 0 {
				return
			}
			maps.Copy(origin.Files, workspace.FilesOf(own))
			snapshot := mustLoad(t, origin)
			for _, job := range snapshot.Jobs {
				if _, shown := own[job.Path]; shown {
					cases["manifests/tests/"+path.Base(job.Path)] = dryRun(job)
				}
			}
			ran += runCases(t, snapshot, cases)
		})
	}
	if ran == 0 {
		t.Error("no example was run")
	}
}

func mustLoad(t *testing.T, origin workspace.Origin) *workspace.Snapshot {
	t.Helper()
	snapshot := workspace.Compile(origin, workspace.Past{})
	if len(snapshot.Problems) > 0 {
		t.Fatal(snapshot.Problems)
	}
	return snapshot
}

// runCases runs files of cases, given by path, and returns how many cases there were.
func runCases(t *testing.T, snapshot *workspace.Snapshot, files map[string]string) int {
	t.Helper()
	assert.NoError(t, os.MkdirAll(filepath.Join(snapshot.Dir, "manifests/tests"), 0o700))
	for name, text := range files {
		assert.NoError(t, os.WriteFile(filepath.Join(snapshot.Dir, name), []byte(text), 0o600))
	}
	reports, problems, err := jobtest.Run(t.Context(), snapshot, nil)
	assert.NoError(t, err)
	for _, problem := range problems {
		t.Error(problem)
	}
	for _, report := range reports {
		if len(report.Differences) > 0 {
			t.Errorf("%s: %s", report.Job, strings.Join(report.Differences, " "))
		}
	}
	return len(reports)
}

// dryRun returns a case in which a job's sources change once, and then stay as they are for ten minutes.
// No run may fail. A job with no alert must post the news, and an alert or a job that runs every few minutes must end silent.
func dryRun(job *workspace.Job) string {
	step := func(look int, expect string) string {
		lines := []string{"[[case.step]]", `after = "5m"`, expect}
		for name, spec := range job.Spec.Sources {
			lines = append(lines, fmt.Sprintf("sources.%s = %s", name, sampleLook(name, spec.Kind, look)))
		}
		if job.Spec.Webhook != nil || job.Spec.OnMessage != "" {
			lines = append(lines, "event = "+sampleEvent)
		}
		switch kind := job.Spec.Payload.Kind; {
		case len(job.Spec.Output) > 0:
			lines = append(lines, `report = { text = "News", notify = true, score = 7 }`)
		case kind.UsesModel():
			lines = append(lines, `reply = "News"`)
		case kind != manifest.Message:
			lines = append(lines, `output = "Done"`)
		}
		return strings.Join(lines, "\n") + "\n"
	}
	atNews, atEnd := `expect.outcome = "posted"`, ""
	if job.Spec.Alert != nil {
		atNews = ""
	}
	if s := job.Spec.Schedule; job.Spec.Alert != nil || s != nil && s.Every != nil && s.Every.Std() <= 5*time.Minute {
		atEnd = `expect.outcome = "silent"`
	}
	return "[[case]]\nname = \"a dry run\"\nnow = \"2027-01-05 09:00\"\n" + step(0, "") + step(1, atNews) + step(1, "") + step(1, atEnd)
}

const sampleEvent = `{ action = "opened", pull_request.html_url = "https://example.com/1", text = "An outage", channel = "C1", ` +
	`status = "firing", groupKey = "disk", commonLabels.alertname = "Disk", alerts = [{ status = "firing", annotations.summary = "Full" }] }`

// sampleLook returns what an example's source gives at look 0, or at look 1, when it has news.
func sampleLook(name string, kind manifest.SourceKind, look int) string {
	byName := map[string][2]string{
		"site":    {`{ status = 200, certificate.daysLeft = 90 }`, `{ error = "503", certificate.daysLeft = 90 }`},
		"quote":   {`{ json.price = 100 }`, `{ json.price = 90 }`},
		"printer": {`{ json.toner = 50 }`, `{ json.toner = 5 }`},
		"release": {`{ json.tag_name = "v1.0.0" }`, `{ json = { tag_name = "v1.1.0", html_url = "https://example.com/1" } }`},
		"issues":  {`{ json = [] }`, `{ json = [{ id = 1, title = "A fault" }] }`},
		"queues":  {`{ json = [] }`, `{ json = [{ name = "mail", waiting = 2000, owner = "ada" }] }`},
	}
	if looks, known := byName[name]; known {
		return looks[look]
	}
	byKind := map[manifest.SourceKind][2]string{
		"http":    {`{ text = "Sold out" }`, `{ text = "In stock, 臺北市" }`},
		"feed":    {`{ items = [] }`, `{ items = [{ id = "1", title = "A story" }] }`},
		"slack":   {`{ items = [] }`, `{ items = [{ text = "An outage" }] }`},
		"results": {`{ items = [] }`, `{ items = [{ job = "news", text = "A story" }] }`},
	}
	return cmp.Or(byKind[kind][look], "{}")
}
