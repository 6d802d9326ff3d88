package record

// Kind is the sort of work that tokens were spent on.
type Kind string

// The kinds of work.
const (
	ChatWork      Kind = "chat"
	HeartbeatWork Kind = "heartbeat"
	MainWork      Kind = "main"
	IsolatedWork  Kind = "isolated"
	// MemoryWork is rolling summaries and embeddings.
	MemoryWork Kind = "memory"
)

// Usage is what model calls cost. CachedTokens are a part of InputTokens.
type Usage struct {
	InputTokens  int `json:"inputTokens"`
	CachedTokens int `json:"cachedTokens"`
	OutputTokens int `json:"outputTokens"`
	// CostUSD covers the tokens whose price is known. It is nil if there are only others.
	CostUSD *float64 `json:"costUSD"`
	// UnpricedTokens were spent on models with no price, and are not in CostUSD.
	UnpricedTokens int `json:"unpricedTokens,omitempty"`
}

// NewUsage returns a Usage whose cost is unknown if no token had a price.
func NewUsage(input, cached, output, unpriced int, usd float64) Usage {
	u := Usage{InputTokens: input, CachedTokens: cached, OutputTokens: output, UnpricedTokens: unpriced}
	if unpriced == 0 || unpriced < input+output {
		u.CostUSD = &usd
	}
	return u
}

// Tokens is input and output together.
func (u Usage) Tokens() int { return u.InputTokens + u.OutputTokens }

// KnownUSD is the part of the cost that is known.
func (u Usage) KnownUSD() float64 {
	if u.CostUSD == nil {
		return 0
	}
	return *u.CostUSD
}

// Plus returns the sum of both.
func (u Usage) Plus(more Usage) Usage {
	return NewUsage(u.InputTokens+more.InputTokens, u.CachedTokens+more.CachedTokens, u.OutputTokens+more.OutputTokens,
		u.UnpricedTokens+more.UnpricedTokens, u.KnownUSD()+more.KnownUSD())
}

// Tally is the total of one job's work of one kind. Work that is no job's has an empty Job.
type Tally struct {
	Job  string `json:"job,omitempty"`
	Kind Kind   `json:"kind,omitempty"`
	// Runs counts finished runs of a job that may call a model.
	Runs int `json:"runs"`
	// Saved counts those of them that a condition, a cooldown or an empty checklist kept from the model.
	Saved int `json:"savedCalls"`
	Calls int `json:"calls"`
	Usage
}

// Plus returns t with the amounts of more added.
func (t Tally) Plus(more Tally) Tally {
	t.Runs += more.Runs
	t.Saved += more.Saved
	t.Calls += more.Calls
	t.Usage = t.Usage.Plus(more.Usage)
	return t
}
