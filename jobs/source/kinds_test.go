package source_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/vigil/vigil/jobs/assert"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
	"github.com/vigil/vigil/jobs/web"
)

func TestCommand(t *testing.T) {
	w := watch(t, `kind = "command"; run = 'cat a && echo " $MODE $PIN <$BOT>"'; cwd = "sub"; env = { MODE = "quick" }`)
	assert.NoError(t, os.Mkdir(filepath.Join(w.world.Dir, "sub"), 0o700))
	w.write("sub/a", "inside")
	w.look().has("s.text", "inside quick [secret] <>")

	watch(t, `kind = "command"; run = ["echo", '{"a": "${PIN} {{ 1 }}"}']`).look().has("[s.json.a, s.exitCode]", "${PIN} {{ 1 }}, 0")
	watch(t, `kind = "command"; run = 'echo half && echo broken >&2 && exit 3'`).look().fails("broken").has("[s.text, s.exitCode]", "half, 3")
	watch(t, `kind = "command"; run = ["./absent"]`).look().fails("absent")
}

func TestFile(t *testing.T) {
	w := watch(t, `kind = "file"; path = "todo.md"`)
	w.look().fails("todo.md does not exist: create it, or correct the path")

	w.write("todo.md", "\uFEFF- [ ] 買牛奶\r\n  * [X] call\r\n- [ ]\r\n- [link](a)\r\n~~~\r\n```\r\n- [ ] code\r\n~~~\r\n```sh``` inline\r\n1. [x] pay \r\n")
	w.look().has("map(s.items, .title)", "買牛奶, call, pay").has("map(s.items, .done)", "false, true, true").has(`s.text contains "\r"`, "false")

	w.write("todo.md", "- [ ]繳費\n-[x] b\n－［ ］c\n• 【ｘ】 d\n- [  ] e\n- [x ] f\n- [/] g\n☐ h\n- ☑ i\n- \\[ \\] j\n- [x](a)\n- [x][a]\n- [1] a\n")
	w.look().has(`join(map(s.items, .title + (.done ? "+" : "")), " ")`, "繳費 b+ c d+ e f+ g h i+ j")

	w.write("todo.md", "\xff\xfe[\x001\x00]\x00")
	w.look().has("s.json[0]", "1")

	assert.NoError(t, os.Truncate(filepath.Join(w.world.Dir, "todo.md"), web.MaxBytes+1))
	w.look().fails("todo.md is larger than 10 MiB")
	watch(t, `kind = "file"; path = "."`).look().fails(". is not a plain file")

	w.write("home.md", "at home")
	t.Setenv("HOME", w.world.Dir)
	for _, path := range []string{"~/home.md", filepath.Join(w.world.Dir, "home.md")} {
		watch(t, `kind = "file"; path = %q`, path).look().has("s.text", "at home")
	}
}

// ics has an event of half an hour at each time, named after it.
func ics(starts ...string) string {
	text := "BEGIN:VCALENDAR\nVERSION:2.0\n"
	for _, start := range starts {
		text += fmt.Sprintf("BEGIN:VEVENT\nUID:%s\nSUMMARY:%s\nLOCATION:Room 1\nDTSTART:2027%[1]s00\nDURATION:PT30M\nEND:VEVENT\n", start, start)
	}
	return text + "END:VCALENDAR\n"
}

func TestCalendarLooksWithinItsSpan(t *testing.T) {
	site := newSite(t)
	site.answer(200, "text/calendar", ics("0106T2300", "0105T0700", "0105T1000", "0106T0800", "0107T0000"))
	for within, want := range map[string]string{
		``: "0105T1000, 0106T0800", `within = "2h"`: "0105T1000", `within = "today"`: "0105T0700, 0105T1000", `within = "tomorrow"`: "0106T0800, 0106T2300",
	} {
		watch(t, `kind = "calendar"; url = %q; %s`, site.url, within).look().has("map(s.items, .title)", want)
	}

	w := watch(t, `kind = "calendar"; path = "a.ics"; within = "2h"`)
	w.write("a.ics", ics("0105T1000"))
	w.look().has("let e = s.new[0]; [e.start, e.end, e.allDay, e.location]", "2027-01-05 10:00, 2027-01-05 10:30, false, Room 1").handle()
	w.look().has("len(s.new)", "0")
	w.write("a.ics", "Log in")
	w.look().fails("calendar")
}

func TestCalendarDayEndsWhereMidnightIsSkipped(t *testing.T) {
	santiago, err := time.LoadLocation("America/Santiago")
	assert.NoError(t, err)
	for within, want := range map[string]string{"today": "0904T2330", "tomorrow": "0905T2330"} {
		w := watch(t, `kind = "calendar"; path = "a.ics"; within = %q`, within)
		w.write("a.ics", ics("0904T2330", "0905T2330", "0906T0000"))
		w.world.Now = time.Date(2027, 9, 4, 9, 0, 0, 0, santiago)
		w.look().has("map(s.items, .title)", want)
	}
}

func TestMCP(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, nil)
	server.AddTool(&sdk.Tool{Name: "echo", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			content := []sdk.Content{&sdk.TextContent{Text: "heard"}}
			return &sdk.CallToolResult{Content: content, StructuredContent: r.Params.Arguments, IsError: string(r.Params.Arguments) == "{}"}, nil
		})
	url := serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil).ServeHTTP)

	w := watch(t, `kind = "mcp"; server = "fake"; tool = "echo"; arguments = { ids = [1, 2] }; items = "s.json.ids"`)
	w.world.MCP = mcp.NewPool()
	t.Cleanup(w.world.MCP.Close)
	w.world.Server = func(name string) (mcp.Server, error) {
		if name != "fake" {
			return mcp.Server{}, errors.New("no server " + name)
		}
		return mcp.Server{Name: name, URL: url}, nil
	}
	w.look().has("s.text", "heard").has("s.new", "1, 2")
	w.edit(`kind = "mcp"; server = "fake"; tool = "echo"`)
	w.look().fails("heard")
	w.edit(`kind = "mcp"; server = "other"; tool = "echo"`)
	w.look().fails("no server other")
}

func TestConversationAndChanges(t *testing.T) {
	w := watch(t, `kind = "conversation"`)
	w.world.DB, w.world.LastPost = storetest.Open(t), w.world.Now.Add(-90*time.Minute)
	ids := map[string]int64{}
	assert.NoError(t, w.world.DB.Write(t.Context(), func(tx *store.Tx) {
		for _, hours := range []time.Duration{10, 8, 1} {
			text, at := fmt.Sprint(int(hours), "h"), w.world.Now.Add(-hours*time.Hour)
			ids[text] = tx.AddMessage(store.ChatMessage{Session: store.MainSession("U1"), Owner: "U1", Role: store.User, At: at, Text: text})
			tx.AddMessage(store.ChatMessage{Session: store.MainSession("U2"), Owner: "U2", Role: store.User, At: at, Text: "another's"})
			tx.AddChange(store.Change{Path: text, Author: "U1", Diff: "+a", At: at})
		}
	}))
	for since, want := range map[string]string{``: "8h, 1h", `since = "today"`: "8h, 1h", `since = "1d"`: "10h, 8h, 1h", `since = "lastPost"`: "1h"} {
		w.edit(`kind = "changes"; %s`, since)
		w.look().has("map(s.items, .path)", want).has("let c = last(s.items); [c.author, c.diff, c.time]", "U1, +a, 2027-01-05 08:00")
		w.edit(`kind = "conversation"; %s`, since)
		w.look().has("map(s.items, .text)", want)
	}

	w.edit(`kind = "conversation"; maxTokens = 1`)
	w.when(true)
	r := w.look()
	equal(t, "all of it is shown", r.Prompt(), "[Jan 5 01:00] user: 8h\n[Jan 5 08:00] user: 1h")
	equal(t, "messages shown", [2]bool{r.Messages()(ids["10h"]), r.Messages()(ids["8h"])}, [2]bool{false, true})
	w.edit(`kind = "conversation"; show = "none"`)
	equal(t, "a message shown with show = none", w.look().Messages()(ids["8h"]), false)
}
