package manifest

// Webhook lets POST /hooks/<job> start the job.
type Webhook struct {
	TokenEnv string `toml:"tokenEnv" rule:"required" example:"\"HOOK_TOKEN\"" doc:"The environment variable that holds the secret."`
	Verify   Verify `toml:"verify" doc:"How the sender shows that it has the secret. Default: bearer."`
}

// Verify is how the sender of a webhook shows that it has the secret. Empty means VerifyBearer.
type Verify string

// The ways to verify a webhook.
const (
	VerifyBearer Verify = "bearer"
	VerifyGitHub Verify = "github"
	VerifyGitLab Verify = "gitlab"
	VerifySentry Verify = "sentry"
	VerifyURL    Verify = "url"
)

// Choices returns the values that a manifest may write.
func (Verify) Choices() []string {
	return names(VerifyBearer, VerifyGitHub, VerifyGitLab, VerifySentry, VerifyURL)
}
