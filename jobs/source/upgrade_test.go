package source_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/store"

	"github.com/vigil/vigil/jobs/secret"
)

// lastLook is when the earlier release last ran.
var lastLook = time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC)

// upgradeCase holds a state as the binary of commit dbc723e stored it, after a run that handled its look.
type upgradeCase struct {
	Name, Keys, ContentType string
	// Same has nothing that the release had not read. Later has a change, and one new item.
	Same, Later string
	// LaterIsNewsAtOnce says that Later can be told from Same even by the first look after the upgrade.
	LaterIsNewsAtOnce bool
	State             json.RawMessage
}

// begin returns a function that looks at a body, from the stored state on.
func (c upgradeCase) begin(t *testing.T) func(body string) reading {
	site := newSite(t)
	w := watch(t, "%s", c.Keys)
	w.world.Env = secret.New(nil, map[string]string{"SITE": site.url}, nil, nil)
	w.saved = store.UpgradeSourceState(c.State, lastLook)
	return func(body string) reading {
		site.answer(200, c.ContentType, body)
		w.write("a", body)
		return w.look()
	}
}

func TestAnUpgradeIsNoNews(t *testing.T) {
	data, err := os.ReadFile("testdata/upgrade.json")
	assert.NoError(t, err)
	var cases []upgradeCase
	assert.NoError(t, json.Unmarshal(data, &cases))
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			wantNews := func(r reading) {
				t.Helper()
				r.has("[s.ok, s.changed]", "true, true")
				if len(r.Look.Items) > 0 {
					r.has("len(s.new)", "1")
				}
			}
			see := c.begin(t)
			if strings.Contains(c.Keys, "url") {
				equal(t, "a blank answer is a change", see("").Changed(), false)
			}
			for range 2 {
				r := see(c.Same).has("[s.ok, s.changed]", "true, false")
				equal(t, "new items", len(r.New), 0)
				equal(t, "previous text", r.Unhandled().Previous.Text, r.Look.Text)
			}
			wantNews(see(c.Later))
			if c.LaterIsNewsAtOnce {
				wantNews(c.begin(t)(c.Later))
			}
		})
	}
}

func TestAnUpgradeMakesNoMailNew(t *testing.T) {
	data, err := os.ReadFile("testdata/upgrade-mail.json")
	assert.NoError(t, err)
	w, box := watchMail(t, "")
	box.deliver(1)
	w.saved = store.UpgradeSourceState(data, lastLook)
	w.look().has("[len(s.items), len(s.new), s.changed]", "1, 0, false")
	box.deliver(1)
	w.look().has("map(s.new, .subject)", "2")
}
