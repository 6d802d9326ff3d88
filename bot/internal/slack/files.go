package slack

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

const (
	downloadTimeout = time.Minute
	maxRedirects    = 5
)

// Download returns a file that a person sent, unless it has more than limit bytes. It asks
// only Slack's own hosts and that of Config.APIURL, also after a redirect. Its errors are *fault.Error.
func (c *Client) Download(ctx context.Context, file store.File, limit int64) ([]byte, error) {
	tooLarge := fault.New(message.New("slack.fileTooLarge", "name", file.Name, "limit", humanize.IBytes(uint64(limit))), message.New("slack.cureSmallerFile"))
	if file.Size > limit {
		return nil, tooLarge
	}
	response, err := c.requestFile(ctx, file)
	if err != nil {
		return nil, classify(err)
	}
	defer func() { _ = response.Body.Close() }() // Only the read can fail in a way that matters.
	if err := fileFault(file, response); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, classify(err)
	}
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, nil
}

func (c *Client) requestFile(ctx context.Context, file store.File) (*http.Response, error) {
	if file.Address == "" {
		return nil, fileBarred(file)
	}
	elsewhere := fault.New(message.New("slack.fileElsewhere", "name", file.Name), message.New("slack.cureUpload"))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.Address, nil)
	if err != nil || !c.isSlack(request.URL) {
		return nil, elsewhere
	}
	request.Header.Set("Authorization", "Bearer "+c.botToken)
	client := &http.Client{Transport: c.http.Transport, Timeout: downloadTimeout}
	client.CheckRedirect = func(next *http.Request, before []*http.Request) error {
		switch {
		case !c.isSlack(next.URL):
			return elsewhere
		case next.URL.Query().Has("redir"): // This is the way to the sign-in page.
			return fileBarred(file)
		case len(before) > maxRedirects:
			return http.ErrUseLastResponse
		}
		next.Header.Set("Authorization", "Bearer "+c.botToken) // Go drops it on the way to another host.
		return nil
	}
	return client.Do(request)
}

// fileFault returns nil if the response holds the file. Without access, Slack serves its sign-in page as if it did.
func fileFault(file store.File, response *http.Response) error {
	status := response.StatusCode
	isPage := strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fileBarred(file)
	case status == http.StatusNotFound || status == http.StatusGone:
		return fault.New(message.New("slack.fileGone", "name", file.Name))
	case status != http.StatusOK:
		return statusFault(status)
	case isPage && !strings.HasPrefix(file.MediaType, "text/html"):
		return fileBarred(file)
	}
	return nil
}

func fileBarred(file store.File) error {
	return fault.New(message.New("slack.fileBarred", "name", file.Name), message.New("slack.cureFilesScope"))
}

// isSlack reports whether the bot token may go to an address.
func (c *Client) isSlack(address *url.URL) bool {
	api, err := url.Parse(c.apiURL)
	if err == nil && address.Scheme == api.Scheme && strings.EqualFold(address.Host, api.Host) {
		return true
	}
	host := "." + strings.ToLower(address.Host)
	for _, domain := range []string{".slack.com", ".slack-edge.com", ".slack-files.com", ".slack-gov.com"} {
		if strings.HasSuffix(host, domain) {
			return address.Scheme == "https"
		}
	}
	return false
}
