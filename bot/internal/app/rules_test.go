package app_test

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/app"
	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/llmtest"
)

func (s *scene) hook(id, body string) {
	s.t.Helper()
	_, err := s.bot.Hook(s.ctx, s.bot.Snapshot().Job(id), body, "")
	s.must(err)
	s.settle()
}

func TestEventsKeepTheirOrderThroughARetryAndAFailedOneStaysInItsRecord(t *testing.T) {
	s := newScene(t)
	s.job("site", "webhook.tokenEnv = \"HOOK_TOKEN\"\n"+ask)
	s.serve()
	s.replies(llmtest.Fail(503), llmtest.Say("First"), llmtest.Say("Second"), llmtest.Fail(401))
	s.hook("site", "is down")
	s.hook("site", "is up")
	s.pass(3 * time.Second)
	s.has(s.calls()[1].Prompt(), "is down")
	s.has(s.calls()[2].Prompt(), "is up")
	s.hook("site", "is on fire")
	s.has(s.waitPost("failed").Text, "is on fire")
}

func TestACooldownOfADayEndsByTheNextDaysSlot(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch+`delivery.cooldown = "1d"`)
	s.serve()
	s.pass(time.Hour + 40*time.Millisecond)
	s.pass(24*time.Hour - 30*time.Millisecond)
	equal(s, "posts", len(s.Slack.Saying("Stretch!")), 2)
}

func TestEachOutageIsToldOnceWhateverItsCauses(t *testing.T) {
	s := newScene(t)
	s.job("look", ask)
	s.serve()
	for _, reply := range []llmtest.Reply{llmtest.Fail(503), llmtest.Fail(502), llmtest.Say("NO_REPLY"), llmtest.Fail(503), llmtest.Fail(503), llmtest.Say("NO_REPLY")} {
		s.run("look", reply)
	}
	var told []string
	for _, p := range s.Slack.Posts() {
		told = append(told, strings.Fields(p.Text)[1])
	}
	equal(s, "notices", strings.Join(told, " "), "failed: has failed: has")
}

func TestABeatsOwnRulesSwallowNoEvent(t *testing.T) {
	s := newScene(t)
	s.job("heartbeat", beat+"schedule.cron = \"0 0 1 6 *\"\npostWhen = \"false\"\nsources.gone = { kind = \"file\", path = \"gone.txt\" }")
	s.job("later", "wakeMode = \"next-heartbeat\"\n"+`payload = { kind = "systemEvent", text = "Water the plants." }`)
	s.serve()
	s.run("later")
	beat := s.run("heartbeat", llmtest.Say("Time to water them."))
	equal(s, "the beat with an event", beat.Label(), "posted")
	s.has(beat.Detail.String(), "gone.txt")
	equal(s, "the beat after", s.run("heartbeat").Label(), "failed/source")
}

func TestChatKnowsAHeldPostAsUnseenUntilItArrives(t *testing.T) {
	const offer = `payload = { kind = "systemEvent", text = "Look at our order." }` + "\n"
	s := newScene(t)
	s.job("offer", offer+`delivery.quietHours = { start = "08:00", end = "20:00" }`)
	s.serve()
	s.run("offer", llmtest.Say("Shall I cancel the order?"))
	conversation, held, _ := strings.Cut(s.chat("yes").Prompt(), "has not seen them yet")
	s.lacks(conversation, "cancel the order")
	s.has(held, "cancel the order")
	s.job("offer", offer)
	s.waitPost("cancel the order")
	arrived := s.chat("yes")
	s.has(arrived.Prompt(), "cancel the order")
	s.lacks(arrived.Last(), "has not seen them yet")
}

func TestNotesStayWithTheirOwnerWhenAnotherIsPutFirst(t *testing.T) {
	const second = "U0SECOND00"
	s := newScene(t)
	s.write("notes/diary.md", "Dear diary")
	s.serve()
	s.write("manifests/settings.toml", strings.Replace(s.Settings(), `owners = [`, `owners = ["`+second+`", `, 1))
	read := llmtest.Use("readFile", args{"path": "diary.md"})
	s.has(s.chat("Read it", read).Last(), "Dear diary")
	s.lacks(s.talk(slacktest.Message{User: second, Text: "Read it"}, "Here.", read).Last(), "Dear diary")
}

func TestWhatAStrangerWroteIsNotAnsweredOnceTheyAreLetIn(t *testing.T) {
	s := newScene(t)
	s.serve()
	s.chat("Hello")
	s.send(slacktest.Message{User: stranger, Text: "From before"})
	s.write("manifests/settings.toml", strings.Replace(s.Settings(), `members = [`, `members = ["`+stranger+`", `, 1))
	s.serve()
	s.lacks(s.talk(slacktest.Message{User: stranger, Text: "Hello"}, "Welcome.").Prompt(), "From before")
	equal(s, "posts", len(s.Slack.Posts()), 2)
}

func TestARunInAShellWithNoTokenLeavesItsPostForSlack(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.serve()
	s.chat("Hello")
	s.stop()

	engine, err := jobs.Open(s.ctx, jobs.Config{Dir: s.Dir, Now: s.clock.Now, Environ: []string{"VIGIL_DATABASE_URL=" + s.DatabaseURL}})
	s.must(err)
	var terminal transcript
	id, err := engine.RunNow(s.ctx, engine.Snapshot().Job("stretch"), "", false)
	s.must(err)
	stop := app.Attend(s.ctx, engine, "stretch", console.New(strings.NewReader(""), &terminal, false))
	run, err := engine.Await(s.ctx, id)
	stop()
	s.must(err)
	s.must(engine.Close())
	equal(s, "the run and the terminal", run.Label()+terminal.String(), "pending/delivery")

	s.clock.Add(time.Minute)
	s.serve()
	s.waitPost("Stretch!")
}
