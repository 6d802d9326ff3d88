package web

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxRetryAfter is the longest wait that a server is granted.
const MaxRetryAfter = 24 * time.Hour

var (
	// linkValue matches one link of a Link header: its address, and its parameters.
	linkValue    = regexp.MustCompile(`<([^>]*)>((?:"[^"]*"|[^",<])*)`)
	linkRelation = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]*))`)
)

// Next returns the address that the Link header gives as rel="next", or nil.
func (r Response) Next() *url.URL {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(r.Header.Values("Link"), ","), -1) {
		relation := linkRelation.FindStringSubmatch(link[2])
		if relation == nil || !slices.Contains(strings.Fields(strings.ToLower(relation[1]+relation[2])), "next") {
			continue
		}
		if next, err := r.URL.Parse(link[1]); err == nil {
			return next
		}
	}
	return nil
}

// RetryAfter reads a Retry-After header, in seconds or as a date, or else when a spent quota is renewed.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if until, err := http.ParseTime(value); err == nil {
		return waitUntil(until, header)
	}
	if value == "" && quotaSpent(header) {
		reset, _ := strconv.ParseUint(header.Get("X-RateLimit-Reset"), 10, 32) // Without a number, there is no wait.
		return waitUntil(time.Unix(int64(reset), 0), header)
	}
	seconds, _ := strconv.ParseUint(value, 10, 32) // It is zero if there is no number, and the largest if there is too large a one.
	return min(time.Duration(seconds)*time.Second, MaxRetryAfter)
}

// waitUntil counts from the answer's own Date, since the server's clock may differ from ours.
func waitUntil(until time.Time, header http.Header) time.Duration {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), MaxRetryAfter)
}

// quotaSpent reads the header by which GitHub and others say that no requests are left.
func quotaSpent(header http.Header) bool { return header.Get("X-RateLimit-Remaining") == "0" }
