package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/vigil/vigil/jobs/workspace"
)

// hookToken is the value of HOOK_TOKEN.
const hookToken = "token-for-the-webhook"

// hookAddress is where the bot listens for webhooks.
type hookAddress string

// listenForHooks writes the settings and the secret with which the bot takes webhooks.
func (t *trial) listenForHooks() hookAddress {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	t.must(err)
	t.must(free.Close())
	t.must(t.Write(workspace.SettingsPath, t.Settings()+fmt.Sprintf("http.listen = %q\n", free.Addr())))
	t.must(t.Write(".env", "HOOK_TOKEN="+hookToken+"\n"))
	return hookAddress(free.Addr().String())
}

// send makes one try at the delivery with this id.
func (a hookAddress) send(ctx context.Context, job, id, body string) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("http://%s/hooks/%s", a, job), strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+hookToken)
	request.Header.Set("Idempotency-Key", id)
	request.Close = true // The next request may go to another process.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
