package source

import (
	"context"
	"crypto/x509"
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/text/charset"
	"github.com/vigil/vigil/jobs/web"
)

// request is one look by one source.
type request struct {
	World
	spec  manifest.Source
	state State
	visit *visit
	// needsBody says that what the answer holds is read, and not only how it came.
	needsBody bool
}

// visit is what the web requests of one look have come to.
type visit struct {
	// url is where the first answer came from, as it may be shown.
	url     string
	elapsed time.Duration
}

// overWeb adds the keys and fields of every kind that reads an address.
func overWeb(k kind) kind {
	k.optional = append(slices.Clone(k.optional), "charset", "caFile")
	k.fields = append(slices.Clone(k.fields), urlField, elapsedField)
	return k
}

// webRequest returns the request that the source's keys describe, with a cookie jar of its own.
func (r request) webRequest() (web.Request, error) {
	address, err := r.Env.Expand(r.spec.URL)
	if err != nil {
		return web.Request{}, err
	}
	headers, err := r.Env.ExpandAll(r.spec.Headers)
	if err != nil {
		return web.Request{}, err
	}
	roots, err := r.roots()
	if err != nil {
		return web.Request{}, err
	}
	if rest, ok := strings.CutPrefix(address, "webcal://"); ok {
		address = "https://" + rest
	}
	method := strings.ToUpper(r.spec.Method)
	if method == "" && r.spec.Body != "" {
		method = http.MethodPost
	}
	return web.Request{Method: method, URL: address, Headers: headers, Body: r.spec.Body, Cookies: web.NewCookies(), Roots: roots}, nil
}

// roots returns the machine's certificates with those of caFile, or nil if there is no such key.
func (r request) roots() (*x509.CertPool, error) {
	if r.spec.CAFile == "" {
		return nil, nil //nolint:nilnil // A nil pool means the machine's.
	}
	certificates, err := r.readPath(r.spec.CAFile)
	if err != nil {
		return nil, message.Error("reading.inKey", "key", "caFile", "error", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, message.Error("reading.noCertificate", "path", r.spec.CAFile)
	}
	return roots, nil
}

// send makes a request, and notes it in the visit.
func (r request) send(ctx context.Context, asked web.Request) (web.Response, error) {
	began := time.Now()
	response, err := r.Web.Do(ctx, asked)
	r.visit.elapsed += time.Since(began)
	if r.visit.url == "" && response.URL != nil {
		r.visit.url = r.shownAddress(*response.URL)
	}
	return response, err
}

// fetch makes the source's request, with more headers, and returns the body in UTF-8.
// A document's own word on its charset counts before the server's.
func (r request) fetch(ctx context.Context, more map[string]string) (web.Response, error) {
	asked, err := r.webRequest()
	if err != nil {
		return web.Response{}, err
	}
	maps.Copy(asked.Headers, more)
	response, err := r.send(ctx, asked)
	if err != nil {
		return response, err
	}
	declared := charset.OfXML(response.Body)
	if strings.EqualFold(declared, "utf-8") { // Templates write this whatever they hold, so it is only the default.
		declared = ""
	}
	response.Body, err = r.decode(response.Body, declared, charset.Of(response.Header.Get("Content-Type")))
	return response, err
}

// load returns the file at the source's path, in UTF-8.
func (r request) load() ([]byte, error) {
	data, err := r.readPath(r.spec.Path)
	if err != nil {
		return nil, err
	}
	return r.decode(data)
}

// calendarFold matches where a calendar's long line is broken, which may be inside a character.
var calendarFold = regexp.MustCompile(`\r?\n[ \t]([\x{80}-\x{10FFFF}])`)

// decode returns data in UTF-8, by the key charset or else by what is declared.
func (r request) decode(data []byte, declared ...string) ([]byte, error) {
	if r.spec.Kind == "calendar" {
		data = calendarFold.ReplaceAll(data, []byte("$1"))
	}
	text, err := charset.Decode(data, append([]string{r.spec.Charset}, declared...)...)
	return []byte(text), err
}

// readPath reads a file that the manifest names.
func (r request) readPath(name string) ([]byte, error) {
	path := Path(r.Dir, name)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, message.Error("reading.noFile", "path", name)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, message.Error("reading.notPlainFile", "path", name)
	case info.Size() > web.MaxBytes:
		return nil, message.Error("reading.fileTooLarge", "path", name)
	}
	return os.ReadFile(path)
}

// secretParts returns the parts of the source's path and query that come from a secret.
func (r request) secretParts() (inPath, inQuery []string) {
	expanded, _ := r.Env.Expand(r.spec.URL) // With a secret missing, nothing is read.
	address, err := url.Parse(expanded)
	if err != nil || expanded == r.spec.URL {
		return nil, nil
	}
	isWritten := func(part string) bool { return strings.Contains(r.spec.URL, part) }
	inPath = slices.DeleteFunc(strings.Split(address.EscapedPath(), "/"), isWritten)
	inQuery = slices.DeleteFunc(strings.FieldsFunc(address.RawQuery, func(c rune) bool { return c == '&' || c == '=' }), isWritten)
	return inPath, inQuery
}

// linkBase is what the links in an answer are relative to.
func (r request) linkBase(response web.Response) link.Base {
	inPath, _ := r.secretParts()
	return link.From(response.URL).WithSecretPath(len(inPath) > 0)
}

// shownAddress is an address that the source reached, less what may be secret in it.
func (r request) shownAddress(address url.URL) string {
	inPath, inQuery := r.secretParts()
	if len(inPath) > 0 {
		return address.Scheme + "://" + address.Host + "/" + secret.Redacted
	}
	address.User = nil
	if len(inQuery) > 0 {
		address.RawQuery = secret.Redacted
	}
	return link.Clean(address.String())
}
