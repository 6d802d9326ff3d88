// Package manifest is the schema of jobs and settings, and its strict
// decoding. It is plain data: what a key means is decided where it is used.
package manifest

// Job is one file under manifests/.
type Job struct {
	Description     string            `toml:"description"`
	Enabled         bool              `toml:"enabled"`
	Owner           string            `toml:"owner"`
	SessionTarget   Session           `toml:"sessionTarget"`
	WakeMode        WakeMode          `toml:"wakeMode"`
	Model           string            `toml:"model"`
	Thinking        Thinking          `toml:"thinking"`
	Timeout         Duration          `toml:"timeout"`
	When            string            `toml:"when"`
	PostWhen        string            `toml:"postWhen"`
	After           string            `toml:"after"`
	Memory          bool              `toml:"memory"`
	ContextTokens   int               `toml:"contextTokens"`
	MaxSteps        int               `toml:"maxSteps"`
	MaxOutputTokens int               `toml:"maxOutputTokens"`
	Schedule        *Schedule         `toml:"schedule"`
	ActiveHours     *Hours            `toml:"activeHours"`
	Webhook         *Webhook          `toml:"webhook"`
	Budget          Budget            `toml:"budget"`
	Sources         map[string]Source `toml:"sources"`
	Payload         Payload           `toml:"payload"`
	Output          map[string]Field  `toml:"output"`
	Delivery        Delivery          `toml:"delivery"`
}

// Schedule has exactly one of Cron, Every and At.
type Schedule struct {
	Cron    string    `toml:"cron"`
	Every   *Duration `toml:"every"`
	At      *Moment   `toml:"at"`
	Anchor  *Moment   `toml:"anchor"`
	TZ      Zone      `toml:"tz"`
	CatchUp *Duration `toml:"catchUp"`
	Stagger Duration  `toml:"stagger"`
}

// Hours is a daily window.
type Hours struct {
	Start    TimeOfDay `toml:"start"`
	End      TimeOfDay `toml:"end"`
	Days     []Weekday `toml:"days"`
	Timezone Zone      `toml:"timezone"`
}

// Webhook lets POST /hooks/<job> start the job.
type Webhook struct {
	TokenEnv string `toml:"tokenEnv"`
}

// Budget limits a day's spending. A nil limit is no limit.
type Budget struct {
	DailyTokens *int     `toml:"dailyTokens"`
	DailyUSD    *float64 `toml:"dailyUSD"`
}

// Payload is what a run does once `when` holds.
type Payload struct {
	Kind    PayloadKind       `toml:"kind"`
	Message string            `toml:"message"`
	File    string            `toml:"file"`
	Text    string            `toml:"text"`
	Tools   []string          `toml:"tools"`
	Run     Argv              `toml:"run"`
	Cwd     string            `toml:"cwd"`
	Env     map[string]string `toml:"env"`
}

// Field is one typed value that the model must report.
type Field struct {
	Type        FieldType `toml:"type"`
	Description string    `toml:"description"`
}

// Delivery says where a post goes, and when it is held back.
type Delivery struct {
	Mode         DeliveryMode `toml:"mode"`
	To           string       `toml:"to"`
	Thread       string       `toml:"thread"`
	Mention      []string     `toml:"mention"`
	Cooldown     Duration     `toml:"cooldown"`
	DedupeKey    string       `toml:"dedupeKey"`
	QuietHours   *Hours       `toml:"quietHours"`
	UrgentWhen   string       `toml:"urgentWhen"`
	SharePrivate bool         `toml:"sharePrivate"`
}

// Source is something that a job looks at without a model.
type Source struct {
	Kind      SourceKind `toml:"kind"`
	Compare   string     `toml:"compare"`
	OnError   OnError    `toml:"onError"`
	Timeout   Duration   `toml:"timeout"`
	Show      Show       `toml:"show"`
	MaxTokens int        `toml:"maxTokens"`

	Limit    int      `toml:"limit"`
	MaxAge   Duration `toml:"maxAge"`
	Filter   string   `toml:"filter"`
	FirstRun FirstRun `toml:"firstRun"`
	Items    string   `toml:"items"`
	ID       string   `toml:"id"`

	URL         string            `toml:"url"`
	Method      string            `toml:"method"`
	Headers     map[string]string `toml:"headers"`
	Body        string            `toml:"body"`
	Selector    string            `toml:"selector"`
	Run         Argv              `toml:"run"`
	Cwd         string            `toml:"cwd"`
	Env         map[string]string `toml:"env"`
	Path        string            `toml:"path"`
	Within      Span              `toml:"within"`
	Since       Span              `toml:"since"`
	Host        string            `toml:"host"`
	User        string            `toml:"user"`
	PasswordEnv string            `toml:"passwordEnv"`
	Mailbox     string            `toml:"mailbox"`
	Security    Security          `toml:"security"`
	Server      string            `toml:"server"`
	Tool        string            `toml:"tool"`
	Arguments   map[string]any    `toml:"arguments"`
}
