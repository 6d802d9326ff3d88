package tool

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/source/feed"
	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/source/page"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/prompts"
)

const fetchTimeout = 30 * time.Second

func (k *Toolset) fetch() agent.Tool {
	return k.Outside(agent.NewTool("fetch", func(ctx context.Context, a struct{ URL string }) (string, error) {
		client, allowed := k.ClientFor(a.URL)
		if !allowed {
			return "", errors.New("this turn has read outside text, so it may fetch only an address that it was shown, exactly as shown")
		}
		defer client.Close()
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		response, err := client.Do(ctx, web.Request{URL: a.URL})
		if err != nil {
			return "", err
		}
		text, err := pageText(ctx, response)
		return k.Data("page", text), err
	}))
}

// ClientFor returns the guarded client with which the turn may fetch an address, and reports whether it may. The caller closes it.
func (k *Toolset) ClientFor(address string) (*web.Client, bool) {
	if !k.Trail.allows(address) {
		return nil, false
	}
	if k.Memory.Owner == "" {
		return web.NewGuardedClient(nil), true
	}
	return web.NewGuardedClient(k.Snapshot.Settings.AllowHosts), true
}

// pageText is what a reader sees of an answer. The feeds that it announces come first, where they are not cut off.
func pageText(ctx context.Context, response web.Response) (string, error) {
	base := link.From(response.URL)
	content, err := page.Answer{Body: response.Body, ContentType: response.Header.Get("Content-Type"), Base: base}.Read(ctx, page.Options{})
	if err != nil {
		return "", err
	}
	feeds := feed.Announced(string(response.Body), base)
	if len(feeds) == 0 {
		return content.Text, nil
	}
	return agent.Join(prompts.Phrase("announcedFeeds", strings.Join(feeds, " ")), content.Text), nil
}

// Data marks a result as untrusted, and cuts it so that the closing tag stays.
func (k *Toolset) Data(name, text string) string {
	const tagTokens = 50
	return agent.Data(name, agent.Clip(k.Snapshot.Env.Redact(text), agent.ResultTokens-tagTokens))
}
