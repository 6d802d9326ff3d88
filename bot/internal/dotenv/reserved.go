package dotenv

import (
	"regexp"

	"github.com/vigil/vigil/jobs/workspace"
)

var (
	own = regexp.MustCompile(`(?i)^(VIGIL_.*|` + workspace.BotTokenVar + `|` + workspace.AppTokenVar + `|` + workspace.SlackURLVar + `)$`)
	// steering matches what tells a shell, a loader, an interpreter or a client what to run, or whom to trust.
	steering = regexp.MustCompile(`(?i)^(` +
		`PATH|(CD|CLASS|GO|LIB|MAN|F|GCONV_|GEM_)PATH|HOME|SHELL|SHELLOPTS|ENV|IFS|PS4|PROMPT_COMMAND|ZDOTDIR|TMPDIR|TZ|` +
		`EDITOR|VISUAL|PAGER|BROWSER|LESSOPEN|CC|CXX|GOFLAGS|GOPROXY|GOROOT|GODEBUG|GEM_HOME|RUBYOPT|RUBYLIB|KUBECONFIG|WGETRC|` +
		`(LD|DYLD|BASH|GIT|SSH|SUDO|XDG|NODE|NPM_CONFIG|PIP|LUA|JAVA|JDK|_JAVA|DOCKER|CURL|OPENSSL|SSL_CERT)_.*|` +
		`(PYTHON|PERL).*|(HTTPS?|ALL|FTP|NO)_PROXY|.*_CA_BUNDLE)$`)
	credential = regexp.MustCompile(`(?i)_(TOKEN|KEY|PASSWORD|SECRET)$`)
)

// Reserved reports whether a variable may be set only by someone with a shell:
// it is one of Vigil's own, or it would change what commands run.
func Reserved(name string) bool {
	return own.MatchString(name) || steering.MatchString(name) && !credential.MatchString(name)
}
