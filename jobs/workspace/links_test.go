package workspace

import (
	"fmt"
	"testing"

	"github.com/vigil/vigil/jobs/manifest"
)

func after(id string) string { return "after = '" + id + "'\n" }

func TestAfter(t *testing.T) {
	s := texts{
		"manifests/fetch.toml": say, "manifests/broken.toml": "", "manifests/off.toml": say + after("fetch") + "enabled = false",
		"manifests/sum.toml": say + after("fetch"), "manifests/wait.toml": say + after("broken"),
		aPath: beat + after("fecth") + hourly, bPath: say + after("weather"),
	}.compile()
	hasProblems(t, s,
		`manifests/a.toml:2: after: unknown job "fecth": did you mean "fetch"?`,
		`manifests/b.toml:2: after: unknown job "weather": name a file in manifests/, without .toml`,
		"manifests/broken.toml:1: payload is missing…")
	equal(t, "followers", idsOf(s.Followers("fetch")), "sum")
	equal(t, "the link of the heartbeat", jobOf(t, s, "a").Spec.After+s.Heartbeat(s.Settings.FirstOwner()).Spec.After, "")
}

func TestCycles(t *testing.T) {
	files := texts{aPath: say + after("b"), bPath: say + after("c"), cPath: say + after("b"), "manifests/d.toml": say + after("d")}
	s := hasProblems(t, files.compile(),
		"manifests/b.toml:2: after makes a cycle (b → c → b): remove one of these links",
		"manifests/c.toml:2: after makes a cycle (b → c → b): remove one of these links",
		"manifests/d.toml:2: after makes a cycle (d → d): remove one of these links")
	equal(t, "followers", idsOf(s.Followers("b"))+idsOf(s.Followers("c"))+idsOf(s.Followers("d")), "a")

	s = hasProblems(t, files.with(texts{cPath: say, "manifests/d.toml": say}).after(Past{Snapshot: s}))
	equal(t, "followers, once another file is mended", idsOf(s.Followers("c")), "b")

	ring := texts{}
	for i := range 100 {
		ring[fmt.Sprintf("manifests/%d.toml", i)] = say + after(fmt.Sprint((i+1)%100))
	}
	s = ring.compile()
	equal(t, "problems", len(s.Problems), 100)
	equal(t, "a long cycle", s.Problems[0].Message, "after makes a cycle (0 → 1 → 2 → 3 → 4 → 5 → 6 → 7 → … → 0): remove one of these links")
}

func TestNextHeartbeatNeedsOne(t *testing.T) {
	files := texts{SettingsPath: twoOwners, aPath: "payload = { kind = 'systemEvent', text = 'hi' }\nwakeMode = 'next-heartbeat'"}
	for _, other := range []string{say + hourly, beat, beat + "schedule.every = '0m'", beat + hourly + "enabled = false", beat + hourly + "owner = 'U2'"} {
		s := hasProblems(t, files.with(texts{bPath: other}).compile(),
			`manifests/a.toml:2: wakeMode is "next-heartbeat", but no heartbeat is enabled to take the event up: write wakeMode = "now", or enable a heartbeat with a schedule`)
		equal(t, "wakeMode beside "+other, jobOf(t, s, "a").Spec.WakeMode, manifest.WakeNow)
	}
	s := hasProblems(t, files.with(texts{bPath: beat + hourly + "sessionTarget = 'isolated'", cPath: beat + hourly}).compile())
	equal(t, "wakeMode", jobOf(t, s, "a").Spec.WakeMode, manifest.WakeNextHeartbeat)
	equal(t, "the heartbeat in the main session", s.Heartbeat("U1").ID, "c")
}

const (
	public  = "delivery.to = '#general'\n"
	share   = "delivery.sharePrivate = true\n"
	private = ask + "memory = true\n"
)

func TestPrivateJobsPostOnlyToTheirOwner(t *testing.T) {
	for text, what := range map[string]string{
		beat:    "conversation",
		private: "memory",
		"payload = { kind = 'systemEvent', text = 'hi' }\n":                        "conversation",
		say + "sources.talk = { kind = 'conversation', since = 'today' }\n":        "conversation",
		beat + "sessionTarget = 'isolated'\n":                                      "memory",
		"payload = { kind = 'message', text = '{{ watches }}' }\n":                 "memory",
		"payload = { kind = 'agentTurn', message = 'hi', tools = ['recall'] }\n":   "memory",
		"payload = { kind = 'agentTurn', message = 'hi', tools = ['readFile'] }\n": "notes",
	} {
		for _, leak := range []string{public, "delivery.to = 'U2'\n", "delivery = { mode = 'webhook', to = 'https://example.com' }\n"} {
			s := hasProblems(t, texts{SettingsPath: twoOwners, aPath: leak + text}.compile(),
				"manifests/a.toml:1: this job reads its owner's "+what+", so it posts only to them: remove delivery.to, or add sharePrivate = true under [delivery]")
			equal(t, "jobs", idsOf(s.Jobs), "")
		}
		for _, safe := range []string{"", "delivery.to = 'U1'", "delivery.to = 'user:U1'", public + share, public + "delivery.mode = 'none'"} {
			hasProblems(t, texts{SettingsPath: twoOwners, aPath: text + safe}.compile())
		}
	}
}

func TestWhatIsPrivateIsFollowed(t *testing.T) {
	const session = "sessionTarget = 'session:s'\n"
	leak := func(key, from string) string {
		return fmt.Sprintf("manifests/c.toml:2: %s would pass what %s knows of its owner on to others: post to that owner, or add sharePrivate = true under [delivery] in manifests/%[2]s.toml", key, from)
	}
	for name, c := range map[string]struct{ a, b, c, problem string }{
		"after":                   {private, say, ask + after("a") + public, leak("after", "a")},
		"after, to another owner": {private, say, ask + after("a") + "owner = 'U2'\n" + share, leak("after", "a")},
		"two links":               {private, say + after("a"), ask + after("b") + public, leak("after", "b")},
		"a session":               {private + session, say, ask + session + public, leak("sessionTarget", "a")},
		"a link, then a session":  {private, ask + after("a") + session, ask + session + public, leak("sessionTarget", "b")},
		"a session, then a link":  {private + session, ask + session, ask + after("b") + public, leak("after", "b")},
		"nothing private":         {ask + session, say, ask + after("a") + session + public, ""},
		"shared by the first":     {private + share, say, ask + after("a") + public, ""},
		"shared on the way":       {private, say + after("a") + share, ask + after("b") + public, ""},
		"shared by the last":      {private, say, ask + after("a") + public + share, ""},
		"another owner's session": {private + session, say, ask + session + public + "owner = 'U2'", ""},
		"after a public job":      {ask + public, say, private + after("a"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := texts{SettingsPath: twoOwners, aPath: c.a, bPath: c.b, cPath: c.c}.compile()
			spec := jobOf(t, s, "c").Spec
			equal(t, "cut off", spec.After == "" && spec.SessionTarget == manifest.Isolated, c.problem != "")
			hasProblems(t, s, c.problem)
		})
	}
}

func TestWatchers(t *testing.T) {
	const feed = "sources.news = { kind = 'feed', url = 'https://example.com' }\n"
	s := hasProblems(t, texts{
		SettingsPath:               twoOwners,
		"manifests/feed.toml":      private + hourly + feed,
		"manifests/hook.toml":      private + "webhook.tokenEnv = 'HOOK'",
		"manifests/tool.toml":      beat + hourly + "payload.tools = ['fetch']",
		"manifests/blind.toml":     beat + hourly + "payload.tools = ['state']\nsources.talk = { kind = 'conversation', since = 'today' }",
		"manifests/forgetful.toml": ask + hourly + feed,
		"manifests/manual.toml":    private + feed,
		"manifests/off.toml":       private + hourly + feed + "enabled = false",
		"manifests/theirs.toml":    private + hourly + feed + "owner = 'U2'",
	}.compile())
	equal(t, "watchers", idsOf(s.Watchers("U1")), "feed hook tool")
}
