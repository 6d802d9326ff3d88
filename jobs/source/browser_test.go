package source_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/browser"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/web"
)

// newPool skips the test on a machine without a browser.
func newPool(t *testing.T) *browser.Pool {
	if _, err := browser.Find(os.Getenv); err != nil {
		t.Skip(err)
	}
	pool := browser.NewPool(t.TempDir())
	t.Cleanup(pool.Close)
	return pool
}

func (w *watcher) browse(pool *browser.Pool, secrets map[string]string) *watcher {
	w.world.Browser, w.world.Env = pool, secret.New(os.Environ(), secrets, nil, nil)
	return w
}

// scripted is a page that has nothing until its script has run.
func scripted(text, script string) string {
	return fmt.Sprintf(`<div id="root"></div><script>%s; root.innerHTML = "<p id=stock>%s</p>"</script>`, script, text)
}

func TestAPageThatWaitsForItsScriptsGetsTheBrowser(t *testing.T) {
	pool, site := newPool(t), newSite(t)
	var strays atomic.Int32
	other := serve(t, func(http.ResponseWriter, *http.Request) { strays.Add(1) })
	for _, keys := range []string{``, `selector = "#stock"; charset = "big5"`, `waitFor = "#stock"`} {
		w := watch(t, `kind = "http"; url = %q; %s`, site.url, keys).browse(pool, nil)
		site.answer(200, "text/html", scripted(`\u552e\u5b8c`, "fetch('"+other+"')"))
		assert.Contains(t, w.look().has("[s.text, s.status]", "售完, 200").Summary().String(), "read in a browser")
		site.answer(200, "text/html", scripted("In stock", ""))
		w.look().has("[s.changed, s.added]", "true, In stock")
	}
	equal(t, "requests to another local server", strays.Load(), 0)
}

func TestWhatTheBrowserFirstShowsAfterAnUpgradeIsNoNews(t *testing.T) {
	site := newSite(t)
	w := watch(t, `kind = "http"; url = %q`, site.url).browse(newPool(t), nil)
	w.saved = store.UpgradeSourceState([]byte(`{"compared": "a", "previous": {"status": 200, "text": "Loading…"}}`), lastLook)
	site.answer(200, "text/html", scripted("Sold out", ""))
	w.look().has("[s.changed, s.previous.text]", "false, Sold out")
}

func TestFetchsBrowserReachesOnlyTheAllowedHosts(t *testing.T) {
	pool, site, api := newPool(t), newSite(t), newSite(t)
	api.answer(200, "text/javascript", `root.innerText = "From the API"`)
	site.answer(200, "text/html", `<div id="root">Loading…</div><script>document.cookie = "visitor=1"; root.innerText = "Alone"</script><script src="`+api.url+`"></script>`)
	own := strings.TrimPrefix(site.url, "http://")
	for allowed, want := range map[string]string{own: "Alone", "127.0.0.1": "From the API"} {
		w := watch(t, fileKeys).browse(pool, nil)
		w.Source, w.world.Web = source.Page(site.url), web.NewGuardedClient([]string{allowed})
		equal(t, allowed, w.look().Text(), want)
		assert.Lacks(t, string(w.saved), "visitor")
		w.world.Web.Close()
	}

	// A proposal's trial is guarded as fetch is, even from the source's own server.
	w := watch(t, `kind = "http"; url = %q; browser = true`, site.url).browse(pool, nil)
	w.world.Web = web.NewGuardedClient(nil)
	w.look().fails("is a private or local address")
}

func TestAPageThatNoBrowserReads(t *testing.T) {
	site := newSite(t)
	look := func(keys, body string) reading {
		site.answer(200, "text/html", body)
		w := watch(t, `kind = "http"; url = %q; %s`, site.url, keys)
		w.world.Browser, w.world.Env = browser.NewPool(t.TempDir()), secret.New([]string{"VIGIL_BROWSER=off"}, nil, nil, nil)
		return w.look()
	}
	look(``, scripted("a", "")).fails("until its scripts have run").fails("install Google Chrome or Chromium")
	look(`browser = true`, "<p>a").fails("install Google Chrome or Chromium")
	look(`browser = false`, scripted("a", "")).fails("remove `browser = false`")
	look(`selector = "#stock"; browser = false`, scripted("a", "")).fails("until its scripts have run")
	look(``, "<p></p>").fails("shows no text: ")
}

// portal is a site whose password is open-sesame-1.
type portal struct {
	url      string
	attempts atomic.Int32
	// session is the number of the one that is valid.
	session atomic.Int32
	parcels atomic.Int32
}

func newPortal(t *testing.T) *portal {
	p := &portal{}
	p.url = serve(t, func(w http.ResponseWriter, r *http.Request) {
		valid := fmt.Sprint("s3ss10n-c00k1e-", p.session.Load())
		cookie, err := r.Cookie("sid")
		switch {
		case r.Method == http.MethodPost:
			p.attempts.Add(1)
			if r.FormValue("p") == "open-sesame-1" {
				http.SetCookie(w, &http.Cookie{Name: "sid", Value: valid})
			}
			http.Redirect(w, r, "/parcels", http.StatusSeeOther)
		case err == nil && cookie.Value == valid:
			_, _ = fmt.Fprintf(w, `<html><p id="list">Parcels waiting: %d</p><p>Session %s</p>`, p.parcels.Load(), valid)
		default:
			_, _ = io.WriteString(w, `<html><form method="post"><input id="user" name="u"><input id="password" name="p" type="password"><button type="submit">Sign in</button></form>`)
		}
	})
	return p
}

// watchPortal runs the manual's recipe.
func watchPortal(t *testing.T, pool *browser.Pool, p *portal, password string) (*watcher, func() (reading, string)) {
	manual, err := os.ReadFile("../../docs/browser.md")
	assert.NoError(t, err)
	recipe := regexp.MustCompile("(?s)## Signing in\n.*?```toml\n(.*?)```").FindSubmatch(manual)[1]
	job := compileJob(t, strings.ReplaceAll(string(recipe), "https://example.com", p.url))
	w := watch(t, fileKeys).browse(pool, map[string]string{"PARCEL_PASSWORD": password})
	w.Source = job.Sources[0]
	return w, func() (reading, string) {
		r := w.look()
		env := scope.At(w.world.Now).With(job.Before, scope.Values{w.Name: r.Value})
		holds, err := job.When.BoolContext(t.Context(), env)
		assert.NoError(t, err)
		if !holds {
			return r, ""
		}
		post, _, err := job.Text.Fill(t.Context(), env, nil)
		assert.NoError(t, err)
		r.handle()
		return r, post
	}
}

func TestTheSignInRecipe(t *testing.T) {
	p := newPortal(t)
	w, run := watchPortal(t, newPool(t), p, "open-sesame-1")
	for i, step := range []struct {
		parcels, session, attempts int32
		post                       string
	}{{0, 0, 1, ""}, {1, 0, 1, "Parcels waiting: 1"}, {1, 1, 2, ""}} {
		p.parcels.Store(step.parcels)
		p.session.Store(step.session)
		r, post := run()
		assert.NoError(t, r.Err)
		assert.Equal(t, fmt.Sprint("the post and the sign-ins of run ", i+1), []any{post, p.attempts.Load()}, []any{step.post, step.attempts})
		shown, err := json.Marshal([]any{r.Look, r.Prompt(), string(r.Look.Answer.Body), r.Handled().WithoutCookies()})
		assert.NoError(t, err)
		assert.Lacks(t, string(shown), "s3ss10n", "open-sesame")
	}
	assert.Lacks(t, string(w.saved), "open-sesame")
	assert.Contains(t, string(w.ForReading(source.DecodeState(w.saved)).Encode()), "s3ss10n")
}

func TestAWrongPasswordIsTriedOnce(t *testing.T) {
	pool, p := newPool(t), newPortal(t)
	w, _ := watchPortal(t, pool, p, "not-the-password")
	first := w.look().fails("still asks for a sign-in")
	equal(t, "the secret to set", secret.ToSet(first.Err), "PARCEL_PASSWORD")
	w.look().fails(first.Err.Error())
	equal(t, "sign-ins", p.attempts.Load(), 1)

	w.browse(pool, map[string]string{"PARCEL_PASSWORD": "open-sesame-1"}).look().has("s.ok", "true")
	equal(t, "sign-ins, with another password", p.attempts.Load(), 2)
}

func TestASignInIsDeclared(t *testing.T) {
	w := watch(t, `kind = "http"; url = "https://u@example.com/a?b"; signIn = [{ fill = "#p", with = "${PIN}" }]`)
	assert.Equal(t, "secrets", w.Secrets, []string{"PIN"})
	assert.Equal(t, "harmful, personal, plain", []bool{w.Harmful, w.Personal, w.Request.Plain}, []bool{true, true, false})
	equal(t, "the warning", w.Reads.String(), "signs in at `example.com` with the secret `PIN`, in a browser")
}

func TestAModelIsShownASignInFormsFields(t *testing.T) {
	w := watch(t, fileKeys)
	w.Source = source.Page(newPortal(t).url)
	equal(t, "the form", w.look().SignInForm(t.Context()), "#user (input)\n#password (password)\n"+`button[type="submit"] (submit) Sign in`)
}
