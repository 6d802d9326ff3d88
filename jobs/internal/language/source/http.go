package source

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/formats/readable"
	"github.com/vigil/vigil/jobs/internal/plumbing/web"
	"github.com/vigil/vigil/jobs/manifest"
)

func httpKind() kind {
	return kind{
		required: []string{"url"},
		optional: []string{"method", "headers", "body", "selector"},
		fields:   []field{statusField, textField, jsonField},
		check:    checkHTTP,
		read:     readHTTP,
	}
}

func checkHTTP(spec manifest.Source, complain complaint) {
	checkURL(spec.URL, complain, "http", "https")
	if !slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodPost}, strings.ToUpper(spec.Method)) {
		complain("method", "sources only read: method must be GET, HEAD or POST, not %q", spec.Method)
	}
	if spec.Selector != "" {
		if err := readable.CheckSelector(spec.Selector); err != nil {
			complain("selector", "%v", err)
		}
	}
}

func readHTTP(ctx context.Context, r request) (Look, error) {
	response, err := r.fetch(ctx, nil)
	look := Look{Status: response.Status}
	if err != nil {
		if response.Status != 0 {
			look.Text, _ = response.Text("")
		}
		return look, err
	}
	if look.Text, err = response.Text(r.spec.Selector); err != nil {
		return look, err
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if (mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")) && look.Text != "" && !json.Valid([]byte(look.Text)) {
		return look, errors.New("the answer claims to be JSON but is not: check the address, and the service")
	}
	return look, nil
}

// fetch makes the source's request, with more headers.
func (r request) fetch(ctx context.Context, more map[string]string) (web.Response, error) {
	address, err := r.Env.Expand(r.spec.URL)
	if err != nil {
		return web.Response{}, err
	}
	headers, err := r.Env.ExpandAll(r.spec.Headers)
	if err != nil {
		return web.Response{}, err
	}
	maps.Copy(headers, more)
	if rest, ok := strings.CutPrefix(address, "webcal://"); ok {
		address = "https://" + rest
	}
	method := strings.ToUpper(r.spec.Method)
	if method == "" && r.spec.Body != "" {
		method = http.MethodPost
	}
	return r.Web.Do(ctx, web.Request{Method: method, URL: address, Headers: headers, Body: r.spec.Body})
}
