package workspace

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
)

const (
	readsOps = `sources.s = { kind = "slack", channel = "#ops" }` + "\n"
	readsA   = `sources.r = { kind = "results", jobs = ["a"] }` + "\n"
	toAll    = `delivery.to = "#all"` + "\n"
	sharing  = "delivery.sharePrivate = true\n"
)

func TestWhoMayHearOfAPrivateChannel(t *testing.T) {
	const named = "sessionTarget = 'session:s'\n"
	const queued = "wakeMode = 'next-heartbeat'\npayload = { kind = 'systemEvent', text = 'x' }\n"
	for _, c := range []struct{ a, b, refusal string }{
		{a: say},
		{a: say + "delivery.to = '#ops'"},
		{a: say + "delivery.to = 'channel:C1'"},
		{a: say + toAll + sharing},
		{a: say + toAll + "delivery.mode = 'none'"},
		{a: say + toAll, refusal: "this job would tell others"},
		{a: say + "delivery = { mode = 'webhook', to = 'https://example.com' }", refusal: "this job would tell others"},
		{a: say + "when = 's.ok'\nalert.escalate = { after = '1h', to = '#all' }", refusal: "this job would tell others"},
		{a: say, b: say + "after = 'a'\ndelivery.to = '#ops'"},
		{a: say, b: say + "after = 'a'\n" + toAll + sharing},
		{a: say, b: say + "after = 'a'\n" + toAll, refusal: "the job b"},
		{a: say, b: say + "after = 'a'\nowner = 'U2'\n" + sharing, refusal: "the job b"},
		{a: say, b: say + readsA + toAll, refusal: "the job b"},
		{a: ask + named, b: ask + named + toAll, refusal: "the job b"},
		{a: queued, b: beat + hourly},
	} {
		s := hasProblems(t, texts{SettingsPath: twoOwners, aPath: readsOps + c.a, bPath: cmp.Or(c.b, say)}.compile())
		err := s.MayTellOf(s.Job("a"), "#ops", "C1")
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestResultsAreLinked(t *testing.T) {
	digest := func(s *Snapshot) (ids []string) {
		for _, peer := range s.LinksOf(s.Job("b")).Jobs([]string{"a", "a/x"}) {
			ids = append(ids, peer.ID)
		}
		return ids
	}
	s := hasProblems(t, texts{aPath: sayEach + eachX + eachY, bPath: say + readsA}.compile())
	equal(t, "instances", digest(s), []string{"a/x", "a/y"})

	hasProblems(t, texts{bPath: say + readsA}.compile(), bPath+`:2: sources.r.jobs: unknown job "a"…`)
	hasProblems(t, texts{aPath: say + readsA}.compile(), aPath+`:2: sources.r.jobs: a job cannot read its own results…`)

	private := texts{aPath: ask + "memory = true", bPath: say + readsA}
	equal(t, "to the owner", digest(hasProblems(t, private.compile())), []string{"a"})
	s = hasProblems(t, private.with(texts{bPath: say + readsA + toAll}).compile(), bPath+":2: sources.r.jobs would pass what a knows…")
	equal(t, "to others", digest(s), nil)
	hasProblems(t, private.with(texts{cPath: say + "after = 'b'\n" + toAll}).compile(), cPath+":2: after would pass what b knows…")
}

func TestADigestAsksAboutTheChannelsBehindIt(t *testing.T) {
	for delivery, want := range map[string][]string{"": nil, toAll + sharing: nil, toAll: {"#ops"}} {
		s := texts{cPath: say + readsOps, aPath: say + "after = 'c'", bPath: say + readsA + delivery}.compile()
		equal(t, delivery, slices.Sorted(maps.Keys(s.LinksOf(s.Job("b")).MustBePublic())), want)
	}
}

func TestASearchNeedsItsKey(t *testing.T) {
	for settings, want := range map[string][]string{
		"":                          {"OPENAI_API_KEY"},
		"search.provider = 'brave'": {"BRAVE_API_KEY"},
		"search = { provider = 'searxng', url = '${SEARX}' }": {"SEARX"},
	} {
		s := hasProblems(t, texts{SettingsPath: settings, aPath: say + "sources.s = { kind = 'search', query = 'q' }"}.compile())
		equal(t, settings, s.Job("a").Needs(s.Settings), want)
	}
}
