package scope_test

import (
	"reflect"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/scope"
)

func TestEveryVariableReachesAnExpression(t *testing.T) {
	now := time.Date(2027, 1, 5, 1, 30, 0, 0, time.FixedZone("", 8*3600))
	vars := scope.At(now)
	vars.Job = scope.Job{ID: "news", First: true, SinceLastPost: scope.Since(time.Time{}, now), Failures: 2}
	vars.Chat = scope.Chat{MessagesToday: 3, Idle: scope.Since(now.Add(-time.Hour), now)}
	vars.Watches, vars.Usage = []string{"parcel"}, scope.Usage{TokensToday: 4, USDToday: 0.5}
	vars.State, vars.Event = map[string]any{"n": 5}, map[string]any{"ref": "main"}
	page := scope.Struct(scope.Field{Name: "text", Type: reflect.TypeFor[string]()}, scope.Field{Name: "json", Type: reflect.TypeFor[any]()})
	env := scope.Type(scope.Field{Name: "網頁", Type: page})

	for _, text := range []string{
		`now.Day() == 5 && hour == 1 && weekday == "tue"`,
		`job.id == "news" && job.first && job.sinceLastPost > duration("876000h") && job.failures == 2`,
		`chat.messagesToday == 3 && chat.idle == duration("1h")`,
		`"parcel" in watches && usage.tokensToday == 4 && usage.usdToday == 0.5`,
		`state.n == 5 && event.ref == "main"`,
		`網頁.text == "hi" && 網頁.json == nil`,
	} {
		e, err := cond.CompileBool(text, env)
		if err != nil {
			t.Fatal(err)
		}
		if holds, err := e.BoolContext(t.Context(), vars.With(env, scope.Values{"網頁": scope.Fill(page, scope.Values{"text": "hi"})})); !holds {
			t.Errorf("%s does not hold: %v", text, err)
		}
	}
}

func TestReserved(t *testing.T) {
	for name, want := range map[string]bool{"now": true, "event": true, "result": true, "item": true, "news": false, "Now": false} {
		if scope.Reserved(name) != want {
			t.Errorf("Reserved(%q) is not %v", name, want)
		}
	}
}

func TestMidnightIsTheDaysFirstInstant(t *testing.T) {
	// Santiago, Havana and Beirut change their clocks at midnight.
	for _, name := range []string{"Asia/Taipei", "America/New_York", "America/Santiago", "America/Havana", "Asia/Beirut"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for day := range 365 {
			noon := time.Date(2027, 1, 1+day, 12, 0, 0, 0, zone)
			if got := scope.Midnight(noon); got.Day() != noon.Day() || got.Add(-time.Second).Day() == noon.Day() {
				t.Errorf("in %s, the day of %v begins at %v", name, noon, got)
			}
		}
	}
}
