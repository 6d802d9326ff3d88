package patch

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/BurntSushi/toml"
)

func TestSetOwner(t *testing.T) {
	// In want, @ stands for the new line.
	for name, tc := range map[string]struct{ text, want string }{
		"no file":         {"", "@\n"},
		"only tables":     {"# git\n[git]\npush = true\n", "@\n# git\n[git]\npush = true\n"},
		"schema":          {"#:schema s.json\n\n[git]\n", "#:schema s.json\n@\n\n[git]\n"},
		"after keys":      {"model = 'a'\n\n# git\n[git]\n", "model = 'a'\n@\n\n# git\n[git]\n"},
		"no last break":   {"model = 'a'", "model = 'a'\n@\n"},
		"empty":           {"# who\nowners = []   # may approve\nmodel = 'a'\n", "# who\n@   # may approve\nmodel = 'a'\n"},
		"quoted key":      {"  'owners'=[ ]\n", "@\n"},
		"several lines":   {"owners = [ # a]\n  # \"U2\",\n\n] # b\n[git]\n", "@ # a]\n# \"U2\",\n# b\n[git]\n"},
		"commented out":   {"# who\n# owners = [\"U2\"]\nmodel = 'a'\n", "# who\n@\n# owners = [\"U2\"]\nmodel = 'a'\n"},
		"example and key": {"# owners = [\"U2\"]\nowners = []\n", "# owners = [\"U2\"]\n@\n"},
		"in a table":      {"[mcp.x]\nowners = []\n# owners = []\n", "@\n[mcp.x]\nowners = []\n# owners = []\n"},
		"in a string":     {"a = '''\nowners = []\n[x]\n'''\n[git]\n", "a = '''\nowners = []\n[x]\n'''\n@\n[git]\n"},
		"nested array":    {"a = [\n[1],\n]\nowners = []\n", "a = [\n[1],\n]\n@\n"},
	} {
		t.Run(name, func(t *testing.T) {
			want := strings.Replace(tc.want, "@", `owners = ["U1"]`, 1)
			got := SetOwner(tc.text, "U1")
			equal(t, got, want)

			var settings struct{ Owners []string }
			assert.NoError(t, toml.Unmarshal([]byte(got), &settings))
			equal(t, settings.Owners, []string{"U1"})

			if strings.Contains(tc.text, "\n") {
				windows := func(text string) string { return bom + strings.ReplaceAll(text, "\n", "\r\n") }
				equal(t, SetOwner(windows(tc.text), "U1"), windows(want))
			}
		})
	}
}

func TestSetDefaultLeavesAKeyThatIsSet(t *testing.T) {
	for before, want := range map[string]string{
		"# timezone = \"UTC\"\n[chat]\n": "timezone = \"Asia/Taipei\"\n# timezone = \"UTC\"\n[chat]\n",
		"timezone = \"UTC\"\n":           "timezone = \"UTC\"\n",
	} {
		if got := SetDefault(before, "timezone", "Asia/Taipei"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
