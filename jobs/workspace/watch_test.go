package workspace

import (
	"context"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/fsnotify/fsnotify"
)

// watch runs a Watcher until the test ends. Each reload sends the files that it read, and returns what accept does.
func watch(t *testing.T, dir string, accept func() bool) (reloads chan Origin, wakes chan struct{}) {
	t.Helper()
	w, err := foldersOf(dir).NewWatcher()
	assert.NoError(t, err)
	reloads, wakes = make(chan Origin), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		w.Run(t.Context(), func() bool {
			origin, _ := ReadOrigin(dir, nil) // a folder may be on its way out
			send(t.Context(), reloads, origin)
			return accept()
		}, func() { send(t.Context(), wakes, struct{}{}) })
	})
	t.Cleanup(running.Wait)
	return reloads, wakes
}

func send[T any](ctx context.Context, to chan T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

// receive gives up before the rescan could stand in for an event that was missed.
func receive[T any](t *testing.T, from chan T, what string) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(rescan * 2 / 3):
		t.Fatalf("nothing was reported after %s", what)
	}
	return value
}

func always() bool { return true }

// Each script changes the files. Those that follow a change of folders show that the new ones are watched.
func TestWatcherSeesEveryChange(t *testing.T) {
	for name, scripts := range map[string][]string{
		"in place":       {"echo 2 >manifests/a.toml", "echo 3 >>manifests/a.toml", ": >manifests/a.toml"},
		"by renaming":    {"echo 2 >manifests/.tmp; mv manifests/.tmp manifests/a.toml", "echo 3 >tmp; mv tmp manifests/a.toml"},
		"with a backup":  {"cd manifests; mv a.toml a.toml~; echo 2 >a.toml; rm a.toml~", "echo 3 >manifests/a.toml"},
		"new and gone":   {"echo 1 >manifests/新.toml", "mv manifests/新.toml manifests/.off", "rm manifests/a.toml"},
		"secrets":        {"echo A=1 >.env", "echo A=2 >.tmp; mv .tmp .env", "rm .env"},
		"new folders":    {"mkdir -p prompts/x/y; echo 1 >prompts/x/y/p.md", "echo 2 >prompts/x/y/p.md", "mv prompts/x prompts/z", "echo 3 >prompts/z/y/p.md"},
		"deleted folder": {"rm -r manifests", "mkdir manifests; echo 2 >manifests/a.toml", "echo 3 >manifests/a.toml"},
		"swapped folder": {"cp -R prompts new; echo 2 >new/team/p.md; mv prompts old; mv new prompts", "echo 3 >prompts/team/p.md", "rm -r old; echo 4 >prompts/team/p.md"},
		"linked folder":  {"mv prompts real; ln -s real prompts; echo 2 >real/team/p.md", "echo 3 >real/team/p.md", "echo 1 >real/USER.md"},
		"branches": {
			"git init -qb main; echo .vigil >.gitignore; save; git checkout -qb bare; git rm -qr manifests prompts; save",
			"git checkout -q main", "echo 2 >prompts/team/p.md", "echo 2 >manifests/a.toml; save",
			"git checkout -q bare; git checkout -q main~", "echo 3 >manifests/a.toml", "echo 3 >prompts/team/p.md",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := texts{aPath: "1", "prompts/team/p.md": "1"}.write(t, t.TempDir())
			reloads, _ := watch(t, dir, always)
			seen := receive(t, reloads, "the start")
			for _, script := range scripts {
				sh(t, dir, script)
				want, err := ReadOrigin(dir, nil)
				assert.NoError(t, err)
				equal(t, "the files are the same after "+script, seen.Same(want), false)
				for !seen.Same(want) {
					seen = receive(t, reloads, script)
				}
			}
		})
	}
}

func TestWatcherAsksAgainUntilTheReloadIsDone(t *testing.T) {
	t.Parallel()
	reloads, _ := watch(t, t.TempDir(), func() bool { return false })
	for range 3 {
		receive(t, reloads, "a reload that was put off")
	}
}

func TestWakeAndSaveInTheCurrentFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	reloads, wakes := watch(t, ".", always)
	receive(t, reloads, "the start")
	texts{EnvFile: "A=1"}.write(t, ".")
	receive(t, reloads, "a save")
	assert.NoError(t, foldersOf(".").Wake())
	receive(t, wakes, "Wake")
}

func TestWhatDoesNotCauseAReload(t *testing.T) {
	w := Watcher{folders: Folders{Dir: "workspace"}}
	for _, name := range []string{"notes", "README.md", ".git", ".vigil", ".env.swp", "manifests/.a.toml.swp", "prompts/#USER.md#"} {
		equal(t, name+" matters", w.matters(fsnotify.Event{Name: filepath.Join(w.folders.Dir, name), Op: fsnotify.Write}), false)
	}
}

func TestWakeWorksAgainAfterTheStateFolderIsReplaced(t *testing.T) {
	dir := texts{EnvFile: "VIGIL_STATE_DIR=state"}.write(t, t.TempDir())
	reloads, wakes := watch(t, dir, always)
	receive(t, reloads, "the start")
	sh(t, dir, "rm -r state && mkdir state && touch state/wake .env")
	for rearmed := false; !rearmed; {
		select {
		case <-wakes:
		case <-reloads:
			rearmed = true
		}
	}
	assert.NoError(t, foldersOf(dir).Wake())
	receive(t, wakes, "a wake")
	sh(t, dir, "test -f state/wake -a ! -e .vigil")
}
