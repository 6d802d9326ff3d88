package workspace

import (
	"fmt"
	"strings"
	"testing"
)

func TestUpgradeAdvice(t *testing.T) {
	const (
		feed    = ask + "sources.news.kind = 'feed'\nsources.news.url = 'https://example.com/'\n"
		probe   = say + "sources.s = { kind = 'http', url = 'https://example.com/' }\n"
		server  = "mcp.issues.command = 'issues'\n"
		channel = ask + "delivery.to = '#general'"
	)
	for name, c := range map[string]struct {
		files texts
		want  string
	}{
		"a raised limit":          {texts{aPath: feed + "sources.news.limit = 30"}, "limit = 30 makes news wait"},
		"raised maxTokens":        {texts{aPath: feed + "sources.news.maxTokens = 3000"}, "maxTokens = 3000 makes news wait"},
		"in each instance":        {texts{aPath: feed + "sources.news.limit = 30\neach.x.n = '1'\neach.y.n = '2'"}, "limit = 30"},
		"a limit on purpose":      {texts{aPath: feed + "sources.news.limit = 5"}, ""},
		"a limit with its reason": {texts{aPath: feed + "sources.news.limit = 30 # a page's worth"}, ""},
		"the shipped heartbeat":   {texts{aPath: beat + hourly + "contextTokens = 320"}, "a beat forgets"},
		"another heartbeat":       {texts{aPath: beat + hourly + "contextTokens = 500"}, ""},
		"a server with no env":    {texts{SettingsPath: server, EnvFile: "ISSUES_KEY=its-value"}, `env = { ISSUES_KEY = "${ISSUES_KEY}" }`},
		"one that needs none":     {texts{SettingsPath: server + "mcp.issues.env = {}", EnvFile: "ISSUES_KEY=its-value"}, ""},
		"variables with a use": {texts{
			SettingsPath: server, EnvFile: "SLACK_BOT_TOKEN=xoxb-1\nOPENAI_API_KEY=a-key\nHOST=db.example",
			aPath: "payload = { kind = 'command', run = 'ping $HOST' }",
		}, ""},
		"a variable that a job which is off names": {texts{
			SettingsPath: server, EnvFile: "HOST=db.example", aPath: "enabled = false\npayload = { kind = 'command', run = 'ping $HOST' }",
		}, "not HOST from .env"},
		"a price as text":       {texts{aPath: probe + `when = 's.json.price < "$999"'`}, "prices have no order"},
		"a version as text":     {texts{aPath: probe + `when = 's.json.tag > "v1.9.0"'`}, "versions have no order"},
		"a version as one":      {texts{aPath: probe + `when = 'version(s.json.tag) > "v1.9.0"'`}, ""},
		"a key from a source":   {texts{aPath: probe + "when = 's.json.down'\nalert.key = 's.json.name'"}, "a false when ends all"},
		"a key with its reason": {texts{aPath: probe + "when = 's.json.down'\nalert.key = 's.json.name' # one at a time"}, ""},
		"reminders at night": {texts{aPath: probe + "when = '!s.ok'\nalert.repeat = '1h'\n" +
			"[delivery]\nurgentWhen = 'true'\nquietHours = { start = '22:00', end = '08:00' }"}, "come through quiet hours"},
		"tone in USER.md":     {texts{aPath: channel, UserPath: "Be brief."}, "move its language and tone"},
		"with a STYLE.md":     {texts{aPath: channel, UserPath: "I live in Taipei.", StylePath: ""}, ""},
		"with posts to a DM":  {texts{aPath: ask, UserPath: "Be brief."}, ""},
		"with no model there": {texts{aPath: say + "delivery.to = '#general'", UserPath: "Be brief."}, ""},
	} {
		advice := (advisor{hasProblems(t, c.files.compile())}).upgradeAdvice()
		if len(advice) != min(len(c.want), 1) || !strings.Contains(fmt.Sprint(advice), c.want) {
			t.Errorf("%s: got %v, want %q", name, advice, c.want)
		}
	}
}
