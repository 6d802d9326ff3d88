package browser

import (
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// Find returns the browser's path: the one in VIGIL_BROWSER, or else one on PATH or
// in macOS's usual places. VIGIL_BROWSER=off says that there is none. It starts
// nothing. The error is a *fault.Error.
func Find(getenv func(string) string) (path string, err error) {
	missing := fault.Error{Shared: true}
	switch chosen := getenv("VIGIL_BROWSER"); chosen {
	case "off":
		return "", missing.Saying(message.New("browser.off"), message.New("browser.offHint"))
	case "":
		if path, ok := firstProgram(usualPlaces(runtime.GOOS, getenv)); ok {
			return path, nil
		}
		return "", missing.Saying(message.New("browser.none"), message.New("browser.installHint"))
	default:
		places := []string{chosen}
		if filepath.Base(chosen) == chosen {
			places = onPath(getenv, chosen)
		}
		if path, ok := firstProgram(places); ok {
			return path, nil
		}
		return "", missing.Saying(message.New("browser.notProgram", "path", chosen), message.New("browser.installHint"))
	}
}

func usualPlaces(goos string, getenv func(string) string) []string {
	places := onPath(getenv, "chromium", "google-chrome", "google-chrome-stable", "chromium-browser", "chrome")
	if goos != "darwin" {
		return places
	}
	for _, root := range []string{"/", getenv("HOME")} {
		for _, app := range []string{"Google Chrome", "Chromium"} {
			if root != "" {
				places = append(places, filepath.Join(root, "Applications", app+".app", "Contents", "MacOS", app))
			}
		}
	}
	return places
}

// onPath leaves out relative folders, since a job may be able to write to the working directory.
func onPath(getenv func(string) string, names ...string) (places []string) {
	for _, name := range names {
		for _, dir := range filepath.SplitList(getenv("PATH")) {
			if filepath.IsAbs(dir) {
				places = append(places, filepath.Join(dir, name))
			}
		}
	}
	return places
}

func firstProgram(places []string) (string, bool) {
	for _, place := range places {
		if _, err := exec.LookPath(place); err == nil {
			path, err := filepath.Abs(place)
			return path, err == nil
		}
	}
	return "", false
}
