package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/joho/godotenv"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/secret"
)

// readDotenv returns the zero File if there is none.
func readDotenv(dir string) File {
	path := filepath.Join(dir, EnvFile)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return File{}
	}
	return ReadFile(path)
}

// Getenv returns a variable before there is a snapshot. A fault in .env that may hide this one is an error.
func (o Origin) Getenv(name string) (string, error) {
	values, problems := parseDotenv(o.Dotenv)
	if _, set := values[name]; problems != nil && !set && (values == nil || strings.Contains(o.Dotenv.Text, name)) {
		return "", problems[0]
	}
	return secret.New(o.Environ, values, nil, nil).Get(name), nil
}

// parseDotenv never quotes the file, as the library's errors do. With a faulty line, it gives the others' values.
func parseDotenv(file File) (map[string]string, []manifest.Problem) {
	text, problems := promptText(EnvFile, file)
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
		Path: EnvFile, Line: 1 + strings.Count(text[:start], "\n"),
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
