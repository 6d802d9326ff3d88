package service

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"time"
)

const plistFormat = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>%[1]s</string>
	<key>ProgramArguments</key>
	<array>
		<string>%[2]s</string>
		<string>-C</string>
		<string>%[3]s</string>
		<string>serve</string>
	</array>
	<key>EnvironmentVariables</key>
	<dict>%[4]s</dict>
	<key>StandardOutPath</key>
	<string>%[5]s</string>
	<key>StandardErrorPath</key>
	<string>%[5]s</string>
	<key>RunAtLoad</key>
	<true/>
	<key>KeepAlive</key>
	<true/>
	<key>ExitTimeOut</key>
	<integer>%[6]d</integer>
</dict>
</plist>
`

func installAgent(ctx context.Context, o Options) (Installed, error) {
	label := o.name()
	file := filepath.Join(o.Home, "Library", "LaunchAgents", label+".plist")
	log := filepath.Join(o.Home, "Library", "Logs", label+".log")
	if err := os.MkdirAll(filepath.Dir(log), 0o700); err != nil {
		return Installed{}, err
	}
	if err := write(file, plistText(o, label, log)); err != nil {
		return Installed{}, err
	}
	domain := fmt.Sprintf("gui/%d", os.Getuid())
	bootout := []string{"launchctl", "bootout", domain + "/" + label}
	enable := []string{"launchctl", "enable", domain + "/" + label}
	bootstrap := []string{"launchctl", "bootstrap", domain, file}

	// bootout fails when nothing is loaded. When it succeeds, the old process
	// may still be stopping, and bootstrap fails until it has.
	retries := 0
	if o.Run(ctx, bootout...) == nil {
		retries = stopSeconds + 5
	}
	err := o.Run(ctx, enable...)
	if err == nil {
		err = retry(ctx, retries, func() error { return o.Run(ctx, bootstrap...) })
	}
	return installed(file, err, [][]string{bootout, enable, bootstrap},
		"It runs while you are logged in and the Mac is awake.",
		"From macOS 15, it reaches your own network (a NAS, a model on another machine) only once you allow vigil under "+
			"System Settings > Privacy & Security > Local Network. Until then such a job fails with no route to the host, though it works in Terminal.",
		"To read its log: "+shellLine([]string{"tail", "-f", log}),
		"To stop it for good: "+shellLine(bootout)+"; "+shellLine([]string{"rm", file}),
	), nil
}

// retry calls try, and again each second while it fails and retries are left.
func retry(ctx context.Context, retries int, try func() error) error {
	for ; ; retries-- {
		err := try()
		if err == nil || retries == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Second):
		}
	}
}

func plistText(o Options, label, log string) string {
	environment := ""
	if o.Path != "" {
		environment = "<key>PATH</key><string>" + html.EscapeString(o.Path) + "</string>"
	}
	return fmt.Sprintf(plistFormat, label, html.EscapeString(o.Binary), html.EscapeString(o.Workspace),
		environment, html.EscapeString(log), stopSeconds)
}
