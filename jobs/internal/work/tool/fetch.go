package tool

import (
	"context"
	"errors"
	"time"

	"github.com/vigil/vigil/jobs/internal/plumbing/web"
	"github.com/vigil/vigil/jobs/internal/work/agent"
)

const fetchTimeout = 30 * time.Second

func (k *Kit) fetch() agent.Tool {
	return k.Outside(agent.NewTool("fetch", func(ctx context.Context, a struct{ URL string }) (string, error) {
		if !k.Trail.allows(a.URL) {
			return "", errors.New("this turn has read outside text, so it may fetch only an address that it was shown, exactly as shown")
		}
		var allowHosts []string
		if k.Memory.Owner != "" {
			allowHosts = k.Snapshot.Settings.AllowHosts
		}
		client := web.NewGuardedClient(allowHosts)
		defer client.Close()
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		response, err := client.Do(ctx, web.Request{URL: a.URL})
		if err != nil {
			return "", err
		}
		text, err := response.Text("")
		return k.data("page", text), err
	}))
}

// data marks a result as untrusted, and cuts it so that the closing tag stays.
func (k *Kit) data(name, text string) string {
	const tagTokens = 50
	return agent.Data(name, agent.Clip(k.Snapshot.Env.Hide(text), agent.ResultTokens-tagTokens))
}
