package main

import (
	"context"
	"fmt"

	"github.com/vigil/vigil/bot/internal/app"
	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/dotenv"
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/jobs/workspace"
)

const slackSteps = `
1. Open this link, choose your Slack workspace, and create the app:

%s

2. Under Basic Information, make an App-Level Token with the scope connections:write.
3. Under Install App, install it, and copy the Bot User OAuth Token.

What you paste is not shown, and goes to .env. Enter alone skips a question.

`

// connect asks for the tokens and the key that are not set yet, and tests Slack's until they work.
func (sh *shell) connect(ctx context.Context) error {
	snapshot, err := sh.load()
	if err != nil {
		return err
	}
	for again := app.NeedSlack(snapshot) != nil; again; {
		fmt.Printf(slackSteps, slack.CreateAppURL())
		for _, question := range [][2]string{{workspace.AppTokenVar, "App-Level Token (xapp-…)"}, {workspace.BotTokenVar, "Bot User OAuth Token (xoxb-…)"}} {
			if given, err := sh.ask(ctx, question[0], question[1]); err != nil || !given {
				return err
			}
		}
		if snapshot, err = sh.load(); err != nil {
			return err
		}
		found := slackFindings(ctx, snapshot, nil)
		if err := sh.print(command.Answer{View: found.view()}); err != nil {
			return err
		}
		again = found.failed()
	}
	if key := snapshot.Settings.ChatModels[0].Provider.APIKeyEnv; key != "" && snapshot.Env.Get(key) == "" {
		_, err = sh.ask(ctx, key, key+", for chat and for jobs that use a model")
	}
	return err
}

func (sh *shell) ask(ctx context.Context, name, question string) (given bool, err error) {
	value, err := readSecret(ctx, question)
	if err != nil || value == "" {
		return false, err
	}
	return true, dotenv.Set(sh.dir, name, value)
}
