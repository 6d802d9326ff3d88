package slack

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/post"
)

const (
	// A post's Key travels in its metadata. Slack allows no period in an event type.
	metadataType = "vigil_post"
	metadataKey  = "key"

	postInterval = time.Second
	postBurst    = 10
	maxPreview   = 200
	// longestPace is less than it takes a frozen process to lose the lead. After a
	// longer wait a post goes back to the outbox, since another may have sent it.
	longestPace = 5 * time.Second
)

// markup matches the Markdown that would clutter a notification.
var markup = regexp.MustCompile("(?m)^#+ |^```.*|\\*\\*|`|!?\\[([^\\]\n]*)\\]\\([^)\n]*\\)")

// Send posts m, after waiting for the channel's turn unless m is a reply. It
// asks again only when Slack refuses the layout, then with a simpler one.
func (c *Client) Send(ctx context.Context, m post.Message) (string, error) {
	if strings.TrimSpace(m.Text) == "" {
		return "", &fault.Error{Cause: "the message has no text"}
	}
	pings, err := mentions(m.Mention)
	if err != nil {
		return "", err
	}
	if err := c.pace(ctx, m); err != nil {
		return "", &fault.Error{Cause: "the post ran out of time while waiting for its turn", Passing: true, Err: err}
	}
	ts, err := c.post(ctx, m, pings+preview(m.Text), framed(pings, m.Buttons, slackapi.NewMarkdownBlock("", escapeMarkdown(m.Text))))
	if refusesBlocks(err) {
		c.log.Warn("Slack refused a post's Markdown: sending it as plain text", "job", m.Job, "code", code(err))
		ts, err = c.post(ctx, m, pings+preview(m.Text), framed(pings, m.Buttons, plainSections(m.Text)...))
	}
	if refusesBlocks(err) {
		ts, err = c.post(ctx, m, pings+escapeText(m.Text), nil)
	}
	c.noteRefusal(err)
	if err != nil {
		f := c.inChannel(m.Channel, err)
		if !f.Passing {
			c.forget(m.Channel)
		}
		return "", f
	}
	return ts, nil
}

func (c *Client) post(ctx context.Context, m post.Message, text string, blocks []slackapi.Block) (string, error) {
	options := []slackapi.MsgOption{
		slackapi.MsgOptionText(text, false),
		slackapi.MsgOptionParse(false),
		slackapi.MsgOptionDisableLinkUnfurl(),
		slackapi.MsgOptionDisableMediaUnfurl(),
		slackapi.MsgOptionMetadata(slackapi.SlackMetadata{EventType: metadataType, EventPayload: map[string]any{metadataKey: m.Key}}),
	}
	if blocks != nil {
		options = append(options, slackapi.MsgOptionBlocks(blocks...))
	}
	if m.Thread != "" {
		options = append(options, slackapi.MsgOptionTS(m.Thread))
	}
	_, ts, err := c.api.PostMessageContext(ctx, m.Channel, options...)
	if err == nil && ts == "" {
		return "", &fault.Error{Cause: "Slack's answer had no timestamp", Passing: true, Unclear: true}
	}
	return ts, err
}

func (c *Client) pace(ctx context.Context, m post.Message) error {
	if m.Reply {
		return nil
	}
	c.mu.Lock()
	pacer := c.pacers[m.Channel]
	if pacer == nil {
		pacer = c.limiter(postInterval, postBurst)
		c.pacers[m.Channel] = pacer
	}
	c.mu.Unlock()
	began := time.Now().Round(0) // the wall clock, which goes on while the machine sleeps
	if err := pacer.Wait(ctx); err != nil || time.Since(began) <= longestPace {
		return err
	}
	return context.DeadlineExceeded
}

// noteRefusal lets State tell of a refused token, which no post can.
func (c *Client) noteRefusal(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.refusal = ""
	} else if refusesToken(err) {
		c.refusal = classify(err).Error()
	}
}

// mentions returns the tokens that ping, each followed by a space.
func mentions(who []string) (string, error) {
	var pings strings.Builder
	for _, name := range who {
		switch id := strings.TrimPrefix(name, "@"); {
		case slices.Contains([]string{"@here", "@channel", "@everyone"}, name):
			pings.WriteString("<!" + id + "> ")
		case isID(id, userIDs):
			pings.WriteString("<@" + id + "> ")
		case isID(id, groupIDs):
			pings.WriteString("<!subteam^" + id + "> ")
		default:
			return "", &fault.Error{
				Cause: fmt.Sprintf("cannot mention %q", name),
				Cure:  "in delivery.mention, write @here, @channel, @everyone, or a user's or group's id",
			}
		}
	}
	return pings.String(), nil
}

// preview is what a notification shows of a post.
func preview(markdown string) string {
	words := strings.Fields(markup.ReplaceAllString(clip(markdown, 4*maxPreview), "$1"))
	if len(words) == 0 {
		return "…"
	}
	return escapeText(clip(strings.Join(words, " "), maxPreview))
}

// framed puts the pings above a post's body and the buttons below it.
func framed(pings string, buttons []post.Button, body ...slackapi.Block) []slackapi.Block {
	var blocks []slackapi.Block
	if pings != "" {
		line := &slackapi.TextBlockObject{Type: slackapi.MarkdownType, Text: strings.TrimSpace(pings), Verbatim: true}
		blocks = append(blocks, slackapi.NewSectionBlock(line, nil, nil))
	}
	blocks = append(blocks, body...)
	if len(buttons) > 0 {
		blocks = append(blocks, actions(buttons))
	}
	return blocks
}

func plainSections(text string) []slackapi.Block {
	var blocks []slackapi.Block
	for _, piece := range chunks(text, maxText) {
		blocks = append(blocks, slackapi.NewSectionBlock(plain(hush(piece)), nil, nil))
	}
	return blocks
}
