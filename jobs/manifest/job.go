// Package manifest is the schema of jobs and settings, and its strict
// decoding. It is plain data: what a key means is decided where it is used.
package manifest

// Job is one file under manifests/.
type Job struct {
	Description     string            `toml:"description" doc:"What the job is for, in a line."`
	Enabled         bool              `toml:"enabled" doc:"False keeps the job from running. Default true."`
	Owner           string            `toml:"owner" doc:"The Slack user id whose main session, memory and DM the job uses. Default: the first owner."`
	SessionTarget   Session           `toml:"sessionTarget" doc:"main, isolated or session:<name>. The default follows payload.kind."`
	WakeMode        WakeMode          `toml:"wakeMode" doc:"When the main session takes up a systemEvent. Default now."`
	Model           string            `toml:"model" doc:"An alias from the settings, or provider/id. Default: the settings' model."`
	Thinking        Thinking          `toml:"thinking" doc:"The model's reasoning effort. Default: its alias's, or else the provider's."`
	Timeout         Duration          `toml:"timeout" rule:"positive" doc:"How long a run may take. Default 5m."`
	When            string            `toml:"when" doc:"An expr condition, tested before the model: false costs nothing."`
	PostWhen        string            `toml:"postWhen" doc:"An expr condition, tested on the result: false stays silent."`
	Reuse           Duration          `toml:"reuse" rule:"positive" doc:"How long the model's silence holds, at no cost, while all that it read stays the same. Default: every run calls the model."`
	After           string            `toml:"after" doc:"The id of a job whose success starts this one."`
	OnMessage       string            `toml:"onMessage" doc:"A channel, as #name or an id, each of whose messages starts the job."`
	RunsOn          string            `toml:"runsOn" doc:"The name of the workers that read the sources and run the command. Needs PostgreSQL. Default: the bot itself."`
	Memory          bool              `toml:"memory" doc:"Whether the model sees the owner's watches, handled notes and facts. Default true for a heartbeat only."`
	ContextTokens   int               `toml:"contextTokens" rule:"positive" doc:"How much of its session a turn sees. Default 1200 for a heartbeat."`
	MaxSteps        int               `toml:"maxSteps" rule:"positive" doc:"The most model calls in a turn. Default 8."`
	MaxOutputTokens int               `toml:"maxOutputTokens" rule:"positive" doc:"The cap on each reply. Default 4000."`
	Schedule        *Schedule         `toml:"schedule" doc:"When the job runs: one of cron, every and at."`
	ActiveHours     *Hours            `toml:"activeHours" doc:"The daily window in which the schedule holds."`
	Webhook         *Webhook          `toml:"webhook" doc:"Lets POST /hooks/<job> start the job."`
	Budget          Budget            `toml:"budget" doc:"This job's own daily limits."`
	Sources         map[string]Source `toml:"sources" doc:"What the job looks at without a model. Each is a variable in conditions and templates."`
	Payload         Payload           `toml:"payload" rule:"required" example:"{ kind = \"agentTurn\", message = \"…\" }" doc:"What a run does."`
	Track           map[string]string `toml:"track" doc:"Numbers to store at every look, each an expr. series.<name> has the earlier ones."`
	Alert           *Alert            `toml:"alert" doc:"Makes when a state: one post as it starts to hold, which is updated when it ends."`
	Actions         map[string]Action `toml:"actions" doc:"Buttons on the post, each of which starts another job."`
	Output          map[string]Field  `toml:"output" doc:"Typed fields that the model must fill in, seen as result.<name>."`
	Delivery        Delivery          `toml:"delivery" doc:"Where a post goes, and when it is held back."`
	// Each holds only the job's own table, once the job is decoded.
	Each map[string]map[string]string `toml:"each" doc:"Tables of texts. Each makes a job <id>/<name>, with ${each.<key>} replaced in every string of the file."`
}

// Hours is a daily window.
type Hours struct {
	Start    TimeOfDay `toml:"start" rule:"required" example:"\"08:00\"" doc:"When the window opens, inclusive."`
	End      TimeOfDay `toml:"end" rule:"required" example:"\"22:00\"" doc:"When it closes, exclusive: up to 24:00, or before start for a night."`
	Days     []Weekday `toml:"days" doc:"The days on which it opens. Default: all."`
	Timezone Zone      `toml:"timezone" doc:"An IANA time zone. Default: the job's."`
}

// Budget limits a day's spending. A nil limit is no limit.
type Budget struct {
	DailyTokens *int     `toml:"dailyTokens" rule:"positive" doc:"The most tokens in a day."`
	DailyUSD    *float64 `toml:"dailyUSD" rule:"positive" doc:"The most US dollars in a day. Every model in use needs a price."`
}

// Field is one typed value that the model must report.
type Field struct {
	Type        FieldType `toml:"type" rule:"required" doc:"The value's type."`
	Description string    `toml:"description" doc:"Tells the model what to put here."`
}

// Delivery says where a post goes, and when it is held back.
type Delivery struct {
	Mode         DeliveryMode `toml:"mode" doc:"Post in Slack, call a URL, or do neither. Default announce."`
	To           string       `toml:"to" doc:"#name, a channel or user id, channel:<id> or user:<id>; a URL for webhook. Default: the owner's DM."`
	Thread       string       `toml:"thread" doc:"The timestamp of the message to reply under."`
	Mention      []string     `toml:"mention" doc:"Whom to ping: @here, @channel, @everyone, or ids of users and groups."`
	Cooldown     Duration     `toml:"cooldown" doc:"How long the job rests after a post."`
	DedupeKey    string       `toml:"dedupeKey" doc:"An expr: the same value is not posted again within the cooldown, or ever when there is none."`
	QuietHours   *Hours       `toml:"quietHours" doc:"The daily window in which posts are held."`
	UrgentWhen   string       `toml:"urgentWhen" doc:"An expr condition that lets a post through quietHours and its owner's quiet."`
	Chart        string       `toml:"chart" doc:"The name of a tracked number to draw under the post."`
	Reply        bool         `toml:"reply" doc:"Answers in the thread of the message that started the run."`
	SharePrivate bool         `toml:"sharePrivate" doc:"Lets a job that reads its owner's conversation or memory post to others."`
	FailuresTo   string       `toml:"failuresTo" doc:"A channel that hears of the job's failure and recovery, with no detail."`
}
