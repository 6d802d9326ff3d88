package slack

import (
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/assert"
)

func TestEveryKindOfBlockIsRead(t *testing.T) {
	text := func(s string) string { return `{"type":"mrkdwn","text":"` + s + `"}` }
	section := func(s string) string { return `{"type":"section","text":` + text(s) + `}` }
	rich := func(elements string) string {
		return `{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[` + elements + `]}]}`
	}
	word := func(s string) string { return rich(`{"type":"text","text":"` + s + `"}`) }
	card := `{"type":"card","title":` + text("Down") + `,"subtitle":` + text("EU") + `,"body":` + text("5xx") + `,"subtext":` + text("now") + `}`
	for name, c := range map[string]struct{ block, want string }{
		"card":       {card, "Down\nEU\n5xx\nnow"},
		"carousel":   {`{"type":"carousel","elements":[` + card + `]}`, "Down\nEU\n5xx\nnow"},
		"alert":      {`{"type":"alert","text":` + text("Disk &amp; CPU") + `}`, "Disk & CPU"},
		"table":      {`{"type":"table","rows":[[{"type":"raw_text","text":"Rent"},null,{"type":"raw_number","value":48213000},{"type":"raw_number","value":0.5,"text":"50%"}]]}`, "Rent |  | 48213000 | 50%"},
		"data table": {`{"type":"data_table","caption":"Costs","rows":[[` + word("Tea") + `,{"type":"raw_number","value":0}]]}`, "Costs\nTea | 0"},
		"container":  {`{"type":"container","rich_text_title":` + word("Run") + `,"child_blocks":[` + section("red") + `]}`, "Run\nred"},
		"layout":     {`{"type":"layout","label":"Hosts","rows":[{"items":[{"block":` + section("a") + `},{"block":` + section("b") + `}]}]}`, "Hosts\na | b"},
		"plan":       {`{"type":"plan","title":"Deploy","tasks":[{"type":"task_card","title":"Test","status":"error","details":` + word("unit") + `,"output":` + word("3 failed") + `}]}`, "Deploy\nTest\nerror\nunit\n3 failed"},
		"image":      {`{"type":"image","image_url":"https://a.test/i","alt_text":"CPU graph"}`, "CPU graph"},
		"video":      {`{"type":"video","title":` + text("Demo") + `,"title_url":"https://a.test/v","description":` + text("v2") + `}`, "Demo\nhttps://a.test/v\nv2"},
		"call":       {`{"type":"call","call":{"v1":{"name":"War room","join_url":"https://a.test/j"}}}`, "War room (https://a.test/j)"},
		"pie":        {`{"type":"data_visualization","title":"Share","chart":{"type":"pie","segments":[{"label":"EU","value":40}]}}`, "Share\nEU: 40"},
		"line":       {`{"type":"data_visualization","title":"Load","chart":{"type":"line","series":[{"name":"db","data":[{"label":"Mon","value":1.5}]}]}}`, "Load\ndb\nMon: 1.5"},
		"mentions":   {rich(`{"type":"usergroup","usergroup_id":"S1"},{"type":"text","text":" by "},{"type":"date","timestamp":1799139600}`), "@S1 by 2027-01-05T09:00:00Z"},
		// The library fails on these, and with them on the whole message.
		"a new element": {`{"type":"context","elements":[{"type":"badge","text":"P1"}]}`, "P1"},
		"a new cell":    {`{"type":"table","rows":[[{"type":"raw_date","text":"May"}]]}`, "May"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			f := follower{bot{hear: func(view.Incoming) error { return nil }}, make(chan string, 1)}
			r.listen(f)
			r.say(slacktest.Message{Channel: slacktest.General, OtherBot: "CI", Blocks: "[" + c.block + "]"})
			history, err := r.client.History(r.ctx, "#general", time.Time{})
			r.ok(err)
			equal(t, history.Messages[0].Text, c.want)
			assert.Contains(t, <-f.overheard, c.want)
		})
	}
}

func TestAllOfAnAttachmentIsRead(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.say(slacktest.Message{Channel: slacktest.General, OtherBot: "CI", Attachments: `[{"title":"Disk","fields":[{"title":"used","value":93}],"footer":"db1"}]`})
	r.say(slacktest.Message{Channel: slacktest.General, Text: "see", Attachments: `[{"is_share":true,"author_name":"CI","footer":"Posted in #ops",
		"message_blocks":[{"message":{"blocks":[{"type":"header","text":{"type":"plain_text","text":"Build red"}}]}}]}]`})
	history, err := r.client.History(r.ctx, "#general", time.Time{})
	r.ok(err)
	equal(t, []string{history.Messages[0].Text, history.Messages[1].Text}, []string{"Disk\nused: 93\ndb1", "see\nCI: Build red"})
}
