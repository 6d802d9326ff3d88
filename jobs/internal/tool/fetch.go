package tool

import (
	"context"
	"errors"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/prompts"
)

const (
	// changeTokens is how much of a change one result holds. The rest is its Overflow.
	changeTokens = 12_000
	// besideChange is how much of a page follows its change. The model can read on.
	besideChange = 1000
)

type fetchArguments struct {
	URL string
	// Offset is the first line to show, counted from 1.
	Offset int
}

func (ts *Toolset) fetch() agent.Tool {
	tool := agent.NewTool("fetch", func(ctx context.Context, a fetchArguments) (agent.Output, error) {
		look, err := ts.look(ctx, a.URL)
		if err != nil {
			return agent.Output{}, err
		}
		return showPage(ctx, look, a.Offset)
	})
	tool.MaxTokens = changeTokens + agent.ResultTokens + 200
	return tool
}

// look reads a page as an http source does, once in a run or a turn.
func (ts *Toolset) look(ctx context.Context, address string) (*source.Assessed, error) {
	client, allowed := ts.ClientFor(address)
	if !allowed {
		return nil, errors.New("this turn has read outside text, so it may fetch only an address that it was shown, exactly as shown")
	}
	defer client.Close()
	if look := ts.Reads.Pages[address]; look != nil {
		return look, nil
	}
	s := source.Page(address)
	var state source.State
	if ts.PageState != nil {
		var err error
		if state, err = ts.PageState(ctx, address, s); err != nil {
			return nil, err
		}
	}
	world := source.World{Now: ts.now(), Env: ts.Snapshot.Env, Web: client, Browser: ts.Browser}
	look := s.Assess(ctx, s.Read(ctx, world, state), state, scope.At(ts.now()), nil)
	if look.Err != nil {
		return nil, look.Err
	}
	if ts.Reads.Pages == nil {
		ts.Reads.Pages = map[string]*source.Assessed{}
	}
	ts.Reads.Pages[address] = look
	return look, nil
}

// showPage starts with what has changed, wherever on the page that is, and then the feeds that it announces.
func showPage(ctx context.Context, look *source.Assessed, offset int) (agent.Output, error) {
	var lead []string
	var overflow string
	room := pageTokens
	if change := look.Change(); change != "" && offset <= 1 {
		lines := llm.Lines(change, pageTokens)
		fitting := llm.Fit(lines, changeTokens)
		overflow = strings.Join(lines[fitting:], "\n")
		lead = append(lead, prompts.Phrase("change")+"\n"+agent.Data("change", strings.Join(lines[:fitting], "\n")), prompts.Phrase("wholeText"))
		if look.Look.IsPage {
			room = besideChange
		}
	}
	text := look.Text()
	if look.Look.Answer != nil {
		if feeds := look.Look.Answer.Feeds(); len(feeds) > 0 {
			text = agent.Join(prompts.Phrase("announcedFeeds", strings.Join(feeds, " ")), text)
		}
	}
	if form := look.SignInForm(ctx); form != "" {
		text = agent.Join(text, prompts.Phrase("signInForm")+"\n"+form)
	}
	output, err := linesFrom("page", text, offset, room)
	output.Text = agent.Join(append(lead, output.Text)...)
	output.Digest, output.Overflow, output.Partial = look.Digest(), overflow, output.Partial && look.First()
	return output, err
}

// ClientFor returns the guarded client with which the turn may fetch an address, and reports whether it may. The caller closes it.
func (ts *Toolset) ClientFor(address string) (*web.Client, bool) {
	if !ts.Trail.allows(address) {
		return nil, false
	}
	if ts.Memory.Owner == "" {
		return web.NewGuardedClient(nil), true
	}
	return web.NewGuardedClient(ts.Snapshot.Settings.AllowHosts), true
}
