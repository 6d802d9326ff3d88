package workspace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/mcp"
)

func TestDotenvProblemsGiveTheLineAndNotTheText(t *testing.T) {
	for text, line := range map[string]int{
		"A=1\nsk-hunter2\nB=2\n":                    2,
		"A=1\r\n# note\r\n\r\nhunter2":              4,
		"A='hunter2\nB=2\n":                         1,
		"A=\"hunter2\nB=\"2\"\nC=3\n":               1,
		"=hunter2\nB=2\n":                           1,
		"KEY=\"one\ntwo\"\nB=2\nsk-hunter2\nC=3\n":  4,
		"KEY='one\ntwo\nthree'\nB=\"hunter2\nC=3\n": 4,
	} {
		want := fmt.Sprintf(".env:%d: this line is not NAME=value: mend it, or delete it and use `vigil secret set NAME`", line)
		hasProblems(t, texts{EnvFile: text}.compile(), want)
	}
}

func TestAFaultyLineOfDotenvHidesOnlyItsOwnValue(t *testing.T) {
	s := hasProblems(t, texts{EnvFile: "A=1\nDATABASE='open\nB=2\n"}.compile(), ".env:2: …")
	equal(t, "the other values", s.Env.Get("A")+s.Env.Get("B"), "12")
	_, err := s.Getenv("ABSENT")
	assert.NoError(t, err)
	_, err = s.Getenv("DATABASE")
	equal(t, "the faulty one", fmt.Sprint(err), s.Problems[0].Error())
}

func TestDotenv(t *testing.T) {
	dir := texts{EnvFile: "\ufeffA=file\r\nexport B='密碼 two'\r\n"}.write(t, t.TempDir())
	origin, err := ReadOrigin(dir, []string{"A=real"})
	assert.NoError(t, err)
	s := hasProblems(t, Compile(origin, Past{}))
	early, err := origin.Getenv("B")
	assert.NoError(t, err)
	equal(t, "values", []string{s.Env.Get("A"), s.Env.Get("B"), early}, []string{"real", "密碼 two", "密碼 two"})

	for range 2 {
		s = hasProblems(t, texts{EnvFile: "B='open"}.after(Past{Snapshot: s}), ".env:1: …")
		equal(t, "the last good value", s.Env.Get("A"), "file")
	}
	equal(t, "a deleted value", texts{}.after(Past{Snapshot: s}).Env.Get("A"), "")
}

func TestADollarIsKeptUnlessItNamesAnEarlierVariable(t *testing.T) {
	for written, want := range map[string]string{
		`Tr0ub$ECRET99x`:       `Tr0ub$ECRET99x`,
		`"$2a$10$N9qo$$X$(Y)"`: `$2a$10$N9qo$$X$(Y)`,
		`${UNSET}/${LATER}$`:   `${UNSET}/${LATER}$`,
		`$HOSTile ${HOST`:      `$HOSTile ${HOST`,
		`${HOST}/$HOST # $X`:   `a$B/a$B`,
		`"${HOST}$KEY"`:        `a$B$KEY`,
		`'${HOST}'`:            `${HOST}`,
		`\${HOST}\$X`:          `${HOST}$X`,
	} {
		s := hasProblems(t, texts{EnvFile: "export HOST=a$B\nKEY=" + written + "\nLATER=1\n"}.compile())
		equal(t, written, s.Env.Get("KEY"), want)
	}
}

func TestProblemsHideSecrets(t *testing.T) {
	hasProblems(t, texts{EnvFile: "KEY=sk-hunter2", aPath: ask + "model = 'sk-hunter2'"}.compile(),
		`manifests/a.toml:2: unknown model "[secret]": write "provider/id", or add [models.[secret]] to manifests/settings.toml`)
}

func TestSecrets(t *testing.T) {
	const servers = `
		mcp.git = { command = ["serve"], env.TOKEN = "${GIT}" }
		mcp.github = { url = "https://example.com/${HUB}", headers.Key = "${UNSET}" }`
	files := texts{SettingsPath: "providers.acme = { baseURL = 'https://example.com', apiKeyEnv = 'ACME' }" + servers, aPath: `
		model = "acme/x"
		webhook.tokenEnv = "HOOK"
		sources.news = { kind = "feed", url = "https://example.com/${FEED}" }
		payload = { kind = "agentTurn", message = "hi", tools = ["mcp:git/log"] }`}
	environ := []string{"ACME=acme-key", "FEED=feed-key", "GIT=git-key", "HOME=/home/me", "HOOK=hook-key", "SLACK_BOT_TOKEN=xoxb-key"}
	s := hasProblems(t, Compile(Origin{Dir: "/workspace", Files: FilesOf(files), Environ: environ}, Past{}))
	equal(t, "needs", jobOf(t, s, "a").Needs(s.Settings), []string{"ACME", "FEED", "GIT", "HOOK"})
	equal(t, "hidden", s.Env.Redact(strings.Join(environ, " ")), "ACME=[secret] FEED=[secret] GIT=[secret] HOME=/home/me HOOK=[secret] SLACK_BOT_TOKEN=[secret]")

	server, err := s.Server("git")
	assert.NoError(t, err)
	equal(t, "server", server, mcp.Server{
		Name: "git", Argv: []string{"serve"}, Dir: "/workspace", Headers: map[string]string{},
		Env: []string{"HOME=/home/me", "TOKEN=git-key"},
	})
	for name, want := range map[string]string{
		"github": "UNSET is not set: run `vigil secret set UNSET`, or press \"Set the secret\" where Slack offers it\n" +
			"HUB is not set: run `vigil secret set HUB`, or press \"Set the secret\" where Slack offers it",
		"jira": `there is no MCP server "jira": add [mcp.jira] to manifests/settings.toml`,
	} {
		_, err := s.Server(name)
		equal(t, name, fmt.Sprint(err), want)
	}

	s = Compile(Origin{Files: FilesOf(files.with(texts{SettingsPath: servers})), Environ: environ[:1]}, Past{Snapshot: s})
	equal(t, "a command's environment while a stale job holds the provider", s.Env.ForCommand(nil), []string{})
}
