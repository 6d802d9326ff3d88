package service

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/google/go-cmp/cmp"
)

// manager stands in for launchctl and systemctl.
type manager struct {
	calls []string
	// failures is how many more times each verb fails.
	failures map[string]int
}

func (m *manager) run(_ context.Context, argv ...string) error {
	m.calls = append(m.calls, strings.Join(argv, " "))
	for _, word := range argv {
		if m.failures[word] > 0 {
			m.failures[word]--
			return errors.New("exit status 5")
		}
	}
	return nil
}

func options(t *testing.T, system string, m *manager) Options {
	t.Helper()
	return Options{
		OS: system, Home: t.TempDir(), Run: m.run,
		Binary: "/opt/a b%$/vigil", Workspace: `/srv/我的 "Bot" & <100%> $HOME\`, Path: "/bin:/a b/%h&$X",
	}
}

func install(t *testing.T, o Options) (Installed, string) {
	t.Helper()
	got, err := Install(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(got.File)
	if err != nil {
		t.Fatal(err)
	}
	return got, string(text)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSystemdUnit(t *testing.T) {
	var m manager
	o := options(t, "linux", &m)
	got, text := install(t, o)
	unit := o.name() + ".service"

	equal(t, got.File, filepath.Join(o.Home, ".config/systemd/user", unit))
	equal(t, got.Started, true)
	equal(t, m.calls, []string{"systemctl --user daemon-reload", "systemctl --user enable " + unit, "systemctl --user restart " + unit})
	assert.Contains(t, text,
		`ExecStart="/opt/a b%%$/vigil" -C "/srv/我的 \"Bot\" & <100%%> $$HOME\\" serve`+"\n",
		`Environment="PATH=/bin:/a b/%%h&$X"`+"\n",
		"\nRestart=always\n", "\nTimeoutStopSec=40\n", "\nKillMode=mixed\n")
	assert.Contains(t, strings.Join(got.Notes, "\n"), "loginctl enable-linger")
}

func TestLaunchdAgent(t *testing.T) {
	m := manager{failures: map[string]int{"bootout": 1}}
	o := options(t, "darwin", &m)
	got, text := install(t, o)
	label, domain := o.name(), fmt.Sprint("gui/", os.Getuid())

	equal(t, got.File, filepath.Join(o.Home, "Library/LaunchAgents", label+".plist"))
	equal(t, got.Started, true)
	equal(t, m.calls, []string{
		"launchctl bootout " + domain + "/" + label, "launchctl enable " + domain + "/" + label, "launchctl bootstrap " + domain + " " + got.File,
	})
	var plist struct {
		Strings     []string `xml:"dict>string"`
		Arguments   []string `xml:"dict>array>string"`
		Environment []string `xml:"dict>dict>string"`
	}
	if err := xml.Unmarshal([]byte(text), &plist); err != nil {
		t.Fatal(err)
	}
	log := filepath.Join(o.Home, "Library/Logs", label+".log")
	equal(t, plist.Strings, []string{label, log, log})
	equal(t, plist.Arguments, []string{o.Binary, "-C", o.Workspace, "serve"})
	equal(t, plist.Environment, []string{o.Path})
	assert.Contains(t, strings.Join(got.Notes, "\n"), "Local Network")
	assert.Contains(t, strings.Join(strings.Fields(text), ""), "RunAtLoad</key><true/>", "KeepAlive</key><true/>", "ExitTimeOut</key><integer>40<")
}

func TestLaunchdWaitsForTheOldProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for failures, started := range map[int]bool{stopSeconds: true, 1000: false} {
			got, _ := install(t, options(t, "darwin", &manager{failures: map[string]int{"bootstrap": failures}}))
			equal(t, got.Started, started)
		}
	})
}

func TestOneServiceAWorkspace(t *testing.T) {
	o := options(t, "linux", &manager{})
	o.Workspace = "/a/My Bot"
	first, _ := install(t, o)
	equal(t, regexp.MustCompile(`/vigil-my-bot-[0-9a-f]{8}\.service$`).MatchString(first.File), true)

	o.Workspace, o.Binary = "/a/My Bot/", "/new/vigil"
	again, text := install(t, o)
	equal(t, again.File, first.File)
	assert.Contains(t, text, `ExecStart="/new/vigil"`)

	o.Workspace = "/b/My Bot"
	other, _ := install(t, o)
	equal(t, other.File == first.File, false)
}

func TestMissingManagerLeavesTheFileAndTheCommands(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for system, command := range map[string]string{"linux": "\n  systemctl --user restart vigil-", "darwin": "/my home/Library/LaunchAgents/"} {
		o := options(t, system, nil)
		o.Run, o.Home = nil, filepath.Join(o.Home, "my home")
		got, _ := install(t, o)
		equal(t, got.Started, false)
		assert.Contains(t, got.Notes[0], "not found", command)
	}
}

func TestInstallRefuses(t *testing.T) {
	for _, tc := range []struct {
		spoil func(*Options)
		want  string
	}{
		{func(o *Options) { o.Binary = "/tmp/go-build123/b001/exe/vigil" }, "go install"},
		{func(o *Options) { o.Binary = "/home/u/.cache/go-build/ab/abc-d/vigil" }, "go install"},
		{func(o *Options) { o.Binary = "/it's/vigil" }, "quote or backslash"},
		{func(o *Options) { o.Workspace = "/a\nb" }, "rename the folder"},
		{func(o *Options) { o.OS = "freebsd" }, "macOS and Linux"},
	} {
		var m manager
		o := options(t, "linux", &m)
		tc.spoil(&o)
		_, err := Install(t.Context(), o)
		assert.Contains(t, fmt.Sprint(err), tc.want)
		equal(t, m.calls, nil)
	}
}
