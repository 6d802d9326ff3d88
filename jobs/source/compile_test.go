package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/manifest"
)

func TestCompileNamesThePlaceTheCauseAndTheCure(t *testing.T) {
	const web = `kind = "http"; url = "https://example.com"; `
	for keys, want := range map[string]string{
		`url = "x"`:      `1: source "s" has no kind: set kind to one of calendar, changes, command, conversation, `,
		`kind = "feeed"`: `2: unknown kind of source "feeed": did you mean "feed"?`,
		`kind = "stock"`: `2: unknown kind of source "stock": use one of calendar, changes, command, conversation, `,
		`kind = "http"`:  `1: a source of kind "http" needs url: add it under [sources.s]`,

		`kind = "mcp"; server = "a"`:                       `1: a source of kind "mcp" needs tool: add it under [sources.s]`,
		`kind = "file"; path = "a"; url = "b"`:             `4: a source of kind "file" has no key "url": its own keys are path, charset, optional`,
		`kind = "changes"; items = "s.json"`:               `3: a source of kind "changes" has no key "items": its own keys are since`,
		`kind = "feed"; url = "example.com/rss"`:           `3: url must be a web address: begin it with https://`,
		`kind = "feed"; url = "file:///feed.xml"`:          `3: url must be a web address: begin it with https://`,
		`kind = "http"; url = "https://a b/"`:              `3: url is not a valid address: write it as https://example.com/path`,
		`kind = "calendar"`:                                `1: a calendar needs either url or path: give one of them`,
		`kind = "calendar"; path = "a"; url = "https://a"`: `4: a calendar needs either url or path: give one of them`,
		`kind = "changes"; since = "tomorrow"`:             `3: since looks back: use a duration such as "24h", "today" or "lastPost"`,

		`kind = "calendar"; path = "a"; within = "lastPost"`: `4: within looks ahead: use a duration such as "2h", "today" or "tomorrow"`,

		web + `method = "DELETE"`:                            `4: sources only read: method must be GET, HEAD or POST, not "DELETE"`,
		web + `query = { a = { b = 1 } }`:                    `4: query takes texts, numbers`,
		web + `expectStatus = [20]`:                          `4: expectStatus takes statuses from 100 to 599`,
		`kind = "tcp"; address = "example.com"`:              `3: address must be a host and a port`,
		`kind = "tcp"; address = "https://example.com"`:      `3: address must be a host and a port`,
		`kind = "dns"; name = "https://example.com"`:         `3: name must be a domain name alone`,
		`kind = "dns"; name = "example.com"; type = "PTR"`:   `3: for PTR, name must be an IP address`,
		`kind = "dns"; name = "example.com"; server = "a:b"`: `4: server must be a host`,
		web + `browser = false; waitFor = "p"`:               `4: waitFor and signIn need the browser`,
		web + `browser = true; body = "a"`:                   `4: a browser only opens an address`,
		web + `signIn = [{ fill = "#user" }]`:                `4: signIn: step 1 must be either`,
		web + `limit = 5`:                                    `4: limit needs items: say where the list is, as in items = "s.json"`,

		// These go on in another package's words.
		web + `selector = "a["`:                         `4: `,
		web + `compare = "s.txt"`:                       `4: compare: `,
		web + `compare = "s.changed"`:                   `4: compare: `,
		web + `items = "s.json["`:                       `4: items: `,
		`kind = "changes"; filter = "item.pth == 'a'"`:  `3: filter: `,
		`kind = "changes"; filter = "item.path"`:        `3: filter: `,
		`kind = "changes"; limit = 1; id = "item.name"`: `4: id: `,
	} {
		_, problems := compile(t, "s", keys)
		if len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), "job.toml:"+want) {
			t.Errorf("%s\n got %v\nwant %s", keys, problems, want)
		}
	}
	_, problems := compile(t, "usage", `kind = "changes"`)
	equal(t, "a reserved name", fmt.Sprint(problems), `[job.toml:2: "usage" is a built-in variable: give the source another name]`)
}

func TestEachKindHasItsOwnFieldsAndDefaults(t *testing.T) {
	for keys, want := range map[string]string{
		`kind = "http"; url = "${SITE}"; headers = { A = "${KEY}" }`:  "status text json product more url elapsed headers certificate changed previous added removed diff; new 0 0 [KEY SITE]",
		`kind = "http"; url = "https://${HOST}/"; items = "s.json"`:   "status text json product more url elapsed headers certificate items changed previous new; new 0 0 [HOST]",
		`kind = "command"; run = "echo ${X}"; maxTokens = 9`:          "text json exitCode changed previous added removed diff; new 0 9 []",
		`kind = "file"; path = "a"`:                                   "text json items changed previous new added removed diff; all 0 0 []",
		`kind = "file"; path = "a"; items = "s.json"`:                 "text json items changed previous new; new 0 0 []",
		`kind = "feed"; url = "HTTPS://example.com"; limit = 3`:       "url elapsed items changed previous new; new 3 0 []",
		`kind = "calendar"; url = "webcal://example.com"`:             "url elapsed items changed previous new; all 0 0 []",
		`kind = "imap"; host = "h"; user = "u"; passwordEnv = "MAIL"`: "items changed previous new; new 0 0 [MAIL]",
		`kind = "mcp"; server = "a"; tool = "b"; show = "none"`:       "text json changed previous added removed diff; none 0 0 []",
		`kind = "conversation"`:                                       "items changed previous new; all 0 20000 []",
		`kind = "changes"`:                                            "items changed previous new; new 0 0 []",
	} {
		s := watch(t, "%s", keys)
		var fields []string
		for field := range s.Type.Fields() {
			fields = append(fields, field.Tag.Get("expr"))
		}
		equal(t, keys, fmt.Sprintf("%s; %s %d %d %v", strings.Join(fields, " "), s.Spec.Show, s.Spec.Limit, s.Spec.MaxTokens, s.Secrets), "ok error "+want)
		equal(t, "onError", s.Spec.OnError, manifest.Fail)
		equal(t, "private and condensed", s.Private && s.Condensed(), s.Spec.Kind == "conversation")
	}
}
