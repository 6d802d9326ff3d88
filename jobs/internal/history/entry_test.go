package history

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/workspacetest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
)

// sampleEntry has two pages, of which one is no UTF-8, and an item whose bytes an encoder would like to escape.
func sampleEntry() entry {
	return entry{Posts: []string{"Tea & cake"}, Inputs: run.Inputs{Looks: map[string]source.Look{
		"big5": {Answer: &source.Answer{Body: []byte("<p>\xaf\xf9</p>")}},
		"feed": {Items: []source.Item{{ID: "1", Data: json.RawMessage(`{"title":"<Tea> & cake"}`)}}},
		"page": {Text: "Tea", Answer: &source.Answer{Body: []byte("<p>Tea</p>")}},
	}}}
}

func TestAnEntryComesBackByteForByte(t *testing.T) {
	e := sampleEntry()
	got, err := decode(e.encode(workspacetest.Snapshot(t, nil).Env))
	assert.NoError(t, err)
	assert.Equal(t, "the looks", got.Looks, sampleEntry().Looks)
	assert.Equal(t, "the posts", got.Posts, e.Posts)
	assert.Equal(t, "the entry that was encoded", e, sampleEntry())
}

func TestAnEntryKeepsNoSecret(t *testing.T) {
	var e entry
	e.Record.Event, e.Shown = `{"key": "`+workspacetest.Secret+`"}`, workspacetest.Secret
	assert.Lacks(t, string(e.encode(workspacetest.Snapshot(t, nil).Env)), workspacetest.Secret)
}

func TestAnEntryThatIsCutShortIsDamaged(t *testing.T) {
	content := sampleEntry().encode(workspacetest.Snapshot(t, nil).Env)
	for length := range content {
		if _, err := decode(content[:length]); !errors.Is(err, errDamaged) {
			t.Fatalf("with %d of %d bytes, the error is %v", length, len(content), err)
		}
	}
}

// FuzzDecode wants any bytes to be damaged, or else an entry that can be searched and stored again.
func FuzzDecode(f *testing.F) {
	env := workspacetest.Snapshot(f, nil).Env
	f.Add(sampleEntry().encode(env))
	f.Add([]byte("\x02{}\x00"))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, content []byte) {
		e, err := decode(content)
		if errors.Is(err, errDamaged) {
			return
		}
		e.sightings(query{"tea"})
		again, err := decode(e.encode(env))
		assert.NoError(t, err)
		assert.Equal(t, "the number of looks", len(again.Looks), len(e.Looks))
	})
}

func TestWhatBecameOfSomeWords(t *testing.T) {
	story := json.RawMessage(`{"title":"Green Tea is up"}`)
	reading := func(look source.Look) run.Inputs { return run.Inputs{Looks: map[string]source.Look{"s": look}} }
	feed := reading(source.Look{Items: []source.Item{{Data: story}}})
	silent := func(reason record.Reason) record.Verdict {
		return record.Verdict{Outcome: record.Silent, Reason: reason}
	}
	for name, c := range map[string]struct {
		entry entry
		want  []Fate
	}{
		"posted":                   {entry{Inputs: feed, Posts: []string{"Tea: green is up."}}, []Fate{Posted}},
		"passed over by the model": {entry{Inputs: feed, Shown: string(story), Verdict: silent(record.Model)}, []Fate{LeftOut}},
		"left out of a post":       {entry{Inputs: feed, Shown: string(story), Posts: []string{"Coffee is up."}}, []Fate{LeftOut}},
		"not shown":                {entry{Inputs: feed, Shown: "Coffee", Verdict: silent(record.Model)}, []Fate{Unused}},
		"stopped by a condition":   {entry{Inputs: feed, Verdict: silent(record.When)}, []Fate{Stopped}},
		"dropped by a filter":      {entry{Dropped: []json.RawMessage{story}}, []Fate{Filtered}},
		"outside a selector":       {entry{Inputs: reading(source.Look{Text: "Coffee", Answer: &source.Answer{Body: story}})}, []Fate{Filtered}},
		"in JSON's escapes":        {entry{Inputs: reading(source.Look{Text: `["green \u0074ea"]`})}, []Fate{Stopped}},
		"only one of the words":    {entry{Inputs: reading(source.Look{Text: "Black tea"})}, nil},
	} {
		var got []Fate
		for _, s := range c.entry.sightings(query{"green", "tea"}) {
			got = append(got, s.Fate)
		}
		assert.Equal(t, name, got, c.want)
	}
}
