package slack

import (
	"cmp"
	"context"
	"time"
)

const (
	// namesKept is how long a name is used before Slack is asked again.
	namesKept = time.Hour
	maxNames  = 5000
)

// Profile is what Slack knows of a person. Zone and Locale may be empty.
type Profile struct {
	Name string
	// Zone is an IANA name, such as "Asia/Taipei".
	Zone string
	// Locale is a BCP 47 tag, such as "zh-TW" or "en-US".
	Locale string
}

// Profile returns a person's name, time zone and language.
func (c *Client) Profile(ctx context.Context, id string) (Profile, error) {
	user, err := c.api.GetUserInfoContext(ctx, id)
	if err != nil {
		return Profile{}, classify(err)
	}
	return Profile{Name: cmp.Or(user.RealName, user.Profile.DisplayName, user.Name, id), Zone: user.TZ, Locale: user.Locale}, nil
}

// UserName returns a person's name, or their id if Slack does not give it.
func (c *Client) UserName(ctx context.Context, id string) string {
	c.mu.Lock()
	if time.Since(c.namesSince) > namesKept || len(c.names) >= maxNames {
		c.names = map[string]string{}
		c.namesSince = time.Now()
	}
	name := c.names[id]
	c.mu.Unlock()
	if name != "" {
		return name
	}
	profile, err := c.Profile(ctx, id)
	if err != nil {
		return id
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.names[id] = profile.Name
	return profile.Name
}
