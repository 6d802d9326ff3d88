package manifest

// Source is something that a job looks at without a model.
type Source struct {
	Kind      SourceKind `toml:"kind" doc:"What sort of thing is read."`
	Compare   string     `toml:"compare" doc:"An expr for the part that counts as a change."`
	OnError   OnError    `toml:"onError" doc:"When it cannot be read: fail the run, warn once, or ignore it. Default fail."`
	Timeout   Duration   `toml:"timeout" rule:"positive" doc:"How long reading may take."`
	Show      Show       `toml:"show" doc:"What the model sees of it."`
	MaxTokens int        `toml:"maxTokens" rule:"positive" doc:"The cap on what the model sees."`

	Limit    int      `toml:"limit" rule:"positive" doc:"The most new items in a run. Default 20, or 1000 for conversation, slack and results."`
	MaxAge   Duration `toml:"maxAge" doc:"How long an item may wait its turn."`
	Filter   string   `toml:"filter" doc:"An expr over item: false drops it."`
	FirstRun FirstRun `toml:"firstRun" doc:"baseline counts all of the first look as old. Default new."`
	Items    string   `toml:"items" doc:"An expr that picks a list of items out of JSON."`
	ID       string   `toml:"id" doc:"An expr over item that identifies it."`

	URL         string            `toml:"url" doc:"http, feed, calendar: the address. ${NAME} comes from the environment."`
	Method      string            `toml:"method" doc:"http: the request's method. Default GET."`
	Headers     map[string]string `toml:"headers" doc:"The request's headers. ${NAME} comes from the environment."`
	Body        string            `toml:"body" doc:"http: the request's body."`
	Selector    string            `toml:"selector" doc:"http: a CSS selector for the part of the page to read."`
	Pages       int               `toml:"pages" rule:"positive" doc:"http: how many pages of JSON to read and join, by the Link header. Default 1."`
	Charset     string            `toml:"charset" doc:"http, feed, calendar, file: the text's encoding, such as big5, where it is not declared or is declared wrongly."`
	CAFile      string            `toml:"caFile" doc:"http, feed, calendar, imap: a PEM file with a certificate to trust, for this source."`
	Run         Argv              `toml:"run" doc:"command: an argv list, or a string for sh -c."`
	Cwd         string            `toml:"cwd" doc:"command: the folder to run in. Default: the workspace."`
	Env         map[string]string `toml:"env" doc:"command: more environment variables."`
	Path        string            `toml:"path" doc:"file, calendar: the file to read."`
	Within      Span              `toml:"within" doc:"calendar: a duration from now, today or tomorrow."`
	Since       Span              `toml:"since" doc:"conversation, changes, slack, results: a duration, today or lastPost."`
	Host        string            `toml:"host" doc:"imap: the server."`
	User        string            `toml:"user" doc:"imap: the account."`
	PasswordEnv string            `toml:"passwordEnv" doc:"imap: the environment variable that holds the password."`
	Mailbox     string            `toml:"mailbox" doc:"imap: the folder to read."`
	Security    Security          `toml:"security" doc:"imap: how the connection is encrypted."`
	Server      string            `toml:"server" doc:"mcp: a server from the settings."`
	Tool        string            `toml:"tool" doc:"mcp: the tool to call."`
	Arguments   map[string]any    `toml:"arguments" doc:"mcp: the tool's arguments."`
	Query       string            `toml:"query" doc:"search: what to search the web for."`
	Channel     string            `toml:"channel" doc:"slack: the channel to read, as #name or an id."`
	Jobs        []string          `toml:"jobs" doc:"results: the ids of the jobs whose posts are read."`
}
