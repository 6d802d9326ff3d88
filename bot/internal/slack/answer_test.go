package slack

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

func showing(v view.View) bot {
	return bot{command: func(_, _ string) view.View { return v }, home: func(string) view.View { return v }}
}

func TestEveryKindOfBlock(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.listen(showing(view.View{
		view.Heading("Jobs <!here>"), view.Text("0 * * * *"), view.Note("<@U1>"), view.Code("a < b\n"),
		view.Fields{{Label: "Next", Value: "09:00"}, {Label: "Last"}},
		view.Entry{Tone: view.Bad, Title: "news", Lines: []string{"failed"}, Buttons: []post.Button{{Action: post.Why, Value: "news"}}},
		view.Table{Header: []string{"job", "n"}, Rows: [][]string{{"新聞", "1"}}},
		view.Heading(""), view.Text(""), view.Note(" "), view.Code(""), view.Fields{}, view.Entry{}, view.Table{}, view.Bars{},
	}))
	got, err := r.slack.Command(r.ctx, "U1", "")
	r.ok(err)
	equal(t, got.Content, slacktest.Content{
		Text:    "Jobs <\u200b!here>\n0 * * * *\n<\u200b@U1>\na < b\nNext  09:00\nLast\n🔴 news\nfailed\njob   n\n新聞  1",
		Blocks:  []string{"header", "rich_text", "context", "rich_text", "rich_text", "rich_text", "actions", "rich_text"},
		Buttons: []slacktest.Button{{Action: "why", Label: "why", Value: "news"}},
	})
	equal(t, got.Fallback, "Jobs &lt;!here&gt;")
	equal(t, len(r.slack.Posts()), 0)
}

func TestASlowLongAnswerFitsItsResponseURL(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.client.timing.timeout = 0
	finish := make(chan struct{})
	r.listen(bot{command: func(_, _ string) view.View {
		<-finish
		return view.View{view.Code(strings.Repeat("a line of a diff\n", 10000))}
	}})
	first, err := r.slack.Command(r.ctx, "U1", "show")
	close(finish)
	r.ok(err)
	equal(t, first.Text, "Working on it…")
	_, err = r.slack.WaitEphemeral(r.ctx, "the rest is too long")
	r.ok(err)
	equal(t, len(r.slack.Ephemeral()), 5)
}

// accountsFor checks that text shows the first of n jobs, and counts the others.
func accountsFor(t *testing.T, text string, n int) {
	t.Helper()
	shown := strings.Count(text, "job-")
	t.Logf("%d of %d jobs are shown", shown, n)
	if shown < min(n, 300) {
		t.Errorf("only %d of %d jobs are shown", shown, n)
	}
	if shown < n {
		assert.Contains(t, text, fmt.Sprint("job-", shown-1), fmt.Sprintf("… and %d more", n-shown))
	}
	assert.Contains(t, text, "This week", "2k tokens")
}

func TestLongLists(t *testing.T) {
	for _, n := range []int{0, 48, 49, 100, 500, 10000} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			r.listen(showing(jobList(n)))
			home, err := r.slack.OpenHome(r.ctx, "U1")
			r.ok(err)
			accountsFor(t, home.Text, n)
			if n <= 48 {
				equal(t, len(home.Buttons), 2*n)
			} else {
				equal(t, len(home.Buttons), 2*inView().full)
			}

			_, err = r.slack.Command(r.ctx, "U1", "list")
			r.ok(err)
			_, err = r.slack.WaitEphemeral(r.ctx, "2k tokens")
			r.ok(err)
			var pages string
			for _, page := range r.slack.Ephemeral() {
				pages += page.Text + "\n"
				if page.Blocks[0] == "actions" {
					t.Error("buttons were parted from their entry")
				}
			}
			accountsFor(t, pages, n)
		})
	}
}

func settling(user string, b post.Button) view.Clicked {
	return view.Clicked{Settled: fmt.Sprint(b.Label, " ", b.Value, " by ", user), Answer: view.View{view.Text("Reloaded.")}}
}

func TestASettledMessageKeepsItsText(t *testing.T) {
	for _, bare := range []bool{false, true} {
		r := newRig(t, slacktest.Options{BareClicks: bare})
		r.listen(bot{click: settling})
		sent := r.send(post.Part{Channel: slacktest.General, Text: "The diff", Buttons: decision()})
		r.ok(r.slack.Click(r.ctx, "U1", sent, "approve"))
		answer, err := r.slack.WaitEphemeral(r.ctx, "Reloaded.")
		r.ok(err)
		equal(t, answer.Text, "Reloaded.")
		sent.Content = slacktest.Content{Text: "The diff\nApprove 7 by U1", Blocks: []string{"rich_text", "context"}}
		equal(t, r.slack.Posts(), []slacktest.Post{sent})
	}
}

func TestAMessageThatCannotBeReadIsLeftAlone(t *testing.T) {
	options := manifestWithout(t, "channels:history")
	options.BareClicks = true
	r := newRig(t, options)
	r.listen(bot{click: settling})
	sent := r.send(post.Part{Channel: slacktest.General, Text: "The diff", Buttons: decision()})
	r.ok(r.slack.Click(r.ctx, "U1", sent, "reject"))
	_, err := r.slack.WaitEphemeral(r.ctx, "Reject 7 by U1\nReloaded.")
	r.ok(err)
	equal(t, r.slack.Posts(), []slacktest.Post{sent})
}

func TestAClickInHome(t *testing.T) {
	for name, test := range map[string]struct {
		slow   bool
		answer view.View
		modals []string
	}{
		"answer":           {false, view.View{view.Text("Because.")}, []string{"Because."}},
		"no answer":        {false, nil, nil},
		"slow answer":      {true, view.View{view.Text("Because.")}, []string{"Working on it…", "Because."}},
		"slow with no end": {true, nil, []string{"Working on it…", "Done."}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			if test.slow {
				r.client.timing.timeout = 0
			}
			var clicks atomic.Int32
			r.listen(bot{
				home: func(string) view.View { return append(jobList(2), view.Text(fmt.Sprint("clicks: ", clicks.Load()))) },
				click: func(user string, b post.Button) view.Clicked {
					equal(t, user+" "+b.Value, "U1 job-1")
					if test.slow {
						_, err := r.slack.WaitView(r.ctx, "Working")
						equal(t, err, nil)
					}
					clicks.Add(1)
					return view.Clicked{Answer: test.answer}
				},
			})
			home, err := r.slack.OpenHome(r.ctx, "U1")
			r.ok(err)
			r.ok(r.slack.ClickView(r.ctx, home, "why", "job-1"))
			_, err = r.slack.WaitView(r.ctx, "clicks: 1")
			r.ok(err)
			var modals []string
			for _, v := range slices.DeleteFunc(r.slack.Views(), func(v slacktest.View) bool { return !v.Modal }) {
				modals = append(modals, v.Text)
			}
			equal(t, modals, test.modals)
			equal(t, r.slack.Calls("views.open"), min(1, len(modals)))
		})
	}
}

func BenchmarkHomeOf500Jobs(b *testing.B) {
	v := jobList(500)
	for b.Loop() {
		viewBlocks(v, "")
	}
}

func TestAnAnswerThatComesTooLateIsSentByDM(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.listen(bot{command: echo})
	r.slack.ExpireResponses()
	r.ok(r.slack.Push(r.ctx, "slash_commands", map[string]any{
		"user_id": slacktest.Member, "text": "run slow", "response_url": strings.TrimSuffix(r.slack.APIURL(), "api/") + "respond/1",
	}))
	r.ok(r.slack.Wait(r.ctx, func() bool { return len(r.slack.Posts()) > 0 }))
	answer := r.slack.Posts()[0]
	equal(t, answer.Channel, slacktest.DM(slacktest.Member))
	assert.Contains(t, answer.Text, "typed run slow")
}
