package manifest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/google/jsonschema-go/jsonschema"
)

func loadSchema(t *testing.T, text []byte) *jsonschema.Resolved {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func validate(t *testing.T, schema *jsonschema.Resolved, text string) error {
	t.Helper()
	var tree map[string]any
	if _, err := toml.Decode(text, &tree); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(tree)
}

func TestJobSchemaAgreesWithTheDecoder(t *testing.T) {
	schema := loadSchema(t, JobSchema(testKinds))
	good := []string{fullJob, turn, turn + "schedule.at = '2027-01-05 15:00'", "payload = { kind = 'command', run = 'ls' }", "payload = { kind = 'command', run = ['ls'] }"}
	bad := []string{"", "payload.text = 'x'", "payload.kind = 'turn'", "payload = { kind = 'command', run = [] }"}
	for _, line := range []string{
		"wehn = 'x'", "When = 'x'", "enabled = 'true'", "maxSteps = 0", "maxSteps = 1.5", "timeout = 30", "timeout = '30'", "sessionTarget = 'session:'",
		"schedule.at = 'noon'", "activeHours.start = '8:00'", "activeHours = { start = '8:00', end = '24:01' }", "webhook = {}",
		"activeHours = { start = '8:00', end = '9:00', days = ['x'] }", "output.n.type = 'int'", "sources.a = { kind = 'feed', within = 'soon' }",
		"sources.a = { kind = 'feed', uri = 'x' }", "sources.a = { kind = 'feed', headers.N = 1 }",
	} {
		bad = append(bad, turn+line)
	}
	for _, text := range slices.Concat(good, bad) {
		_, _, problems := DecodeJob("job.toml", text, testKinds)
		if err, want := validate(t, schema, text), slices.Contains(good, text); (err == nil) != want || (problems == nil) != want {
			t.Errorf("%s\nschema: %v\ndecoder: %v", text, err, problems)
		}
	}
	if validate(t, schema, turn+"sources.a.kind = 'gopher'") == nil {
		t.Error("the schema took a kind of source that it was not given")
	}
}

func TestSettingsSchemaAgreesWithTheDecoder(t *testing.T) {
	schema := loadSchema(t, SettingsSchema())
	for text, want := range map[string]bool{
		"": true, fullSettings: true, "owners = 'U012AB3CD'": false, "providers.openai.api = 'rest'": false, "models.a = {}": false,
		"models.a = { id = 'a/b', price = { input = -1, output = 1 } }": false, "budget.dailyUSD = 0": false, "git.pul = '1m'": false,
	} {
		_, _, problems := DecodeSettings("settings.toml", text)
		if err := validate(t, schema, text); (err == nil) != want || (problems == nil) != want {
			t.Errorf("%s\nschema: %v\ndecoder: %v", text, err, problems)
		}
	}
}

func TestEveryKeyIsListedAndDescribed(t *testing.T) {
	for _, tc := range []struct {
		schema     []byte
		keys, some []string
	}{
		{JobSchema(testKinds), JobKeys(testKinds), []string{"when", "schedule", "sources.*.url", "delivery.quietHours.start"}},
		{SettingsSchema(), SettingsKeys(), []string{"owners", "models.*.price.input", "mcp.*.env"}},
	} {
		for _, key := range tc.some {
			if !slices.Contains(tc.keys, key) {
				t.Errorf("%s is not listed", key)
			}
		}
		root := loadSchema(t, tc.schema).Schema()
		for _, key := range tc.keys {
			schema := root
			for name := range strings.SplitSeq(key, ".") {
				if name == "*" {
					schema = schema.AdditionalProperties
				} else {
					schema = schema.Properties[name]
				}
			}
			if schema.Description == "" {
				t.Errorf("%s has no description", key)
			}
		}
	}
}
