package slacktest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
)

// app is what the server reads of an app manifest.
type app struct {
	Features struct {
		Home struct {
			Enabled bool `yaml:"home_tab_enabled"`
		} `yaml:"app_home"`
		Commands []struct{ Command string } `yaml:"slash_commands"`
	}
	OAuth struct {
		Scopes struct{ Bot []string }
	} `yaml:"oauth_config"`
	Settings struct {
		Subscriptions struct {
			Events []string `yaml:"bot_events"`
		} `yaml:"event_subscriptions"`
		Interactivity struct {
			Enabled bool `yaml:"is_enabled"`
		}
		SocketMode bool `yaml:"socket_mode_enabled"`
	}
}

func readManifest(path string) (a app, err error) {
	if path == "" {
		if path, err = nearestManifest(); err != nil {
			return a, err
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return a, err
	}
	if err := yaml.Unmarshal(text, &a); err != nil {
		return a, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

func nearestManifest() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		path := filepath.Join(dir, "app-manifest.yml")
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("no app-manifest.yml in or above the working folder: set Options.Manifest")
		}
		dir = filepath.Dir(dir)
	}
}

// need notes that the scopes were used, and refuses the first that the app lacks. The caller holds the lock.
func (s *Server) need(scopes ...string) error {
	for _, scope := range scopes {
		if !slices.Contains(s.app.OAuth.Scopes.Bot, scope) {
			return refusal{code: "missing_scope", needed: scope}
		}
		s.used[scope] = true
	}
	return nil
}

// subscribed reports whether the app gets an event. The caller holds the lock.
func (s *Server) subscribed(event string) bool {
	if !slices.Contains(s.app.Settings.Subscriptions.Events, event) {
		return false
	}
	s.used[event] = true
	switch event {
	case "app_mention":
		return s.need("app_mentions:read") == nil
	case "message.channels", "message.groups", "message.im":
		return s.need(event[len("message."):]+":history") == nil
	}
	return true
}

// Unused returns the manifest's scopes and events that nothing has needed so far.
func (s *Server) Unused() []string {
	return read(s, func() []string {
		all := slices.Concat(s.app.OAuth.Scopes.Bot, s.app.Settings.Subscriptions.Events)
		return slices.DeleteFunc(all, func(name string) bool { return s.used[name] })
	})
}
