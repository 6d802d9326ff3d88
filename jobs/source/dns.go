package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

type dnsConfig struct {
	Name   string     `toml:"name" rule:"required" doc:"The name to look up. For PTR, an IP address."`
	Type   recordType `toml:"type" example:"\"A\", \"AAAA\", \"CNAME\", \"MX\", \"NS\", \"PTR\", \"SRV\", \"TXT\"" doc:"The type of record. Default A."`
	Server string     `toml:"server" doc:"The name server to ask, as host or host:port. Default: this machine's."`
}

type recordType string

func (recordType) Choices() []string {
	return []string{"A", "AAAA", "CNAME", "MX", "NS", "PTR", "SRV", "TXT"}
}

func dnsKind() kind {
	return kind{
		name:     "dns",
		config:   dnsConfig{},
		fields:   []field{elapsedField},
		item:     reflect.TypeFor[string](),
		defaults: manifest.Source{Show: manifest.ShowAll},
		portable: true,
	}
}

func (c dnsConfig) recordType() string { return cmp.Or(string(c.Type), "A") }

func (c dnsConfig) access() Access {
	reads := message.New("reading.looksUp", "type", c.recordType(), "name", post.Inline(c.Name))
	if c.Server != "" {
		reads = message.New("reading.looksUpAt", "type", c.recordType(), "name", post.Inline(c.Name), "server", post.Inline(c.Server))
	}
	return Access{Reads: reads, Harmful: c.Server != "", subject: []string{c.Name, c.recordType(), c.Server}}
}

var rootedName = regexp.MustCompile(`^([\w-]{1,63}\.)+$`)

// rooted returns the name in ASCII and with its final dot, so that no search domain is added to it.
func (c dnsConfig) rooted() string {
	name, _ := idna.ToASCII(strings.ToLower(c.Name)) // What it cannot convert does not match rootedName.
	return strings.TrimSuffix(name, ".") + "."
}

func (c dnsConfig) serverAddress() string {
	if isHostAndPort(c.Server) {
		return c.Server
	}
	return net.JoinHostPort(strings.Trim(c.Server, "[]"), "53")
}

func (c dnsConfig) check(complain complaint) {
	switch {
	case c.Type == "PTR" && !isIP(c.Name):
		complain("name", `for PTR, name must be an IP address, such as "192.0.2.1"`)
	case c.Type != "PTR" && (isIP(c.Name) || !rootedName.MatchString(c.rooted())):
		complain("name", `name must be a domain name alone, such as "example.com"`)
	}
	if host, _, _ := net.SplitHostPort(c.serverAddress()); c.Server != "" && !isIP(host) && !rootedName.MatchString(strings.TrimSuffix(host, ".")+".") {
		complain("server", `server must be a host, with or without a port: write it as "192.0.2.53" or "ns.example.com:5353"`)
	}
}

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func (c dnsConfig) read(ctx context.Context, _ request) (Look, error) {
	resolver := net.DefaultResolver
	if c.Server != "" {
		resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, c.serverAddress())
		}}
	}
	began := time.Now()
	records, err := c.lookUp(ctx, resolver)
	elapsed := time.Since(began)
	// The library's own words name the machine's server, whichever was asked.
	failure, _ := errors.AsType[*net.DNSError](err)
	switch {
	case failure != nil && failure.IsNotFound, err == nil && len(records) == 0:
		return Look{Elapsed: elapsed}, fault.New(message.New("reading.noRecord", "type", c.recordType(), "name", c.Name), message.New("reading.noRecordHint"))
	case err != nil:
		return Look{Elapsed: elapsed}, fault.Error{Retryable: true, Err: err}.Saying(message.New("reading.noDNSAnswer", "name", c.Name), message.New("reading.noDNSAnswerHint"))
	}
	slices.Sort(records) // Servers rotate them, and that is no change.
	look, err := itemsOf(slices.Compact(records), func(record string) string { return record })
	look.Elapsed = elapsed
	return look, err
}

// lookUp returns the records as a zone file writes them, but for each name's final dot.
func (c dnsConfig) lookUp(ctx context.Context, resolver *net.Resolver) ([]string, error) {
	name := c.rooted()
	host := func(rooted string) string { return cmp.Or(strings.ToLower(strings.TrimSuffix(rooted, ".")), ".") }
	switch c.recordType() {
	case "CNAME":
		target, err := resolver.LookupCNAME(ctx, name)
		if err != nil || host(target) == host(name) {
			return nil, err
		}
		return []string{host(target)}, nil
	case "MX":
		found, err := resolver.LookupMX(ctx, name)
		return asText(found, func(r *net.MX) string { return fmt.Sprint(r.Pref, " ", host(r.Host)) }), err
	case "NS":
		found, err := resolver.LookupNS(ctx, name)
		return asText(found, func(r *net.NS) string { return host(r.Host) }), err
	case "PTR":
		found, err := resolver.LookupAddr(ctx, c.Name)
		return asText(found, host), err
	case "SRV":
		_, found, err := resolver.LookupSRV(ctx, "", "", name)
		return asText(found, func(r *net.SRV) string { return fmt.Sprint(r.Priority, r.Weight, r.Port, " ", host(r.Target)) }), err
	case "TXT":
		return resolver.LookupTXT(ctx, name)
	case "AAAA":
		found, err := resolver.LookupNetIP(ctx, "ip6", name)
		return asText(found, netip.Addr.String), err
	}
	found, err := resolver.LookupNetIP(ctx, "ip4", name)
	return asText(found, func(ip netip.Addr) string { return ip.Unmap().String() }), err
}

func asText[T any](records []T, text func(T) string) []string {
	texts := make([]string, len(records))
	for i, record := range records {
		texts[i] = text(record)
	}
	return texts
}
