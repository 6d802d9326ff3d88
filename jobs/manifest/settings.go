package manifest

// Settings is manifests/settings.toml.
type Settings struct {
	Timezone   Zone                 `toml:"timezone"`
	Owners     []string             `toml:"owners"`
	Members    []string             `toml:"members"`
	Model      string               `toml:"model"`
	AllowHosts []string             `toml:"allowHosts"`
	Retention  Duration             `toml:"retention"`
	Providers  map[string]Provider  `toml:"providers"`
	Models     map[string]Model     `toml:"models"`
	Chat       Chat                 `toml:"chat"`
	Memory     Memory               `toml:"memory"`
	Budget     Budget               `toml:"budget"`
	MCP        map[string]MCPServer `toml:"mcp"`
	Git        Git                  `toml:"git"`
	HTTP       HTTP                 `toml:"http"`
}

// Provider is an OpenAI-compatible server.
type Provider struct {
	BaseURL   string   `toml:"baseURL"`
	APIKeyEnv string   `toml:"apiKeyEnv"`
	API       API      `toml:"api"`
	TokenCap  TokenCap `toml:"tokenCap"`
}

// Model is an alias for "provider/id".
type Model struct {
	ID        string   `toml:"id"`
	Price     *Price   `toml:"price"`
	Fallbacks []string `toml:"fallbacks"`
}

// Price is in US dollars per million tokens.
type Price struct {
	Input       float64  `toml:"input"`
	CachedInput *float64 `toml:"cachedInput"`
	Output      float64  `toml:"output"`
}

// Chat bounds people's turns.
type Chat struct {
	ContextTokens int      `toml:"contextTokens"`
	SummaryModel  string   `toml:"summaryModel"`
	Tools         []string `toml:"tools"`
}

// Memory configures recall.
type Memory struct {
	EmbeddingModel string `toml:"embeddingModel"`
}

// MCPServer has either Command or URL.
type MCPServer struct {
	Command Argv              `toml:"command"`
	Env     map[string]string `toml:"env"`
	URL     string            `toml:"url"`
	Headers map[string]string `toml:"headers"`
}

// Git says how the workspace follows its upstream branch.
type Git struct {
	Pull Duration `toml:"pull"`
	Push bool     `toml:"push"`
}

// HTTP is the optional server for /healthz, /metrics and /hooks/<job>.
type HTTP struct {
	Listen string `toml:"listen"`
}
