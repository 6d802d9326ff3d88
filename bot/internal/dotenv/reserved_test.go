package dotenv

import (
	"strings"
	"testing"
)

func TestWhatSteersTheBotOrItsCommandsIsReserved(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "SLACK_BOT_TOKEN SLACK_APP_TOKEN SLACK_API_URL VIGIL_DATABASE_URL VIGIL_KEY PATH LD_PRELOAD DYLD_INSERT_LIBRARIES BASH_ENV GIT_SSH_COMMAND NODE_OPTIONS PYTHONPATH https_proxy",
		false: "CALENDAR_URL OPENAI_API_KEY GITHUB_TOKEN GIT_TOKEN SLACK_WEBHOOK_URL HOME_ASSISTANT_URL LDAP_URL",
	} {
		for name := range strings.FieldsSeq(names) {
			if Reserved(name) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}
