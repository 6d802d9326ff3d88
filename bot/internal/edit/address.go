package edit

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	reference = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)
	// authority captures what stands before an address's host, and the host with its port. Unlike url.Parse, it allows ${NAME}.
	authority = regexp.MustCompile(`^(?:[A-Za-z]+://)?(?:([^/?#]*)@)?([^/?#]*)`)
	// tokenParameter captures the value of a parameter that is named like a credential.
	tokenParameter = regexp.MustCompile(`(?i)[?&](?:[\w-]*(?:token|secret|passw(?:or)?d|api_?key|signature)|(?:[\w-]*[_-])?(?:key|auth|sig|pass|appid))=([^&#]{6,})`)
	// longWord captures the part of a path that precedes a long run of letters and digits, and that run.
	longWord = regexp.MustCompile(`([a-z]+/)?([A-Za-z0-9]{20,})`)
	// localName matches the names that only a local network resolves.
	localName = regexp.MustCompile(`^[^.]*$|\.(local|localhost|localdomain|internal|lan|home|corp|home\.arpa|ts\.net)$`)
)

// isSecret reports whether the whole of an address is one variable.
func isSecret(address string) bool { return address != "" && reference.FindString(address) == address }

// hostOf returns an address's host, with its port.
func hostOf(address string) string { return authority.FindStringSubmatch(address)[2] }

// shownAddress leaves out all but the host of an address that seems to hold a token.
func shownAddress(address string) string {
	if holdsToken(address) {
		return hostOf(address) + "/…"
	}
	return address
}

// holdsToken guesses whether a credential is written out in an address.
func holdsToken(address string) bool {
	written := func(value string) bool { return value != "" && !reference.MatchString(value) }
	parts := authority.FindStringSubmatch(address)
	if written(parts[1]) {
		return true
	}
	for _, match := range tokenParameter.FindAllStringSubmatch(address, -1) {
		if written(match[1]) {
			return true
		}
	}
	path, _, _ := strings.Cut(reference.ReplaceAllString(address[len(parts[0]):], ""), "?")
	for _, match := range longWord.FindAllStringSubmatch(path, -1) {
		publicID := slices.Contains([]string{"channel/", "commit/", "commits/", "blob/", "tree/", "raw/"}, match[1])
		if !publicID && strings.ContainsFunc(match[2], unicode.IsDigit) && strings.ContainsFunc(match[2], unicode.IsLetter) {
			return true
		}
	}
	return false
}

// isPrivate reports whether an address is, by its looks, on this machine or its network, and not among allowHosts.
func isPrivate(address string, allowHosts []string) bool {
	host := strings.ToLower(hostOf(address))
	name := (&url.URL{Host: host}).Hostname()
	if slices.ContainsFunc(allowHosts, func(allowed string) bool { return strings.EqualFold(allowed, host) || strings.EqualFold(allowed, name) }) {
		return false
	}
	ip, err := netip.ParseAddr(name)
	if err != nil {
		return localName.MatchString(strings.TrimSuffix(name, "."))
	}
	ip = ip.Unmap()
	return ip.IsPrivate() || !ip.IsGlobalUnicast() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
}
