package source

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/secret"
)

func TestAPackedLookComesBackByteForByte(t *testing.T) {
	env := secret.New(nil, nil, nil, nil)
	item := Item{ID: "a", Alias: "b", Data: json.RawMessage(`{"z":1.0,"a":"<&>\u0000"}`)}
	marked := item
	marked.stale, marked.former = true, &Item{ID: "f", Data: json.RawMessage(`1`)}
	look := Look{
		Error: "e", Status: 200, ExitCode: 1, Text: "\x00\xff", JSON: json.RawMessage(`[ 1 ]`), Items: []Item{item, marked},
		URL: "u", Elapsed: time.Second, More: true, Reread: true, Memo: memo{ETag: "t", Items: []Item{item}, IDs: []string{"a"}, HadText: true},
	}
	data, err := look.Pack(env)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Unpack(data, env); err != nil || !reflect.DeepEqual(got, look) {
		t.Errorf("got %+v, want %+v: %v", got, look, err)
	}
}

func TestPackKnowsEveryFieldThatGobLeavesOut(t *testing.T) {
	known := []string{"stale", "former", "givenDiff"} // The last is only for test cases.
	for _, typ := range []reflect.Type{reflect.TypeFor[Look](), reflect.TypeFor[Item](), reflect.TypeFor[memo]()} {
		for field := range typ.Fields() {
			if !field.IsExported() && !slices.Contains(known, field.Name) {
				t.Errorf("%s.%s would not come back from a worker", typ, field.Name)
			}
		}
	}
}

func TestPackHidesASecretThatIsANumber(t *testing.T) {
	env := secret.New(nil, map[string]string{"PIN": "86753091"}, nil, nil)
	got := redactedValues(json.RawMessage(`{"a":86753091,"b":"x 86753091","c":-186753091.5,"d":7}`), env)
	if want := `{"a":"[secret]","b":"x [secret]","c":"[secret]","d":7}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
