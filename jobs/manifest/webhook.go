package manifest

// Webhook lets POST /hooks/<job> start the job.
type Webhook struct {
	TokenEnv string `toml:"tokenEnv" rule:"required" example:"\"HOOK_TOKEN\"" doc:"The environment variable that holds the bearer token."`
}
