package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
)

// The variables that Vigil itself reads.
const (
	BotTokenVar    = "SLACK_BOT_TOKEN"
	AppTokenVar    = "SLACK_APP_TOKEN"
	SlackURLVar    = "SLACK_API_URL"
	DatabaseURLVar = "VIGIL_DATABASE_URL"
	StateDirVar    = "VIGIL_STATE_DIR"
)

// ReadOrigin reads all that a snapshot is compiled from.
func ReadOrigin(dir string, environ []string) (Origin, error) {
	files, err := Read(dir)
	return Origin{Dir: dir, Files: files, Dotenv: readDotenv(dir), Environ: environ}, err
}

// readDotenv returns the zero File if there is none.
func readDotenv(dir string) File {
	path := filepath.Join(dir, envFile)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return File{}
	}
	return ReadFile(path)
}

// Same reports whether both would compile to the same snapshot.
func (o Origin) Same(other Origin) bool {
	return o.Dotenv == other.Dotenv && maps.Equal(o.Files, other.Files)
}

// Getenv returns a variable before there is a snapshot. A fault in .env that may hide this one is an error.
func (o Origin) Getenv(name string) (string, error) {
	values, problems := parseDotenv(o.Dotenv)
	if _, set := values[name]; problems != nil && !set && (values == nil || strings.Contains(o.Dotenv.Text, name)) {
		return "", problems[0]
	}
	return secret.New(o.Environ, values, nil, nil).Get(name), nil
}

// Secrets returns the variables that the settings and the manifests name, sorted.
func (s *Snapshot) Secrets() []string {
	keys, named := s.secrets()
	names := slices.Concat(keys, named)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// secrets returns the keys of the providers and the search service, and the other variables that are named.
func (s *Snapshot) secrets() (keys, named []string) {
	keys, named = s.Settings.providerSecrets(s.Jobs)
	if name := s.Settings.HTTP.MetricsTokenEnv; name != "" {
		named = append(named, name)
	}
	for _, server := range s.Settings.MCP {
		named = append(named, serverSecrets(server)...)
	}
	for _, job := range s.Jobs {
		named = append(named, job.Secrets()...)
	}
	slices.Sort(named)
	return keys, slices.Compact(named)
}

// parseDotenv never quotes the file, as the library's errors do. With a faulty line, it gives the others' values.
func parseDotenv(file File) (map[string]string, []manifest.Problem) {
	text, problems := promptText(envFile, file)
	if problems != nil {
		return nil, problems
	}
	if values, ok := assignments(text); ok {
		return values, nil
	}
	// The fault is in the first statement that does not parse. A quoted value may span lines, up to one with a quote.
	start, end := 0, 0
	for line := range strings.Lines(text) {
		first := start == end
		end += len(line)
		if first || strings.ContainsAny(line, `"'`) {
			if _, ok := assignments(text[start:end]); ok {
				start = end
			}
		}
	}
	values, _ := assignments(text[:start])
	for line := range strings.Lines(text[start:]) {
		if more, ok := assignments(line); ok {
			maps.Copy(values, more)
		}
	}
	return values, []manifest.Problem{{
		Path: envFile, Line: 1 + strings.Count(text[:start], "\n"),
		Message: "this line is not NAME=value: mend it, or delete it and use `vigil secret set NAME`",
	}}
}

// assignments refuses a value with no name, which the library accepts.
func assignments(text string) (map[string]string, bool) {
	values, err := godotenv.Unmarshal(maskDollars(text))
	for name, value := range values {
		values[name] = strings.ReplaceAll(value, maskedDollar, "$")
	}
	_, nameless := values[""]
	return values, err == nil && !nameless
}

// maskedDollar stands for a "$" while the library reads the file. No variable can hold it.
const maskedDollar = "\x00"

var (
	dotenvName   = regexp.MustCompile(`^\s*(?:export\s+)?([A-Z0-9_]+)\s*[=:]`)
	dotenvDollar = regexp.MustCompile(`\\\$|\$(?:\{\w+\}|\w+)?`)
)

// maskDollars hides from the library each "$" that is not escaped and names no variable
// of an earlier line. The library would drop it, with what follows, from a password.
func maskDollars(text string) string {
	var masked strings.Builder
	defined := map[string]bool{}
	for line := range strings.Lines(text) {
		masked.WriteString(dotenvDollar.ReplaceAllStringFunc(line, func(found string) string {
			if found == `\$` || defined[strings.Trim(found, "${}")] {
				return found
			}
			return maskedDollar + found[1:]
		}))
		if name := dotenvName.FindStringSubmatch(line); name != nil {
			defined[name[1]] = true
		}
	}
	return masked.String()
}

// Server says how to reach one of the settings' MCP servers.
func (s *Snapshot) Server(name string) (mcp.Server, error) {
	spec, ok := s.Settings.MCP[name]
	if !ok {
		return mcp.Server{}, message.Error("mcpServer.undefined", "server", name, "file", SettingsPath)
	}
	env, envErr := s.Env.ExpandAll(spec.Env)
	headers, headersErr := s.Env.ExpandAll(spec.Headers)
	url, urlErr := s.Env.Expand(spec.URL)
	server := mcp.Server{Name: name, Argv: spec.Command, Env: s.Env.ForServer(env), Dir: s.Dir, URL: url, Headers: headers}
	return server, errors.Join(envErr, headersErr, urlErr)
}

// OnSlack reports whether the workspace has Slack, and not only the console.
func (s *Snapshot) OnSlack() bool { return s.Env.Get(BotTokenVar) != "" }

// MissingSecrets returns the variables that chat and the jobs that are on need, and that are not set.
func (s *Snapshot) MissingSecrets() []string {
	names := providerNeeds(s.Settings.ChatModels[0].Provider)
	for _, job := range s.Jobs {
		if job.Spec.Enabled {
			names = append(names, job.Needs(s.Settings)...)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return s.Env.Get(name) != "" })
}
