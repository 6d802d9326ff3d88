package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/vigil/vigil/bot/internal/app"
	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/doctor"
	"github.com/vigil/vigil/bot/internal/dotenv"
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/workspace"
)

const slackSteps = `
1. Open this link, choose your Slack workspace, and create the app:

%s

   If Slack shows an empty form, choose "From a manifest", and paste the text of
   %s
2. Under Basic Information, make an App-Level Token with the scope connections:write.
3. Under Install App, install it, and copy the Bot User OAuth Token.

What you paste is not shown, and goes to .env. Enter alone skips a question.

`

// connect asks for Slack's tokens until they work, and for the provider's key if that is not set.
func (sh *shell) connect(ctx context.Context) error {
	if err := sh.connectSlack(ctx); err != nil {
		return err
	}
	snapshot, err := sh.load()
	if err != nil {
		return err
	}
	if key := snapshot.Settings.ChatModels[0].Provider.APIKeyEnv; key != "" && snapshot.Env.Get(key) == "" {
		_, err = sh.ask(ctx, key, key+", for chat and for jobs that use a model")
	}
	return err
}

// connectSlack ends when the tokens work, or when both questions are skipped.
func (sh *shell) connectSlack(ctx context.Context) error {
	for {
		snapshot, err := sh.load()
		if err != nil {
			return err
		}
		if app.NeedSlack(snapshot) == nil {
			found := doctor.Slack(ctx, app.SlackConfig(snapshot), nil)
			if err := sh.print(command.Answer{View: found.View(message.English)}); err != nil || !found.Failed() {
				return err
			}
		}
		if given, err := sh.askTokens(ctx); err != nil || !given {
			return err
		}
	}
}

// askTokens reports whether either token was given.
func (sh *shell) askTokens(ctx context.Context) (bool, error) {
	fmt.Printf(slackSteps, slack.CreateAppURL(), filepath.Join(sh.dir, appManifestPath))
	appToken, err := sh.ask(ctx, workspace.AppTokenVar, "App-Level Token (xapp-…)")
	if err != nil {
		return false, err
	}
	botToken, err := sh.ask(ctx, workspace.BotTokenVar, "Bot User OAuth Token (xoxb-…)")
	return appToken || botToken, err
}

func (sh *shell) ask(ctx context.Context, name, question string) (given bool, err error) {
	value, err := readSecret(ctx, question)
	if err != nil || value == "" {
		return false, err
	}
	return true, dotenv.Set(sh.dir, name, value)
}
