package service

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

const unitFormat = `# Written by "vigil service install", which replaces it when run again.
[Unit]
Description=Vigil
StartLimitIntervalSec=0

[Service]
ExecStart=%s -C %s serve
%sRestart=always
RestartSec=10
TimeoutStopSec=%d
KillMode=mixed

[Install]
WantedBy=default.target
`

func installUnit(ctx context.Context, o Options) (Installed, error) {
	if strings.ContainsAny(o.Binary, `"'\`) {
		return Installed{}, fmt.Errorf("systemd runs no program with a quote or backslash in its path: move %s to a folder such as ~/.local/bin", o.Binary)
	}
	unit := o.name() + ".service"
	file := filepath.Join(o.Home, ".config", "systemd", "user", unit)
	if err := write(file, unitText(o)); err != nil {
		return Installed{}, err
	}
	start := [][]string{
		{"systemctl", "--user", "daemon-reload"},
		{"systemctl", "--user", "enable", unit},
		{"systemctl", "--user", "restart", unit},
	}
	var err error
	for _, argv := range start {
		if err = o.Run(ctx, argv...); err != nil {
			break
		}
	}
	return installed(file, err, start,
		"To keep it running while you are logged out, and start it at boot, turn on lingering: loginctl enable-linger",
		"To read its log: journalctl --user -f -u "+unit,
		"To stop it for good: systemctl --user disable --now "+unit,
	), nil
}

func unitText(o Options) string {
	environment := ""
	if o.Path != "" {
		environment = "Environment=" + unitQuote("PATH="+o.Path) + "\n"
	}
	// systemd expands $ in arguments, but not in the program's path or in Environment.
	workspace := strings.ReplaceAll(o.Workspace, "$", "$$")
	return fmt.Sprintf(unitFormat, unitQuote(o.Binary), unitQuote(workspace), environment, stopSeconds)
}

func unitQuote(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`).Replace(word) + `"`
}
