package slack

import (
	"cmp"
	"context"
	_ "embed" // for the app manifest
	"net/url"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// appManifest is a copy of the one in the repository's root, which go:embed cannot reach.
//
//go:generate cp ../../../app-manifest.yml .
//go:embed app-manifest.yml
var appManifest string

// scopes are those without which something fails. The manifest also has files:read, which
// is optional: Download says how to add it. A test holds the manifest to them.
const scopes = "app_mentions:read channels:history channels:read chat:write commands " +
	"groups:history groups:read im:history im:write reactions:write users:read"

// AppManifest returns the text of app-manifest.yml, to paste where Slack has dropped it from CreateAppURL's link.
func AppManifest() string { return appManifest }

// CreateAppURL returns the link at which Slack creates an app from Vigil's manifest.
func CreateAppURL() string {
	var manifest strings.Builder
	for line := range strings.Lines(appManifest) {
		if !strings.HasPrefix(line, "#") { // comments would make the link half as long again
			setting, _, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " # ")
			manifest.WriteString(setting + "\n")
		}
	}
	return "https://api.slack.com/apps?new_app=1&manifest_yaml=" + strings.ReplaceAll(url.QueryEscape(manifest.String()), "+", "%20")
}

// Finding is how one thing stands. Problem is zero when it is fine.
type Finding struct{ Subject, Problem message.Message }

func finding(subject message.Message, err error) Finding {
	if err == nil {
		return Finding{Subject: subject}
	}
	return Finding{Subject: subject, Problem: classify(err).Message()}
}

// Check tests both tokens, the app's scopes if Slack states them, and that each
// target can be posted to. It posts nothing and opens no socket. If the bot token
// does not work, the tokens are all that it reports.
func (c *Client) Check(ctx context.Context, targets []string) []Finding {
	self, err := c.identify(ctx)
	findings := []Finding{finding(message.New("doctor.botToken"), err), finding(message.New("doctor.appToken"), c.checkAppToken(ctx))}
	if err != nil {
		return findings
	}
	if granted := self.Header.Get("X-OAuth-Scopes"); granted != "" {
		findings = append(findings, finding(message.New("doctor.scopes"), checkScopes(granted)))
	}
	for _, target := range slices.Compact(slices.Sorted(slices.Values(targets))) {
		findings = append(findings, finding(message.Quote("Slack: "+target), c.checkTarget(ctx, target)))
	}
	return findings
}

// identify asks who the bot token belongs to. Slack also answers for a user's
// or an app's token, with no bot in the answer.
func (c *Client) identify(ctx context.Context) (*slackapi.AuthTestResponse, error) {
	self, err := c.api.AuthTestContext(ctx)
	if err != nil {
		return nil, classify(err)
	}
	if self.BotID == "" {
		return nil, fault.Error{Err: errNotABot}.Saying(message.Of(errNotABot), message.New("slack.cureBotToken"))
	}
	c.self.Store(&identity{user: self.UserID, bot: self.BotID, workspace: strings.TrimSuffix(cmp.Or(self.URL, "https://slack.com"), "/")})
	return self, nil
}

func (c *Client) checkAppToken(ctx context.Context) error {
	if _, _, err := c.api.StartSocketModeContext(ctx); err != nil {
		return classifyApp(err)
	}
	return nil
}

func checkScopes(header string) error {
	granted := strings.Split(strings.ReplaceAll(header, " ", ""), ",")
	missing := slices.DeleteFunc(strings.Fields(scopes), func(scope string) bool { return slices.Contains(granted, scope) })
	if len(missing) > 0 {
		return fault.New(message.New("slack.lacksScopes", "scopes", strings.Join(missing, ", ")), message.New("slack.cureScopes"))
	}
	return nil
}

func (c *Client) checkTarget(ctx context.Context, target string) error {
	id, err := c.Resolve(ctx, target)
	if err == nil && isID(id, channelIDs) {
		_, err = c.named(ctx, id)
	}
	return err
}
