package slack

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

const (
	// clockSkew is how far this machine's clock may be ahead of Slack's.
	clockSkew = 10 * time.Minute
	// endOfTime is later than any message, whatever this machine's clock says.
	endOfTime = "9999999999.000000"
	// maxPage is the most that Slack puts on a page.
	maxPage = 999
	// maxPageWaits is how often one page is asked for again when Slack limits requests.
	maxPageWaits = 3
)

// timestamp writes t as Slack does, at a fixed width, so that timestamps compare as strings.
func timestamp(t time.Time) string {
	micros := max(0, t.UnixMicro())
	return fmt.Sprintf("%010d.%06d", micros/1e6, micros%1e6)
}

// Find returns the timestamp of the message that carries m's Key, or "" if none was posted since then.
func (c *Client) Find(ctx context.Context, m post.Part, since time.Time) (string, error) {
	var ts string
	err := c.scan(ctx, reading{channel: m.Channel, thread: m.Thread, oldest: timestamp(since.Add(-clockSkew))}, func(found wireMessage) bool {
		if found.Metadata.EventType == metadataType && found.Metadata.EventPayload[metadataKey] == m.Key {
			ts = found.Timestamp
		}
		return ts == ""
	})
	return ts, err
}

// reading says which messages to read.
type reading struct {
	channel string
	// thread is "" for the top level.
	thread string
	// oldest, unless "", leaves out the messages up to it.
	oldest string
	// begun says that this goes on from an earlier read. Starting over would meet Slack's rate limit again, so it is waited out.
	begun bool
}

// messagePage is an answer of conversations.history or conversations.replies.
type messagePage struct {
	Messages []wireMessage
	Metadata struct {
		Next string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// scan visits a channel's messages newest first, or a thread's oldest first, until visit returns false.
func (c *Client) scan(ctx context.Context, r reading, visit func(wireMessage) bool) error {
	for cursor := ""; ; r.begun = true {
		page, err := c.page(ctx, r, cursor)
		for waits := 0; r.begun && waits < maxPageWaits && c.waitOutLimit(ctx, err); waits++ {
			page, err = c.page(ctx, r, cursor)
		}
		if err != nil {
			return c.inChannel(r.channel, err)
		}
		for _, m := range page.Messages {
			if !visit(m) {
				return nil
			}
		}
		if cursor = page.Metadata.Next; cursor == "" {
			return nil
		}
	}
}

// waitOutLimit reports whether err is Slack's rate limit, and the wait that it asked for has passed.
func (c *Client) waitOutLimit(ctx context.Context, err error) bool {
	limited, ok := errors.AsType[*slackapi.RateLimitedError](err)
	if !ok {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(min(limited.RetryAfter, c.timing.maxPageWait)):
		return true
	}
}

func (c *Client) page(ctx context.Context, r reading, cursor string) (messagePage, error) {
	method := "conversations.history"
	args := url.Values{"channel": {r.channel}, "limit": {strconv.Itoa(pageSize)}, "include_all_metadata": {"1"}}
	if r.thread != "" {
		method = "conversations.replies"
		args.Set("ts", r.thread)
	}
	if r.oldest != "" {
		args.Set("oldest", r.oldest)
		args.Set("latest", endOfTime) // Without it, Slack starts at the oldest end and pages forward.
		args.Set("limit", strconv.Itoa(maxPage))
	}
	if cursor != "" {
		args.Set("cursor", cursor)
	}
	var page messagePage
	err := c.call(ctx, method, args, &page)
	// Slack once closed a channel's threads to bots. Should it do so again, no new token would cure it.
	if r.thread != "" && code(err) == "not_allowed_token_type" {
		err = fault.New(message.New("slack.threadUnreadable"))
	}
	return page, err
}
