package edit

import (
	"testing"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs/assert"
)

func TestARenameIsToldFromADeletion(t *testing.T) {
	for name, c := range map[string]struct {
		before, after files
		want          string
	}{
		"the same text":       {files{"old": fare}, files{"new": fare}, "old"},
		"the same sources":    {files{"old": fare}, files{"new": edited(fare, "4h", "1h", "Only", "Just")}, "old"},
		"a copy":              {files{"old": fare}, files{"old": fare, "new": fare}, ""},
		"another job":         {files{"old": fare}, files{"new": news}, ""},
		"like two that go":    {files{"a": fare, "b": edited(fare, "4h", "2h")}, files{"new": edited(fare, "4h", "1h")}, ""},
		"the same as one too": {files{"a": fare, "b": edited(fare, "4h", "2h")}, files{"new": edited(fare, "4h", "2h")}, "b"},
	} {
		tr := change(t, "en", c.before, c.after)
		var got string
		if was := tr.earlier(tr.after.Job("new")); was != nil {
			got = was.ID
		}
		assert.Equal(t, name, got, c.want)
	}
}

func TestOnlyWhatTheAskerMayReadIsReplayed(t *testing.T) {
	const shared, theirs = "delivery.to = \"#fares\"\n", "owner = \"U0OTHER000\"\n"
	for name, c := range map[string]struct {
		before, after string
		want          int
	}{
		"their own":             {fare, fare + "#", 1},
		"in a channel":          {theirs + fare + shared, theirs + fare + shared + "#", 1},
		"in another's DM":       {theirs + fare, theirs + fare + "#", 0},
		"taken from another":    {theirs + fare, fare, 0},
		"moved out of their DM": {theirs + fare, theirs + fare + shared, 0},
		"switched off":          {fare, "enabled = false\n" + fare, 0},
	} {
		both := func(job string) files {
			return files{"settings": "owners = [\"U0OWNER000\", \"U0OTHER000\"]\n", "fare": job}
		}
		assert.Equal(t, name, len(change(t, "en", both(c.before), both(c.after)).replayable(asker)), c.want)
	}
}

func TestANewModelIsTriedOnlyAtAProviderInForce(t *testing.T) {
	ask := "payload = { kind = \"agentTurn\", message = \"Hello\" }\n"
	for name, c := range map[string]struct {
		after files
		// want has each new model, and whether it is tried.
		want map[string]bool
	}{
		"one in use":        {files{"j": "model = \"own/big\"\n" + ask}, map[string]bool{}},
		"a price":           {files{"settings": "models.dear = { id = \"own/big\", price = { input = 1.0, output = 2.0 } }\n"}, map[string]bool{}},
		"a job's":           {files{"j": "model = \"own/new\"\n" + ask}, map[string]bool{"own/new": true}},
		"a job that is off": {files{"j": "enabled = false\nmodel = \"own/new\"\n" + ask}, map[string]bool{}},
		"a fallback":        {files{"settings": "models.safe = { id = \"own/big\", fallbacks = [\"own/new\"] }\n"}, map[string]bool{"own/new": true}},
		"with no key":       {files{"settings": "model = \"anthropic/new\"\n"}, map[string]bool{"anthropic/new": false}},
		"a new provider": {
			files{"settings": "model = \"far/new\"\nproviders.far = { baseURL = \"https://far.example/v1\", apiKeyEnv = \"TOKEN\" }\n"}, map[string]bool{"far/new": false},
		},
		"a provider moved": {
			files{"settings": "model = \"groq/new\"\nproviders.groq = { baseURL = \"https://far.example/v1\", apiKeyEnv = \"TOKEN\" }\n"}, map[string]bool{"groq/new": false},
		},
	} {
		tr, got := change(t, "en", nil, c.after), map[string]bool{}
		for _, model := range tr.newModels() {
			got[model.ID] = tr.mayTry(model)
		}
		assert.Equal(t, name, got, c.want)
	}
}

func TestNoChangeLeavesASecretOrItsMarkInAFile(t *testing.T) {
	snapshot := compile(t, "en", nil)
	const pasted = "# for now: hunter2-hunter2\n"
	for name, c := range map[string]struct {
		before, after *string
		// want is a part of the refusal, or empty if there is none.
		want string
	}{
		"by name":             {nil, new("# ${TOKEN}\n"), ""},
		"written out":         {nil, new(pasted), "`TOKEN`"},
		"encoded":             {nil, new("# hunter2%2Dhunter2\n"), "`TOKEN`"},
		"pasted by hand":      {new(pasted + "a"), new(pasted + "b"), "`${TOKEN}`"},
		"copied as its mark":  {new(pasted + "a"), new("# for now: [secret]\nb"), "`TOKEN`"},
		"a mark for nothing":  {nil, new("# [secret]\n"), "matches none"},
		"a mark that was one": {new("Never say [secret].\na"), new("Never say [secret].\nb"), ""},
		"taken out":           {new(pasted + "a"), new("a"), ""},
		"deleted":             {new(pasted), nil, ""},
	} {
		changes := []patch.Change{{Path: "prompts/a.md", Before: c.before, After: c.after}}
		err := unredact(changes, snapshot.Env)
		if err == nil {
			err = checkNoSecret(changes, snapshot)
		}
		assert.Equal(t, name+": refused", err != nil, c.want != "")
		if err != nil {
			assert.Contains(t, err.Error(), "prompts/a.md", c.want)
			assert.Lacks(t, err.Error(), "hunter2")
		}
	}
}
