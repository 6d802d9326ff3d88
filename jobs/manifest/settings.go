package manifest

// Settings is manifests/settings.toml.
type Settings struct {
	Timezone   Zone                 `toml:"timezone" doc:"An IANA time zone. Default: the machine's."`
	Language   Language             `toml:"language" doc:"The language that Vigil and its jobs write in, as a BCP 47 tag such as zh-TW. Default: English for Vigil's own words."`
	Owners     []string             `toml:"owners" doc:"Slack user ids that may chat, run commands and approve changes."`
	Members    []string             `toml:"members" doc:"Slack user ids that may chat and see jobs' outcomes."`
	Model      string               `toml:"model" doc:"The model for chat and jobs: an alias, or provider/id. Default smart."`
	AllowHosts []string             `toml:"allowHosts" doc:"Private hosts that the model's fetch tool may reach."`
	Retention  Duration             `toml:"retention" rule:"positive" doc:"How long records of runs are kept. Default 30d."`
	Env        map[string]string    `toml:"env" doc:"Variables that are no secret, for ${NAME} and for commands."`
	People     map[string]string    `toml:"people" doc:"Slack user ids by name, for mention() in a message."`
	Days       map[string]Days      `toml:"days" doc:"Tables of days, such as an exchange's trading days, for schedule.on. Name each date: there are no ranges."`
	History    History              `toml:"history" doc:"How much is kept of what runs read, for replay and why --about."`
	Providers  map[string]Provider  `toml:"providers" doc:"OpenAI-compatible servers, by name. Built in: openai, anthropic, gemini, openrouter, deepseek, moonshot, groq, mistral, ollama."`
	Models     map[string]Model     `toml:"models" doc:"Aliases for models, with their prices and fallbacks."`
	Chat       Chat                 `toml:"chat" doc:"Bounds on people's turns."`
	Memory     Memory               `toml:"memory" doc:"How recall searches."`
	Search     Search               `toml:"search" doc:"The service that searches the web. Default: openai, where that has a key."`
	Budget     Budget               `toml:"budget" doc:"Daily limits on all but the owners' own chat. Default 500000 tokens."`
	MCP        map[string]MCPServer `toml:"mcp" doc:"MCP servers, by name."`
	Git        Git                  `toml:"git" doc:"How the workspace follows its upstream branch."`
	HTTP       HTTP                 `toml:"http" doc:"The optional server for /healthz, /metrics and /hooks/<job>."`
}

// Provider is an OpenAI-compatible server.
type Provider struct {
	BaseURL   string   `toml:"baseURL" doc:"The API's address, usually ending in /v1."`
	APIKeyEnv string   `toml:"apiKeyEnv" doc:"The environment variable that holds the key. Omit it for a local server."`
	API       API      `toml:"api" doc:"The protocol. Default responses for openai, otherwise chat."`
	TokenCap  TokenCap `toml:"tokenCap" doc:"What Chat Completions calls the reply's cap. Default max_completion_tokens for OpenAI, otherwise max_tokens."`
	// Headers is a pointer so that a Provider stays comparable. It is nil if there are none.
	Headers     *map[string]string `toml:"headers" doc:"More headers for every request. Write a secret as ${NAME}."`
	Concurrency int                `toml:"concurrency" rule:"positive" doc:"How many calls of jobs may be under way at once. Default 64."`
}

// Model is an alias for "provider/id".
type Model struct {
	ID        string         `toml:"id" rule:"required" example:"\"provider/model\"" doc:"The provider's name, a slash, then the model's id."`
	Price     *Price         `toml:"price" doc:"US dollars per million tokens."`
	Fallbacks []string       `toml:"fallbacks" doc:"The models to try when this one fails, in order."`
	Thinking  Thinking       `toml:"thinking" doc:"The reasoning effort, where a job sets none. Default: the provider's."`
	Extra     map[string]any `toml:"extra" doc:"More fields for the request, such as temperature."`
}

// Price is in US dollars per million tokens.
type Price struct {
	Input       float64  `toml:"input" rule:"required,unsigned" example:"1.25" doc:"The price of input."`
	CachedInput *float64 `toml:"cachedInput" rule:"unsigned" doc:"The price of cached input. Default: that of input."`
	Output      float64  `toml:"output" rule:"unsigned" doc:"The price of output. Only an embedding model may omit it."`
	CacheWrite  *float64 `toml:"cacheWrite" rule:"unsigned" doc:"The price of input that is written to the cache. Default: 1.25 times that of input."`
}

// Chat bounds people's turns.
type Chat struct {
	ContextTokens      int      `toml:"contextTokens" rule:"positive" doc:"The cap on the summary and recent messages in a prompt. Default 6000."`
	SummaryModel       string   `toml:"summaryModel" doc:"The model that writes summaries."`
	TranscriptionModel string   `toml:"transcriptionModel" doc:"The model that writes down a voice clip. Default: OpenAI's, where that has a key."`
	MaxSteps           int      `toml:"maxSteps" rule:"positive" doc:"The most model calls in a turn. Default 24."`
	Tools              ToolList `toml:"tools" doc:"Tools beyond the built-in set: shell, mcp:<server>, mcp:<server>/<tool>."`
	MaxOutputTokens    int      `toml:"maxOutputTokens" rule:"positive" doc:"The cap on a reply, reasoning included. Default 16000."`
}

// History bounds the inputs that runs keep.
type History struct {
	Keep   Duration `toml:"keep" doc:"How long a run's inputs are kept. 0d keeps none. Default 14d."`
	MaxMiB int      `toml:"maxMiB" rule:"positive" doc:"The most that all of them take, in MiB. Default 256."`
}

// Days is a table of the days on which something is open.
type Days struct {
	Weekdays []Weekday `toml:"weekdays" doc:"The days of the week on which it is open. Default: Monday to Friday."`
	Closed   []Date    `toml:"closed" doc:"Dates on which it is closed all the same."`
	Open     []Date    `toml:"open" doc:"Dates on which it is open all the same, such as make-up workdays."`
}

// Search says which service searches the web.
type Search struct {
	Provider  SearchProvider `toml:"provider" doc:"The service. Default: openai, where that has a key."`
	URL       string         `toml:"url" doc:"The service's address, which searxng needs. Default: the provider's usual one."`
	APIKeyEnv string         `toml:"apiKeyEnv" doc:"The environment variable that holds the key. Default: the provider's usual one."`
}

// SearchProvider names a service that searches the web.
type SearchProvider string

// The services that search the web.
const (
	SearchOpenAI  SearchProvider = "openai"
	SearchBrave   SearchProvider = "brave"
	SearchTavily  SearchProvider = "tavily"
	SearchSearXNG SearchProvider = "searxng"
)

// Choices returns the values that a manifest may write.
func (SearchProvider) Choices() []string {
	return names(SearchOpenAI, SearchBrave, SearchTavily, SearchSearXNG)
}

// Memory configures recall.
type Memory struct {
	EmbeddingModel string `toml:"embeddingModel" doc:"A model that lets recall search by meaning as well as by words."`
}

// MCPServer has either Command or URL.
type MCPServer struct {
	Command Argv              `toml:"command" doc:"The server's program: an argv list, or a string for sh -c."`
	Env     map[string]string `toml:"env" doc:"More environment variables for command."`
	URL     string            `toml:"url" doc:"The address of a remote server."`
	Headers map[string]string `toml:"headers" doc:"Headers for requests to url."`
}

// Git says how the workspace follows its upstream branch.
type Git struct {
	Pull Duration `toml:"pull" doc:"How often to pull, at least 1s. Default: never."`
	Push bool     `toml:"push" doc:"Whether the bot pushes its commits."`
}

// HTTP is the optional server for /healthz, /metrics and /hooks/<job>.
type HTTP struct {
	Listen          string `toml:"listen" doc:"The host and port to listen on, such as 127.0.0.1:8080."`
	MetricsTokenEnv string `toml:"metricsTokenEnv" doc:"The environment variable that holds the bearer token for /metrics. Only a direct request from loopback, to a bot with no webhook, needs none."`
}
