// Package dotenv stores secrets in a workspace's .env file.
package dotenv

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
)

var validName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Set gives name the value in dir/.env, atomically and with mode 0600, after
// making sure that dir/.gitignore lists the file. Other lines and all comments
// stay. A value that godotenv would not read back exactly is refused. No error
// shows a value, or any other part of the file.
func Set(dir, name, value string) error {
	if !validName.MatchString(name) {
		// The name is not shown: it may be NAME=secret, or the secret alone.
		return message.Error("variable.badName")
	}
	literal, ok := encode(value)
	if !ok {
		return message.Error("variable.badValue", "name", name)
	}
	file := filepath.Join(dir, ".env")
	text, err := readOptional(file)
	if err != nil {
		return err
	}
	statements, err := split(text)
	if err != nil {
		return err
	}
	text = assign(statements, name, literal, lineEnding(text))
	if len(text) > manifest.MaxFileBytes { // The workspace would then read none of it.
		return message.Error("variable.tooLong", "name", name, "limit", manifest.MaxFileBytes>>10)
	}
	if err := Ignore(dir, ".env"); err != nil {
		return err
	}
	return replace(file, text, renameio.WithStaticPermissions(0o600))
}

// Ignore adds each pattern to dir/.gitignore, unless its last word on that name is to ignore it.
func Ignore(dir string, patterns ...string) error {
	file := filepath.Join(dir, ".gitignore")
	text, err := readOptional(file)
	if err != nil {
		return err
	}
	ignored := map[string]bool{}
	for line := range strings.Lines(text) {
		name, negated := strings.CutPrefix(strings.TrimRight(line, " \r\n"), "!")
		ignored[strings.TrimPrefix(name, "/")] = !negated
	}
	var added string
	for _, pattern := range patterns {
		if name := strings.TrimPrefix(pattern, "/"); !ignored[name] && !ignored[strings.TrimSuffix(name, "/")] {
			added += pattern + lineEnding(text)
		}
	}
	if added == "" {
		return nil
	}
	return replace(file, text+added, renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
}

// readOptional returns a file's lines, each one ended, and no BOM, which
// godotenv rejects. A missing file has no lines.
func readOptional(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	text := strings.TrimPrefix(string(data), "\uFEFF")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += lineEnding(text)
	}
	return text, nil
}

func lineEnding(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// replace writes the file that a symbolic link leads to, and keeps the link.
func replace(file, text string, options ...renameio.Option) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	options = append(options, renameio.WithTempDir(filepath.Dir(file)))
	pending, err := renameio.NewPendingFile(file, options...)
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()

	if _, err := pending.WriteString(text); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
