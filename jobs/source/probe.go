package source

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/web"
)

// This file is what an http source asks and learns beside the body: the query, the status, the headers and the certificate.

// query is the key of that name. A value is a text, a number, a truth value, or a list of those.
type query map[string]any

// encode returns it as an address has it, with each ${NAME} as it is written. It reports false if a value is of another type.
func (q query) encode() (string, bool) {
	values := url.Values{}
	for name, value := range q {
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		for _, each := range list {
			switch each := each.(type) {
			case string, int64, bool:
				values.Add(name, fmt.Sprint(each))
			case float64:
				values.Add(name, strconv.FormatFloat(each, 'f', -1, 64))
			default:
				return "", false
			}
		}
	}
	encoded := values.Encode()
	for _, name := range secret.References(slices.Concat(slices.Collect(maps.Values(values))...)...) {
		encoded = strings.ReplaceAll(encoded, url.QueryEscape("${"+name+"}"), "${"+name+"}")
	}
	return encoded, true
}

// withQuery adds an encoded query to the one that an address may have.
func withQuery(address, encoded string) string {
	if encoded == "" {
		return address
	}
	address, fragment, hasFragment := strings.Cut(address, "#")
	switch {
	case !strings.Contains(address, "?"):
		address += "?"
	case !strings.HasSuffix(address, "?") && !strings.HasSuffix(address, "&"):
		address += "&"
	}
	if hasFragment {
		return address + encoded + "#" + fragment
	}
	return address + encoded
}

// statuses are those that count as ok. If there are none, all below 400 do.
type statuses []int

func (expected statuses) include(status int) bool {
	return slices.Contains(expected, status) || len(expected) == 0 && status < http.StatusBadRequest
}

// judge returns the failure of an exchange, given the one that package web found.
func (expected statuses) judge(response web.Response, err error) error {
	switch {
	case len(expected) == 0 || response.Status == 0:
		return err
	case slices.Contains(expected, response.Status):
		return nil
	case err != nil:
		return err
	}
	return fault.New(message.New("reading.otherStatus", "host", response.URL.Host, "status", response.Status,
		"expected", strings.Join(asText(expected, strconv.Itoa), ", ")))
}

// shownHeaders returns an answer's headers under lower-case names, less its cookies, which are as private as a secret.
func (v *visit) shownHeaders(header http.Header) map[string]string {
	if len(header) == 0 {
		return nil
	}
	shown := make(map[string]string, len(header))
	for name, values := range header {
		shown[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	delete(shown, "set-cookie")
	inPath, inQuery := v.secretParts()
	for _, name := range []string{"location", "content-location", "link", "refresh"} {
		if slices.ContainsFunc(slices.Concat(inPath, inQuery), func(part string) bool { return strings.Contains(shown[name], part) }) {
			shown[name] = secret.Redacted
		}
	}
	return shown
}

// Certificate is the one that ends first, of those that the servers of a look showed.
type Certificate struct {
	// DaysLeft counts whole days, and is negative once it has expired.
	DaysLeft int       `expr:"daysLeft" json:"daysLeft,omitempty"`
	Expires  time.Time `expr:"expires" json:"expires,omitzero"`
}

// certificateOf gives a look without a certificate one that never ends, so that no rule on the days left holds for it.
func certificateOf(l Look) Certificate {
	if l.Certificate == nil {
		return Certificate{DaysLeft: 36_500, Expires: time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)}
	}
	return *l.Certificate
}

// noteCertificate works out the days that are left. A look that reached no server has the certificate of the
// latest that did, or an outage would pass for a renewal. A test case may have given the days alone.
func (a *Assessed) noteCertificate(now time.Time) {
	const day = 24 * time.Hour
	var expires time.Time
	switch given := a.Look.Certificate; {
	case given != nil && given.Expires.IsZero():
		expires = now.Add(time.Duration(given.DaysLeft) * day)
	case given != nil:
		expires = given.Expires
	case a.Err != nil && !a.state.CertificateExpires.IsZero():
		expires = a.state.CertificateExpires
	default:
		a.state.CertificateExpires = time.Time{}
		return
	}
	a.Look.Certificate = &Certificate{DaysLeft: int(math.Floor(expires.Sub(now).Hours() / 24)), Expires: inZone(expires, now)}
	if a.needs.certificate {
		a.state.CertificateExpires = expires.UTC()
	}
}
