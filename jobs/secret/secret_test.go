package secret_test

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/secret"
)

func newEnv() *secret.Env {
	return secret.New(
		[]string{"BOTH=from-process", "EMPTY=", "NAMED=named-value", "BOT=bot=token", "PLAIN=ordinary-value"},
		map[string]string{
			"BOTH": "from-file", "EMPTY": "filled-in", "SHORT": "on", "LONGER": "from-file-and-more",
			"ODD": `a b&c/"d"`, "DB": "postgres://me:hunter22@db/x", "LOOP": "${SHORT}",
		},
		[]string{"NAMED", "UNSET"}, []string{"BOT"})
}

func TestHide(t *testing.T) {
	env := newEnv()
	for _, text := range []string{
		"from-file", "from-process", "from-file-and-more", "named-value", "bot=token", "hunter22", "postgres://me:hunter22@db/x",
		`a b&c/"d"`, `a+b%26c%2F%22d%22`, `a%20b&c%2F%22d%22`, `a b\u0026c/\"d\"`, `a b&c/\"d\"`, `a b&c\/\"d\"`,
	} {
		if got := env.Redact("<" + text + ">"); got != "<"+secret.Redacted+">" {
			t.Errorf("%s became %s", text, got)
		}
	}
	if text := "carry on with an ordinary-value"; env.Redact(text) != text {
		t.Errorf("ordinary text became %q", env.Redact(text))
	}
}

func redacting(value string) *secret.Env {
	return secret.New(nil, map[string]string{"S": value}, nil, nil)
}

func TestTheTokenOfAnAddressIsHiddenByItself(t *testing.T) {
	for address, token := range map[string]string{
		"https://example.com/s3cr3tT0ken/feed.xml":                       "s3cr3tT0ken",
		"webcal://example.com/ical/private-0f3a9c77b1d24e58/basic.ics":   "0f3a9c77b1d24e58",
		"https://example.com/services/T01/B02/XXXXXXXXXXXXXXXXXXXXXXXX":  "XXXXXXXXXXXXXXXXXXXXXXXX",
		"https://example.com/ping/5b1c2e0a-77aa-4c1d-9e10-3f2b6a8d9c01":  "5b1c2e0a-77aa-4c1d-9e10-3f2b6a8d9c01",
		"https://example.com/feeds/kQzRtYwPbNxL.xml":                     "kQzRtYwPbNxL",
		"https://example.com/feed?format=atom&api_key=open%2bsesame":     "open+sesame",
		"https://example.com/feed?token=open%2bsesame":                   "open%2bsesame",
		"https://example.com/feed?u=a1b2c3d4":                            "a1b2c3d4",
		"https://ghp_16C7e42F292c6912E7710c838347Ae178B4a@example.com/x": "ghp_16C7e42F292c6912E7710c838347Ae178B4a",
		"https://me:pw@example.com/":                                     "bWU6cHc=",
		"Bearer open-sesame":                                             "open-sesame",
	} {
		if got := redacting(address).Redact("see /" + token + "/1"); got != "see /[secret]/1" {
			t.Errorf("%s: got %s", address, got)
		}
	}
}

func TestTheRestOfAnAddressIsLeftAlone(t *testing.T) {
	for _, word := range []string{
		"calendar", "basic.ics", "releases.atom", "me@example.com", "2027-01-05", "20270105", "1798761600", "v1.22.3",
		"my-project-2027", "internationalization", "photography2027", "playstation5", "TheMorningNewsFeed", "台積電的最新消息",
	} {
		env := redacting("https://reader@news24h7.example.com/" + word + "/x?sort_key=published&keyword=" + word)
		text := "reader published " + word + " at https://news24h7.example.com/" + word
		if got := env.Redact(text); got != text {
			t.Errorf("got %s", got)
		}
	}
}

func TestAKeyIsHiddenInBase64(t *testing.T) {
	const key = "sk-live->>>???9f8e7d6c"
	env := redacting(key)
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		for _, text := range []string{key, key + ":", "me:" + key, "api:" + key, "user:" + key} {
			got := env.Redact(encoding.EncodeToString([]byte(text)))
			// What is left is the encoding of the rest, and of a few bits at each edge.
			if left := len(got) - len(secret.Redacted); !strings.Contains(got, secret.Redacted) || left > 2*(len(text)-len(key))+3 {
				t.Errorf("%s became %s", text, got)
			}
		}
	}
}

func TestExpand(t *testing.T) {
	got, err := newEnv().ExpandAll(map[string]string{"a": "${BOTH}/${EMPTY}", "b": "${LOOP}", "c": "$BOTH ${1X} ${"})
	want := map[string]string{"a": "from-process/filled-in", "b": "${SHORT}", "c": "$BOTH ${1X} ${"}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	_, err = newEnv().ExpandAll(map[string]string{"a": "${BOTH}${UNSET}"})
	if want := "UNSET is not set: run `vigil secret set UNSET`, or press \"Set the secret\" where Slack offers it"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if missing, _ := errors.AsType[secret.Missing](err); missing.Name != "UNSET" {
		t.Errorf("%v does not say by its type which variable is missing", err)
	}
}

func TestCommandsInheritAllButTheWithheld(t *testing.T) {
	env := secret.New([]string{"PATH=/bin", "BOT=token", "MODE=a"}, map[string]string{"KEY": "key", "MINE": "mine"}, nil, []string{"BOT", "KEY"})
	if diff := cmp.Diff([]string{"MINE=mine", "MODE=b", "PATH=/bin"}, env.ForCommand(map[string]string{"MODE": "b"})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if env.Get("BOT") != "token" || env.Get("MODE") != "a" {
		t.Error("ForCommand changed the environment")
	}
}

func TestPlainVariables(t *testing.T) {
	base := secret.New([]string{"REGION=from-process"}, map[string]string{"TOKEN": "from-file", "BLANK": ""}, []string{"STAGE"}, nil)
	env := base.WithPlain(map[string]string{"STAGE": "production", "REGION": "plain-region", "TOKEN": "plain-token", "BLANK": "filled"})
	expanded, err := env.Expand("${STAGE} ${REGION} ${TOKEN}")
	assert.NoError(t, err)
	assert.Equal(t, "redacted", env.Redact(expanded), "production from-process [secret]")
	assert.Equal(t, "for a command", env.ForCommand(nil), []string{"BLANK=filled", "REGION=from-process", "STAGE=production", "TOKEN=from-file"})
	assert.Equal(t, "for a server", env.ForServer(nil), []string{"BLANK=filled", "REGION=from-process", "STAGE=production"})
	assert.Equal(t, "the variable in the first environment", base.Get("STAGE"), "")
}

func TestAServerGetsNoSecretThatWasNotNamed(t *testing.T) {
	env := secret.New(
		[]string{
			"PATH=/bin", "HOME=/home/ada", "LC_ALL=C", "XDG_DATA_HOME=/data", "https_proxy=http://proxy", "npm_config_cache=/cache",
			"AWS_SECRET_ACCESS_KEY=a", "UV_PUBLISH_TOKEN=b", "npm_config__authToken=c", "SSH_AUTH_SOCK=/agent", "XDG_NAMED=d", "BOT=e",
		},
		map[string]string{"MAIL_PASSWORD": "f", "HTTP_PROXY": "http://ada:password@proxy", "USER": "g"},
		[]string{"HOME", "XDG_NAMED"}, []string{"BOT"})
	assert.Equal(t, "environment", env.ForServer(map[string]string{"KEY": "mine", "PATH": "/opt"}), []string{
		"HOME=/home/ada", "KEY=mine", "LC_ALL=C", "PATH=/opt", "XDG_DATA_HOME=/data", "https_proxy=http://proxy", "npm_config_cache=/cache",
	})
	assert.Equal(t, "an empty environment", secret.New(nil, nil, nil, nil).ForServer(nil), []string{})
}
