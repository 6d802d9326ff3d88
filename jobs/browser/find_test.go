package browser

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func TestFind(t *testing.T) {
	bin := t.TempDir()
	for name, mode := range map[string]os.FileMode{"google-chrome": 0o700, "other": 0o700, "chromium": 0o600} {
		assert.NoError(t, os.WriteFile(filepath.Join(bin, name), nil, mode))
	}
	tests := map[string]struct{ chosen, want, says string }{
		"on PATH":       {want: "google-chrome"},
		"by its path":   {chosen: filepath.Join(bin, "other"), want: "other"},
		"by its name":   {chosen: "other", want: "other"},
		"off":           {chosen: "off", says: "is off"},
		"not a program": {chosen: filepath.Join(bin, "chromium"), says: "not a program"},
		"a folder":      {chosen: bin, says: "not a program"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			env := map[string]string{"PATH": bin, "VIGIL_BROWSER": test.chosen}
			path, err := Find(func(name string) string { return env[name] })
			if test.says != "" {
				assert.Contains(t, failure(t, err, test.says).Hint.String(), "Chromium", "VIGIL_BROWSER")
				return
			}
			assert.NoError(t, err)
			assert.Equal(t, "path", path, filepath.Join(bin, test.want))
		})
	}
}

func TestMacOSPlaces(t *testing.T) {
	env := map[string]string{"HOME": "/Users/u", "PATH": "relative"}
	assert.Equal(t, "places", usualPlaces("darwin", func(name string) string { return env[name] }), []string{
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Users/u/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		"/Users/u/Applications/Chromium.app/Contents/MacOS/Chromium",
	})
}
