package slack

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

const (
	// A post's Key travels in its metadata. Slack allows no period in an event type.
	metadataType = "vigil_post"
	metadataKey  = "key"

	postInterval = time.Second
	postBurst    = 10
	// longestPace is less than it takes a frozen process to lose the leader lock. After a
	// longer wait a post goes back to the outbox, since another may have sent it.
	longestPace = 5 * time.Second
)

// Send posts m, after waiting for the channel's turn unless m is a reply. It
// asks again only when Slack refuses the layout, then with a simpler one.
func (c *Client) Send(ctx context.Context, m post.Part) (string, error) {
	if isBlank(m.Text) {
		return "", fault.New(message.New("slack.noText"))
	}
	pings, err := mentions(m.Mention)
	if err != nil {
		return "", err
	}
	if err := c.pace(ctx, m); err != nil {
		return "", fault.Error{Retryable: true, Err: err}.Saying(message.New("slack.waitedTooLong"))
	}
	var ts string
	err = c.show(m, forms(m, pings, maxPostText, c.language()), func(f form) (err error) {
		ts, err = c.post(ctx, m, f)
		return err
	})
	return ts, err
}

// Update makes the message at ts show m, less its mentions. The message keeps its Key and its thread.
func (c *Client) Update(ctx context.Context, ts string, m post.Part) error {
	if isBlank(m.Text) {
		return fault.New(message.New("slack.noText"))
	}
	return c.show(m, forms(m, "", maxUpdateText, c.language()), func(f form) error { return c.update(ctx, m.Channel, ts, f) })
}

func isBlank(text string) bool { return strings.TrimSpace(post.StripEscapes(text)) == "" }

// show tries each of m's forms until Slack takes one, or fails for a reason other than its layout.
func (c *Client) show(m post.Part, forms []form, try func(form) error) error {
	var err error
	for _, f := range forms {
		err = try(f)
		if !refusesBlocks(err) {
			break
		}
		c.log.Warn("Slack refused a post's layout", "job", m.Job, "code", code(err))
	}
	c.noteRefusal(err)
	if err != nil {
		return c.forgetIfGone(m.Channel, c.inChannel(m.Channel, err))
	}
	return nil
}

func (f form) options() []slackapi.MsgOption {
	options := []slackapi.MsgOption{slackapi.MsgOptionText(f.text, false), slackapi.MsgOptionParse(false)}
	if f.blocks != nil {
		options = append(options, slackapi.MsgOptionBlocks(f.blocks...))
	}
	return options
}

func (c *Client) post(ctx context.Context, m post.Part, f form) (string, error) {
	options := append(f.options(),
		slackapi.MsgOptionDisableLinkUnfurl(),
		slackapi.MsgOptionDisableMediaUnfurl(),
		slackapi.MsgOptionMetadata(slackapi.SlackMetadata{EventType: metadataType, EventPayload: map[string]any{metadataKey: m.Key}}))
	if m.Thread != "" {
		options = append(options, slackapi.MsgOptionTS(m.Thread))
	}
	_, ts, err := c.api.PostMessageContext(ctx, m.Channel, options...)
	if err == nil && ts == "" {
		return "", ambiguous(message.New("slack.noTimestamp"))
	}
	return ts, err
}

// update sends no metadata, so Slack keeps what the message has.
func (c *Client) update(ctx context.Context, channel, ts string, f form) error {
	_, _, _, err := c.api.UpdateMessageContext(ctx, channel, ts, f.options()...)
	return err
}

func (c *Client) pace(ctx context.Context, m post.Part) error {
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
	if err := pacer.Wait(ctx); err != nil {
		return err
	}
	if time.Since(began) > longestPace {
		return context.DeadlineExceeded
	}
	return nil
}

// noteRefusal lets State tell of a refused token, which no post can.
func (c *Client) noteRefusal(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.refusal = message.Message{}
	} else if refusesToken(err) {
		c.refusal = classify(err).Message()
	}
}

// mentions returns the tokens that ping, each followed by a space.
func mentions(who []string) (string, error) {
	var pings strings.Builder
	for _, name := range who {
		id := strings.TrimPrefix(name, "@")
		switch {
		case slices.Contains([]string{"@here", "@channel", "@everyone"}, name):
			pings.WriteString("<!" + id + "> ")
		case isID(id, userIDs):
			pings.WriteString("<@" + id + "> ")
		case isID(id, groupIDs):
			pings.WriteString("<!subteam^" + id + "> ")
		default:
			return "", fault.New(message.New("slack.badMention", "name", strconv.Quote(name)), message.New("slack.cureMention"))
		}
	}
	return pings.String(), nil
}
