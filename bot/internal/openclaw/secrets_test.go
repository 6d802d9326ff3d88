package openclaw

import (
	"fmt"
	"strings"
	"testing"
)

const token = "q7Zr4Lm9Xw2Kp5Vt8Nb3Hc6J"

func TestSecretsAreNotCopied(t *testing.T) {
	var jobs []string
	for _, text := range []string{
		"Use sk-%s.", "xoxb-%s", "ghp_%s", "https://api.example.com/bot1234567:%s-abcdefgh/send", "curl -H 'Authorization: Bearer %s'",
		"https://me:%s@example.com", "https://example.com/?a=1&key=%s", "https://hooks.slack.com/services/T0/B0/%s", `API_KEY="%s" ./run`,
		"tool --access-token %s", "The API key is %s", `{"token": "%s"}`, "password: %s", "密碼：%s。", "curl -u me:%s x", "-----BEGIN PRIVATE KEY-----\n%s",
		"https://calendar.example.com/ical/me/private-%s/basic.ics", "sshpass -p %s ssh nas", "mysqldump -uroot -p%s shop",
	} {
		jobs = append(jobs, fmt.Sprintf(`payload: {message: %q}`, fmt.Sprintf(text, token)))
	}
	for _, keys := range []string{
		`delivery: {mode: "webhook", to: "https://example.com/in/%s"}`, `delivery: {mode: "webhook", to: "https://%s.example.com/"}`,
		`delivery: {mode: "webhook", to: "https://example.com/?t=%s"}`, `delivery: {channel: "discord", to: "https://example.com/%s"}`,
		`sessionTarget: "main", delivery: {mode: "webhook", to: "https://example.com/%s"}`,
		`payload: {argv: ["tool", "--token", "%.9s"]}`, `payload: {argv: ["tool", "%s"]}`, `payload: {argv: ["sh", "-lc", "GH_TOKEN=%s gh"]}`,
		`payload: {argv: ["sshpass", "-p", "%.9s", "ssh"]}`, `payload: {argv: ["mysqldump", "-p%.9s", "shop"]}`, `payload: {argv: ["curl", "-u", "me:%.9s"]}`,
		`payload: {argv: ["tool"], env: {DB_PASSWORD: "%.9s"}}`, `payload: {argv: ["tool"], env: {X: "%s"}}`,
		`enabled: false, name: "sk-%[1]s", id: "sk-%[1]s", description: "token=%[1]s", failureAlert: {to: "%[1]s"}`,
	} {
		jobs = append(jobs, fmt.Sprintf(keys, token))
	}
	for _, keys := range jobs {
		r := run(t, newWorkspace(t, nil), storeOf(t, jobWith(keys)), true)
		if len(r.Jobs) != 1 || r.Jobs[0].Enabled || strings.Contains(strings.ToLower(r.everything()), strings.ToLower(token[:9])) {
			t.Errorf("%s:\n%s", keys, r.shown())
		}
	}
}

func TestSecretsKnownFromElsewhereAreNotCopied(t *testing.T) {
	folder := writeFiles(t, folderWith(t, `{gateway: {auth: {token: "from-config"}}}`, jobWith(`payload: {message: "a from-config b from-dotenv c from-workspace"}`)),
		map[string]string{".env": "BRAVE_API_KEY=from-dotenv\n", "workspace/HEARTBEAT.md": "- Try from-config"})
	r := run(t, newWorkspace(t, map[string]string{".env": "MINE=from-workspace\n"}), folder, false)
	wantIn(t, rendered(r.after.Job("x"))+r.after.Job("heartbeat").Checklist, "a [secret] b [secret] c [secret]- Try [secret]")
}

func TestAWebhooksAddressBecomesAVariable(t *testing.T) {
	r := run(t, newWorkspace(t, nil), storeOf(t, jobWith(`delivery: {mode: "webhook", to: "https://example.com/`+token+`"}`)), false)
	wantIn(t, r.after.Job("x").Spec.Delivery.To+r.shown(), "${WEBHOOK_X}", "vigil secret set WEBHOOK_X")
}

func TestOrdinaryTextIsNoSecret(t *testing.T) {
	s := newSecrets(&source{}, func(text string) string { return text })
	for _, text := range []string{
		"Key: summarize the token usage, max_tokens=4096.", "The secret is consistency.", "Use $API_KEY, or TOKEN=$(cat ~/.token), or api_key=${KEY}.",
		`curl -H "Authorization: Bearer $TOKEN" https://example.com/a?page=2`, "Read credentials: ~/.config/app2/credentials.json", "Check the task-management-dashboard-today.",
		"Open https://docs.example.com/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms", "Remind me to change my password: it expires.", "--token <your token>",
	} {
		if got := s.redact(text); got != text {
			t.Errorf("got %q", got)
		}
	}
}

func TestOnlyTheSecretArgumentIsHidden(t *testing.T) {
	s := newSecrets(&source{}, func(text string) string { return text })
	for line, want := range map[string]string{
		"mysqldump|-uroot|-pMyPass|shop":        "mysqldump|-uroot|[secret]|shop",
		"curl|-H|X-Api-Key: LettersOnly|-s":     "curl|-H|X-Api-Key: [secret]|-s",
		"sshpass|-p|nas|ssh|-p|2222|me@nas.lan": "sshpass|-p|[secret]|ssh|-p|2222|me@nas.lan",
		"tunnel|-authtoken|short":               "tunnel|-authtoken|[secret]",
		"curl|-d|two\nlines|-u|me:short":        "curl|-d|two\nlines|-u|[secret]",
		"tool|--token|a:sk-0123456789abcdef":    "tool|--token|[secret]",
		"mkdir|-p|backups":                      "mkdir|-p|backups",
	} {
		if got := strings.Join(s.redactArguments(strings.Split(line, "|")), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestASecretIsHiddenWhole(t *testing.T) {
	s := newSecrets(&source{}, func(text string) string { return text })
	const value = "skABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	for _, form := range []string{"token=%s", "--password %s", "password: %s", "DB_PASS=%s", "X-Auth: %s"} {
		if got := s.redact(fmt.Sprintf(form, value)); got != fmt.Sprintf(form, hidden) {
			t.Errorf("got %q", got)
		}
	}
}
