package workspace

import (
	"fmt"
	"slices"
	"testing"
)

// bothWays runs a test with the past of a reload, and with that of a restart.
func bothWays(t *testing.T, test func(t *testing.T, since func(*Snapshot) Past)) {
	t.Run("reload", func(t *testing.T) { test(t, func(s *Snapshot) Past { return Past{Snapshot: s} }) })
	t.Run("restart", func(t *testing.T) { test(t, func(s *Snapshot) Past { return Past{LastGood: s.GoodInputs} }) })
}

func TestLastGoodJob(t *testing.T) {
	const local = "providers.local.baseURL = 'http://localhost/v1'\n"
	good := texts{SettingsPath: twoOwners + local, aPath: brief + "model = 'local/x'", briefPath: "Be brief.", bPath: say}
	for name, c := range map[string]struct {
		changes texts
		problem string
	}{
		"broken":                 {texts{aPath: brief + "wehn = 1"}, "manifests/a.toml:2: unknown key…"},
		"empty":                  {texts{aPath: ""}, "manifests/a.toml:1: payload is missing…"},
		"broken by the settings": {texts{SettingsPath: twoOwners}, "manifests/a.toml:2: unknown provider…"},
		"broken template":        {texts{briefPath: "{{ huor }}"}, "prompts/brief.md:1: for manifests/a.toml:…"},
		"conflict in the prompt": {texts{briefPath: conflict}, "prompts/brief.md:2: a git conflict…"},
		"empty prompt":           {texts{briefPath: ""}, "manifests/a.toml:1: prompts/brief.md is empty…"},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, since func(*Snapshot) Past) {
				s := hasProblems(t, good.compile())
				for range 2 { // the last good version must be handed on
					s = hasProblems(t, good.with(c.changes).after(since(s)), c.problem)
					equal(t, "jobs", idsOf(s.Jobs), "a* b")
					equal(t, "inputs", texts(s.GoodInputs(aPath)), texts{SettingsPath: good[SettingsPath], aPath: good[aPath], briefPath: "Be brief."})
					equal(t, "provider", jobOf(t, s, "a").Models[0].Provider.BaseURL, "http://localhost/v1")
				}
				equal(t, "jobs once mended", idsOf(hasProblems(t, good.after(since(s))).Jobs), "a b")
			})
		})
	}
}

func TestStaleJobFollowsTheSettings(t *testing.T) {
	bothWays(t, func(t *testing.T, since func(*Snapshot) Past) {
		past := since(texts{SettingsPath: twoOwners, aPath: say, bPath: say + "owner = 'U1'", cPath: say}.compile())
		s := texts{SettingsPath: "owners = ['U2']\ntimezone = 'Asia/Tokyo'", aPath: "", bPath: say + "owner = 'U1'"}.after(past)
		equal(t, "jobs, less the deleted one and a former owner's", idsOf(s.Jobs), "a*")
		equal(t, "owner and zone", jobOf(t, s, "a").Owner+" "+jobOf(t, s, "a").Zone.String(), "U2 Asia/Tokyo")
	})
}

func TestLastGoodSettings(t *testing.T) {
	bothWays(t, func(t *testing.T, since func(*Snapshot) Past) {
		s := texts{SettingsPath: twoOwners}.compile()
		for text, problem := range map[string]string{
			"ownres = []": "manifests/settings.toml:1: unknown key…",
			"\n":          "manifests/settings.toml: the file is empty or gone…",
		} {
			s = hasProblems(t, texts{SettingsPath: text, aPath: say}.after(since(s)), problem)
			equal(t, "owners", s.Settings.Owners, []string{"U1", "U2"})
			equal(t, "jobs", idsOf(s.Jobs), "a")
			equal(t, "lost", s.LostSettings() != nil, false)
		}
		s = hasProblems(t, texts{}.after(since(s)), "manifests/settings.toml: the file is empty or gone…")
		equal(t, "owners while the file is gone", len(s.Settings.Owners), 2)
		s = hasProblems(t, texts{SettingsPath: "# the defaults"}.after(since(s)))
		equal(t, "owners with just a comment", len(s.Settings.Owners), 0)
	})
}

func TestAnEditThatBreaksALinkKeepsTheLastGoodVersion(t *testing.T) {
	bothWays(t, func(t *testing.T, since func(*Snapshot) Past) {
		s := texts{aPath: say, bPath: "after = 'a'\n" + say}.compile()
		for range 2 {
			s = hasProblems(t, texts{aPath: say, bPath: "after = 'typo'\n" + say}.after(since(s)), "manifests/b.toml:1: after: unknown job…")
			equal(t, "what follows a", idsOf(s.Followers("a")), "b*")
		}
	})
}

func TestAnEventIsNotHandedToAHeartbeatThatPostsToOthers(t *testing.T) {
	s := hasProblems(t, texts{
		aPath: "sessionTarget = 'isolated'\nmemory = false\nschedule.every = '30m'\npayload.kind = 'heartbeat'\ndelivery.to = '#general'",
		bPath: "wakeMode = 'next-heartbeat'\npayload = { kind = 'systemEvent', text = 'Sum up.' }",
	}.compile(), "manifests/b.toml:1: wakeMode would hand this event to a…")
	equal(t, "wakeMode", string(s.Job("b").Spec.WakeMode), "now")
}

func TestSettingsThatNeverLoaded(t *testing.T) {
	broken := texts{SettingsPath: "timezoen = 'Asia/Tokyo'", aPath: say, bPath: say}
	s := broken.compile()
	equal(t, "lost", s.LostSettings() != nil, true)
	equal(t, "jobs", idsOf(s.Jobs), "")
	_, err := s.Find("a")
	equal(t, "finding a job", fmt.Sprint(err), `jobs cannot load until the settings do: manifests/settings.toml:1: unknown key "timezoen": did you mean "timezone"?`)

	bothWays(t, func(t *testing.T, since func(*Snapshot) Past) {
		s := texts{aPath: say}.compile()
		for range 2 {
			s = broken.after(since(s))
			equal(t, "jobs that ran under the defaults", idsOf(s.Jobs), "a")
		}
	})
}

func TestLastGoodPrompts(t *testing.T) {
	const chatPath = BuiltinDir + "/chat.md"
	bothWays(t, func(t *testing.T, since func(*Snapshot) Past) {
		s := texts{UserPath: "Be kind.<!-- a hint -->", chatPath: "Chat."}.compile()
		for range 2 {
			s = texts{UserPath: conflict, chatPath: "\xff"}.after(since(s))
			hasProblems(t, s, "prompts/USER.md:2: a git conflict…", "prompts/builtin/chat.md: the text is in another encoding…")
			equal(t, "prompts", s.User()+s.Prompt(ChatPrompt), "Be kind.Chat.")
		}
	})
}

func TestOnlyWhatChangedIsCompiledAgain(t *testing.T) {
	files := texts{aPath: brief, bPath: beat, cPath: say, briefPath: "Be brief."}
	before := hasProblems(t, files.compile())
	for want, changes := range map[string]texts{
		"":      {UserPath: "Be kind.", EnvFile: "A=1"},
		"a":     {briefPath: "Be briefer."},
		"b":     {"prompts/HEARTBEAT.md": "- Check"},
		"c":     {cPath: ask},
		"a b c": {SettingsPath: twoOwners},
	} {
		jobs := files.with(changes).after(Past{Snapshot: before}).Jobs
		equal(t, fmt.Sprint("new after ", changes), idsOf(slices.DeleteFunc(jobs, func(j *Job) bool { return j == before.Job(j.ID) })), want)
	}
}
