package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/workspace"
)

var update = flag.Bool("update", false, "rewrite .schema/, and the files that transcripts compare with")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"vigil": main}) }

// TestTranscripts runs testdata/*.txtar. Beside testscript's own commands they have:
//
//	fakes            start a fake Slack and provider, and write settings for them into this folder
//	reply TEXT       set what the model answers
//	use TOOL JSON    have the model call a tool, and then answer
//	calls N          check how often the model has been called
//	json PATH VALUE  check a value in the last output; PATH is like last.outcome, 0.id, or len for a length
//	status N ARGS…   run vigil, and check its exit status
func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *update, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TZ", "UTC")
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[fakesKey{}] = &rig.World{}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"fakes": startFakes, "reply": setReply, "use": setTool, "calls": checkCalls, "json": checkJSON, "status": checkStatus,
		},
	})
}

type fakesKey struct{}

func fakes(ts *testscript.TestScript) *rig.World { return ts.Value(fakesKey{}).(*rig.World) }

func startFakes(ts *testscript.TestScript, _ bool, _ []string) {
	world, err := rig.NewWorld(ts.MkAbs("."), nil)
	ts.Check(err)
	ts.Defer(world.Close)
	*fakes(ts) = *world
	for _, variable := range append(world.Slack.Env(), "FAKE_KEY="+rig.Key) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

func setReply(ts *testscript.TestScript, _ bool, args []string) {
	fakes(ts).Model.Script(func(llmtest.Call) llmtest.Reply { return llmtest.Say(args[0]) })
}

func setTool(ts *testscript.TestScript, _ bool, args []string) {
	fakes(ts).Model.Script(func(c llmtest.Call) llmtest.Reply {
		if c.AfterTool() {
			return llmtest.Say("Done.")
		}
		return llmtest.Use(args[0], args[1])
	})
}

func checkCalls(ts *testscript.TestScript, _ bool, args []string) {
	if got := len(fakes(ts).Model.Calls()); strconv.Itoa(got) != args[0] {
		ts.Fatalf("the model was called %d times", got)
	}
}

func checkStatus(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("vigil", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("it ended with %v", err)
	}
}

func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], ".") {
		list, isList := value.([]any)
		object, _ := value.(map[string]any)
		field, found := object[step]
		switch i, err := strconv.Atoi(step); {
		case found:
			value = field
		case isList && step == "len":
			value = len(list)
		case err == nil && i < len(list):
			value = list[i]
		default:
			ts.Fatalf("there is no %q in %v", step, value)
		}
	}
	if (fmt.Sprint(value) == args[1]) == negated {
		ts.Fatalf("%s is %v", args[0], value)
	}
}

func TestTheRepositorysSchemasAreCurrent(t *testing.T) {
	for name, want := range workspace.Schemas() {
		path := filepath.Join("..", "..", "..", name)
		if *update {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is out of date (%v): run `go test ./bot/cmd/vigil -run Schemas -update`", name, err)
		}
	}
}
