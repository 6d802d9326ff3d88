package source

import (
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/page"
	"github.com/vigil/vigil/jobs/web"
)

func httpKind() kind {
	return kind{
		required: []string{"url"},
		optional: []string{"method", "headers", "body", "selector", "pages"},
		fields:   []field{statusField, textField, jsonField, moreField},
		check:    checkHTTP,
		portable: true,
		read:     readHTTP,
	}
}

func checkHTTP(spec manifest.Source, complain complaint) {
	checkURL(spec.URL, complain, "http", "https")
	if !slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodPost}, strings.ToUpper(spec.Method)) {
		complain("method", "sources only read: method must be GET, HEAD or POST, not %q", spec.Method)
	}
	if spec.Selector != "" {
		if err := page.CheckSelector(spec.Selector); err != nil {
			complain("selector", "%v", err)
		}
	}
	if spec.Pages > maxPages {
		complain("pages", "pages must be at most %d: ask the service for larger pages", maxPages)
	}
	if spec.Pages > 1 && spec.Selector != "" {
		complain("pages", "pages joins JSON lists, and selector reads HTML: keep one of them")
	}
}

func readHTTP(ctx context.Context, r request) (Look, error) {
	asked, err := r.webRequest()
	if err != nil {
		return Look{}, err
	}
	response, err := r.send(ctx, asked)
	if err != nil {
		content, _ := r.content(ctx, response, "") // The text of a refusal is only an aid.
		return Look{Status: response.Status, Text: content.Text}, err
	}
	content, err := r.content(ctx, response, r.spec.Selector)
	answer := page.Answer{Body: response.Body, ContentType: response.Header.Get("Content-Type"), Charset: r.spec.Charset}
	reread := content.Text != string(response.Body) && (r.state.Previous == nil || !answer.Differs(ctx, page.Options{Selector: r.spec.Selector}, r.state.Previous.Text))
	look := Look{Status: response.Status, Text: content.Text, Reread: reread, Memo: memo{HadText: !content.Blank}}
	if err != nil && !r.needsBody { // A site is up whatever its character set.
		return Look{Status: response.Status}, nil
	}
	if err != nil {
		return look, err
	}
	// After a HEAD, or with 204, there is meant to be nothing.
	expectsText := (r.state.Memo.HadText || r.formerlyHadText() && content.Text == "") &&
		asked.Method != http.MethodHead && response.Status != http.StatusNoContent
	if content.Blank && expectsText {
		return look, fault.Error{Retryable: true}.Saying(message.New("reading.blank", "host", response.URL.Host), message.New("reading.blankCure"))
	}
	if claimsJSON(response) && look.Text != "" && !json.Valid([]byte(look.Text)) {
		return look, message.Error("reading.falseJSON")
	}
	return r.withNextPages(ctx, look, asked, response)
}

func (r request) content(ctx context.Context, response web.Response, selector string) (page.Content, error) {
	answer := page.Answer{Body: response.Body, ContentType: response.Header.Get("Content-Type"), Charset: r.spec.Charset, Base: r.linkBase(response)}
	return answer.Read(ctx, page.Options{Selector: selector})
}

func claimsJSON(response web.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
}
