package manifest

import (
	"fmt"
	"strings"
	"testing"
)

// mistake is a file, and its problems as "line: message", one to a line.
type mistake struct{ text, want string }

func (m mistake) assert(t *testing.T, problems []Problem) {
	t.Helper()
	var lines []string
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("%d: %s", p.Line, p.Message))
	}
	if got := strings.Join(lines, "\n"); got != m.want {
		t.Errorf("%q\n got %q\nwant %q", m.text, got, m.want)
	}
}

func TestSyntaxProblems(t *testing.T) {
	for _, m := range []mistake{
		{"when = “true”", `1: “ is curly or full-width punctuation: switch to English input and type "`},
		{`when = "a，b”`, `1: ” is curly or full-width punctuation: switch to English input and type "`},
		{`when ＝ "x"`, `1: ＝ is curly or full-width punctuation: switch to English input and type =`},
		{`delivery.mention = ["@here"，"@channel"]`, `1: ， is curly or full-width punctuation: switch to English input and type ,`},
		{"maxSteps = 3，", `1: ， is curly or full-width punctuation: switch to English input and type ,`},
		{"【schedule】", `1: 【 is curly or full-width punctuation: switch to English input and type [`},
		{"when =\u3000\"x\"", `1: this line has a special space (U+3000): type a plain one`},
		{"[schedule]\nevery = 30m", `2: the value needs quotes: write every = "30m"`},
		{`schedule = { tz = "UTC", every = 1h30m } # often`, `1: the value needs quotes: write every = "1h30m"`},
		{"activeHours.start = 8:00", `1: the value needs quotes: write activeHours.start = "8:00"`},
		{"delivery.to = #markets", `1: the value needs quotes: write delivery.to = "…"`},
		{"description = 你好，世界", `1: the value needs quotes: write description = "…"`},
		{"webhook.tokenEnv = hunter2", `1: the value needs quotes: write webhook.tokenEnv = "…"`},
		{"enabled = True", `1: true and false are in lower case: write enabled = true`},
		{"payload.tools = [fetch]", `1: text in a list needs quotes, like ["a", "b"]`},
		{"[sources.新聞]", `1: a name with letters beyond A to Z needs quotes: write "新聞"`},
		{`when: "x"`, `1: a key takes an equals sign, not a colon: write when = …`},
		{"when = \"x\nmodel = \"a\"", `1: a quote is left open: close it, or put text of several lines between """ and """`},
		{"model = \"a\"\ndescription = \"\"\"\nx\ny", `2: the text that starts here never ends: close it with """`},
		{`sources.f.path = "C:\Users\me"`, `1: a backslash starts an escape between double quotes: use single quotes, like 'C:\Users\me', or double it`},
		{"description = \"\"\"\nok\nsee C:\\dir\n\"\"\"", `3: a backslash starts an escape between double quotes: use single quotes, like 'C:\Users\me', or double it`},
		{"description = \"\"\"\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n\"\"\"", `2: a git conflict starts here: keep one side, and delete the <<<<<<<, ======= and >>>>>>> lines`},
		{"model = \"a\"\n=======", `2: this line is left from a git conflict: delete it`},
		{"model = \"a\"\nmodel = \"b\"", `2: model is already set on line 1: keep one of the two`},
		{"delivery.to = \"#a\"\ndelivery = \"none\"", `2: delivery is already set on line 1: keep one of the two`},
		{"[delivery]\n[delivery]", `2: this is not valid TOML: Key 'delivery' has already been defined.`},
		{"model = \"a\"\nwhen =\nafter = \"b\"", `2: this is not valid TOML: expected value but found '\n' instead`},
		{"[delivery\nto = \"#a\"", `1: this is not valid TOML: expected '.' or ']' to end table name, but got '\n' instead`},
	} {
		_, _, problems := DecodeJob("job.toml", m.text, testKinds)
		m.assert(t, problems)
	}
}

// Each text follows a valid payload on line 1.
func TestJobProblems(t *testing.T) {
	for _, m := range []mistake{
		{`wehn = "true"`, `2: unknown key "wehn": did you mean "when"?`},
		{`When = "true"`, `2: unknown key "When": did you mean "when"?`},
		{`cron = "@daily"`, `2: unknown key "cron": it belongs in [schedule]`},
		{`url = "x"`, `2: unknown key "url": it belongs in [sources.<name>]`},
		{`mode = "none"`, `2: unknown key "mode": did you mean "model"? If not, it belongs in [delivery]`},
		{"[schedule]\nwhen = \"true\"", `3: unknown key "when" in [schedule]: it belongs at the top of the file, above the first [table]`},
		{`schedule.timezone = "UTC"`, `2: unknown key "timezone" in [schedule]: did you mean "tz"?`},
		{`sources.mail.password = "hunter2"`, `2: unknown key "password" in [sources.mail]: did you mean "passwordEnv"?`},
		{"budget.monthly = 3", `2: unknown key "monthly" in [budget]: the keys here are dailyTokens, dailyUSD`},
		{`enabled = "true"`, `2: enabled must be true or false, with no quotes: write enabled = true`},
		{"when = true", `2: when must be text in quotes: write when = "true"`},
		{`maxSteps = "3"`, `2: maxSteps must be a whole number, with no quotes: write maxSteps = 3`},
		{"maxSteps = 0", `2: maxSteps must be more than zero: raise it, or leave it out`},
		{`timeout = "0s"`, `2: timeout must be more than zero: raise it, or leave it out`},
		{"budget.dailyUSD = nan", `2: budget.dailyUSD must be a number, with no quotes: write dailyUSD = 1.5`},
		{"budget.dailyUSD = -1", `2: budget.dailyUSD must be more than zero: raise it, or leave it out`},
		{`schedule = "@daily"`, `2: schedule must be a table: write [schedule] on a line of its own, with its keys below`},
		{`delivery.mention = "@here"`, `2: delivery.mention must be a list: write mention = ["@here"]`},
		{"delivery.mention = [\n\"@here\",\n1]", `4: delivery.mention.1 must be text in quotes, like "…"`},
		{`thinking = "hihg"`, `2: thinking: unknown value "hihg": did you mean "high"?`},
		{`delivery.mode = "slack"`, `2: delivery.mode: unknown value "slack": write "announce", "webhook" or "none"`},
		{`sessionTarget = "isolate"`, `2: sessionTarget: unknown value "isolate": did you mean "isolated"?`},
		{`sessionTarget = "session:"`, `2: sessionTarget: unknown value "session:": write "main", "isolated" or "session:<name>", with no spaces in the name`},
		{`sessionTarget = "main"`, `2: sessionTarget "main" does not go with payload.kind "agentTurn": use kind = "systemEvent" to speak in the main session, or "isolated" with memory = true to know what matters from it`},
		{`owner = "@me"`, `2: "@me" is not a Slack user id like "U012AB3CD": choose "Copy member ID" in the person's profile`},
		{"schedule.every = 30", `2: schedule.every: 30 has no unit: write "30s", "30m", "30h" or "30d"`},
		{`schedule.every = "-1h"`, `2: schedule.every: "-1h" is negative: a duration counts forward`},
		{`schedule.every = "daily"`, `2: schedule.every: "daily" is not a duration: write it like "90s", "30m", "1h30m", "2d" or "1w"`},
		{"schedule.every = true", `2: schedule.every: write a duration in quotes, like "30m"`},
		{`schedule.every = "500ms"`, `2: schedule.every is too short: the least is "1s"`},
		{`schedule.every = "0m"`, `2: schedule.every can be zero only for a heartbeat: to switch this job off, write enabled = false`},
		{"[schedule]\nevery = \"1h\"\ncron = \"@daily\"", `4: schedule has both every and cron: keep one`},
		{`schedule.tz = "UTC"`, `2: schedule does not say when: add cron = "0 9 * * *", every = "30m" or at = "2027-01-05 15:00"`},
		{`schedule = { cron = "@daily", anchor = 2027-01-05 }`, `2: schedule.anchor goes only with every: remove it`},
		{`schedule.at = "2027-02-30 15:00"`, `2: schedule.at: "2027-02-30 15:00" is not a date and time: write it like "2027-01-05 15:00" or "2027-01-05T15:00:00+08:00"`},
		{`schedule.tz = "america/new york"`, `2: schedule.tz: unknown time zone "america/new york": did you mean "America/New_York"?`},
		{`schedule.tz = "Taipei"`, `2: schedule.tz: unknown time zone "Taipei": did you mean "Asia/Taipei"?`},
		{`schedule.tz = "Mars"`, `2: schedule.tz: unknown time zone "Mars": write an IANA name, like "Asia/Taipei" or "UTC"`},
		{`activeHours = { start = "99:99", end = "10:00" }`, `2: activeHours.start: "99:99" is not a time of day: write it like "08:00" or "17:30", up to "24:00"`},
		{`activeHours.start = "8:00"`, `2: activeHours.end is missing: add end = "22:00"`},
		{`activeHours = { start = "24:00", end = "8:00" }`, `2: activeHours.start cannot be "24:00": write "00:00"`},
		{`activeHours = { start = "8:00", end = 08:00 }`, `2: activeHours starts and ends at 08:00: for the whole day, write start = "00:00" and end = "24:00"`},
		{`activeHours = { start = "8:00", end = "9:00", days = ["mon-fri"] }`, `2: activeHours.days.0: "mon-fri" is not a day of the week: name each one, like ["mon", "tue"]`},
		{`activeHours = { start = "8:00", end = "9:00", days = [] }`, `2: activeHours.days is empty: name some days, or leave it out for all of them`},
		{`webhook.tokenEnv = "ghp_hunter2"`, `2: webhook.tokenEnv takes a variable's name in capitals, like "MY_SECRET": the secret itself goes in .env`},
		{`sources.mail.passwordEnv = "${PASS}"` + "\nsources.mail.kind = 'feed'", `2: sources.mail.passwordEnv takes a variable's name in capitals, like "MY_SECRET": the secret itself goes in .env`},
		{`sources.my-feed.kind = "feed"`, `2: sources: a condition could not use the name "my-feed": write letters, digits and _, with no digit first`},
		{`sources.f.path = "C:\new\table.md"` + "\nsources.f.kind = 'feed'", `2: sources.f.path: a backslash starts an escape between double quotes: use single quotes, like 'C:\Users\me', or double it`},
		{`sources.c.since = "lastpost"` + "\nsources.c.kind = 'feed'", `2: sources.c.since: unknown value "lastpost": did you mean "lastPost"? (a duration like "2h" works too)`},
		{`sources.c.within = "0h"` + "\nsources.c.kind = 'feed'", `2: sources.c.within: a span of no length holds nothing: write one like "2h"`},
		{`sources.c.run = ["sleep", 1]` + "\nsources.c.kind = 'feed'", `2: sources.c.run: every argument is text: put 1 in quotes`},
		{`sources.c.run = " "` + "\nsources.c.kind = 'feed'", `2: sources.c.run: write a command, like "df -h" or ["df", "-h"]`},
		{`output.text.type = "string"`, `2: output.text is part of every report already: give the field another name`},
		{`output.1st.type = "bool"`, `2: output: a condition could not use the name "1st": write letters, digits and _, with no digit first`},
		{`output.n.description = "x"`, `2: output.n.type is missing: add type = "string", "number" or "bool"`},
		{`delivery.to = "markets"`, `2: delivery.to: "markets" is not a place in Slack: write "#name", an id like "C012AB3CD" or "U012AB3CD", "channel:<id>" or "user:<id>"`},
		{`delivery.to = "https://example.com/hunter2"`, `2: delivery.to looks like a URL: add mode = "webhook", or name a channel, like "#markets"`},
		{`delivery = { mode = "webhook", to = "example.com/hunter2" }`, `2: delivery.to must be a URL that starts with https:// or http://`},
		{`delivery = { mode = "webhook", to = "${URL}", thread = "1.2" }`, `2: delivery.thread is for Slack, and mode is "webhook": remove it`},
		{`delivery.mention = ["@bob"]`, `2: delivery.mention: "@bob" cannot be pinged: write "@here", "@channel", "@everyone", or the id of a user or group, like "U012AB3CD"`},
		{`delivery.thread = "p17"`, `2: delivery.thread: "p17" is not a message's timestamp: for a link that ends in p1767225600123456, write "1767225600.123456"`},
		{`delivery.quietHours = { start = "1:00", end = "1:00" }`, `2: delivery.quietHours starts and ends at 01:00: for the whole day, write start = "00:00" and end = "24:00"`},
	} {
		_, _, problems := DecodeJob("job.toml", turn+m.text, testKinds)
		m.assert(t, problems)
	}
}

func TestPayloadProblems(t *testing.T) {
	for _, m := range []mistake{
		{"", `1: payload is missing: add payload = { kind = "agentTurn", message = "…" }`},
		{"enabled = true\rmodel = \"a\"", "1: the lines end in a carriage return alone: save with LF or CRLF line endings"},
		{"```toml\nenabled = true\n```", "1: this is a Markdown fence, copied with the text: delete the ``` lines"},
		{"# nothing yet", `1: payload is missing: add payload = { kind = "agentTurn", message = "…" }`},
		{`payload.message = "x"`, `1: payload.kind is missing: add kind = "agentTurn", "systemEvent", "heartbeat", "message" or "command"`},
		{`payload.kind = "agentturn"`, `1: payload.kind: unknown value "agentturn": did you mean "agentTurn"?`},
		{`payload.kind = "agentTurn"`, `1: a payload of kind "agentTurn" has nothing to do: give it message = "…"`},
		{`payload = { kind = "command" }`, `1: a payload of kind "command" has nothing to do: give it run = "…"`},
		{`payload = { kind = "agentTurn", text = "x" }`, `1: payload.text does not go with kind "agentTurn", which takes "message" or "file"`},
		{`payload = { kind = "heartbeat", message = "x" }`, `1: payload.message does not go with kind "heartbeat", which takes "file"`},
		{`payload = { kind = "agentTurn", message = "x", file = "a.md" }`, `1: payload has both message and file: keep one`},
		{`payload = { kind = "heartbeat", file = "prompts/../../a.md" }`, `1: payload.file: "prompts/../../a.md" is not a .md file under prompts/: write it like "news.md" or "team/news.md"`},
		{`payload = { kind = "heartbeat", file = "/a.md" }`, `1: payload.file: "/a.md" is not a .md file under prompts/: write it like "news.md" or "team/news.md"`},
		{`payload = { kind = "heartbeat", file = "a.txt" }`, `1: payload.file: "a.txt" is not a .md file under prompts/: write it like "news.md" or "team/news.md"`},
		{`payload = { kind = "message", text = "x", cwd = "a" }`, `1: payload.cwd does not go with kind "message", which takes "text"`},
		{`payload = { kind = "command", run = "ls", skills = ["a"] }`, `1: payload.skills needs a model, and payload.kind "command" calls none: remove it, or use "agentTurn"`},
		{"reuse = \"4h\"\npayload = { kind = \"command\", run = \"ls\" }", `1: reuse needs a model, and payload.kind "command" calls none: remove it, or use "agentTurn"`},
		{`payload = { kind = "heartbeat", cwd = "a", skills = [" "] }`, `1: payload.skills has an empty entry: name a folder that holds a SKILL.md`},
		{`payload = { kind = "heartbeat", tools = "fetch" }`, `1: payload.tools must be a list: write tools = ["fetch"]`},
		{`payload = { kind = "heartbeat", tools = ["readfile", "mcp:"] }`, `1: payload.tools: unknown value "mcp:": write "recall", "fetch", "search", "readFile", "writeFile", "editFile", "state", "shell", "mcp:<server>" or "mcp:<server>/<tool>"
1: payload.tools: unknown value "readfile": did you mean "readFile"?`},
		{"sessionTarget = \"session:a\"\npayload.kind = \"heartbeat\"", `1: sessionTarget "session:a" does not go with payload.kind "heartbeat": write "main" or "isolated"`},
		{"sessionTarget = \"isolated\"\npayload = { kind = \"systemEvent\", text = \"x\" }", `1: sessionTarget "isolated" does not go with payload.kind "systemEvent": remove sessionTarget, or use kind = "agentTurn" for a session of the job's own`},
		{"sessionTarget = \"main\"\nmemory = true\noutput.n.type = \"bool\"\npayload = { kind = \"message\", text = \"x\", tools = [\"fetch\"] }", `1: sessionTarget "main" does not go with payload.kind "message": it calls no model, so remove sessionTarget
2: memory needs a model, and payload.kind "message" calls none: remove it, or use "agentTurn"
3: output needs a model, and payload.kind "message" calls none: remove it, or use "agentTurn"
4: payload.tools needs a model, and payload.kind "message" calls none: remove it, or use "agentTurn"`},
	} {
		_, _, problems := DecodeJob("job.toml", m.text, testKinds)
		m.assert(t, problems)
	}
}

func TestSettingsProblems(t *testing.T) {
	for _, m := range []mistake{
		{"owners = [\n\"U012AB3CD\",\n\"@me\"]", `3: "@me" is not a Slack user id like "U012AB3CD": choose "Copy member ID" in the person's profile`},
		{`members = ["C012AB3CD"]`, `1: "C012AB3CD" is not a Slack user id like "U012AB3CD": choose "Copy member ID" in the person's profile`},
		{`allowHosts = ["http://nas.local"]`, `1: allowHosts takes hosts, not URLs, patterns or ranges: write each by itself, like "nas.local" or "192.168.1.5:8080"`},
		{`allowHosts = ["[::1]:80", "10.0.0.0/8"]`, `1: allowHosts takes hosts, not URLs, patterns or ranges: write each by itself, like "nas.local" or "192.168.1.5:8080"`},
		{"[days.work]\nclosed = 2027-01-01", `2: days.work.closed must be a list: write closed = [2027-01-01]`},
		{"providers.local = {}", `1: providers.local.baseURL must be a URL that starts with https:// or http://`},
		{`providers.openai.baseURL = "localhost:8080"`, `1: providers.openai.baseURL must be a URL that starts with https:// or http://`},
		{`providers.openai.apiKey = "sk-hunter2"`, `1: unknown key "apiKey" in [providers.openai]: did you mean "apiKeyEnv"?`},
		{`providers.openai.apiKeyEnv = "sk-hunter2"`, `1: providers.openai.apiKeyEnv takes a variable's name in capitals, like "MY_SECRET": the secret itself goes in .env`},
		{`providers."a/b".baseURL = "http://a"`, `1: providers: "a/b" cannot be a name: write one word, with no slash`},
		{`models.a.id = "gpt"`, `1: models.a.id: "gpt" needs the provider's name, a slash, then the model's id`},
		{`models.a = { id = "p/m", price = { output = 1 } }`, `1: models.a.price.input is missing: add input = 1.25`},
		{`models.a = { id = "p/m", price = { input = 1 } }`, `1: models.a.price.output is missing: add it, or replies would count as free`},
		{`models.a = { id = "p/m", price = { input = -1, output = "2" } }`, `1: models.a.price.input cannot be negative
1: models.a.price.output must be a number, with no quotes: write output = 2`},
		{"mcp.a = {}", `1: mcp.a takes either command = ["program", "argument"] or url = "https://…"`},
		{`mcp.a = { command = "x", url = "http://a" }`, `1: mcp.a takes either command = ["program", "argument"] or url = "https://…"`},
		{`mcp.a = { command = "x", headers.A = "b" }`, `1: mcp.a.headers goes only with url: a command takes env`},
		{`mcp.a = { url = "http://a", env.A = "b" }`, `1: mcp.a.env goes only with command: a url takes headers`},
		{`mcp.a.url = "ws://a"`, `1: mcp.a.url must be a URL that starts with https:// or http://`},
		{`chat.tools = ["fetch"]`, `1: chat.tools: unknown value "fetch": write "shell", "mcp:<server>" or "mcp:<server>/<tool>"`},
		{`git.pull = "0s"`, `1: git.pull is too short: the least is "1s", and without it nothing is pulled`},
		{`http.listen = "8080"`, `1: http.listen: "8080" is not a host and port: write it like "127.0.0.1:8080"`},
		{`http.listen = ":99999"`, `1: http.listen: ":99999" is not a host and port: write it like "127.0.0.1:8080"`},
	} {
		_, _, problems := DecodeSettings("settings.toml", m.text)
		m.assert(t, problems)
	}
}
