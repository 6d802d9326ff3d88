// Vigil is a Slack assistant that keeps watch for you.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/console"
)

const description = `Vigil is a Slack assistant that keeps watch for you. Its jobs are TOML files in manifests/.

Examples:

	vigil init ~/vigil              make a workspace, and set up Slack
	vigil serve --console           try it in this terminal, with no account
	vigil why news                  why did that job post, or not?
	vigil try news --model          try it, and see what it would post
	vigil pause all 2d              go on holiday`

// version is set by the release build.
var version string

type cli struct {
	Dir         string           `short:"C" default:"." placeholder:"DIR" help:"The workspace. Default: the current folder."`
	JSON        bool             `help:"Answer in JSON."`
	ShowVersion kong.VersionFlag `name:"version" help:"Print the version."`

	Serve         serve  `cmd:"" group:"Run" help:"Run the bot, on Slack or in the terminal."`
	Worker        worker `cmd:"" group:"Run" help:"Read sources and run commands for the jobs that name this worker in runsOn."`
	command.Table `group:"Look and steer, also as /vigil in Slack"`

	Check    check    `cmd:"" group:"Write jobs" help:"Load every file offline, and report on all or on these. Errors exit 1; advice does not."`
	Next     next     `cmd:"" group:"Write jobs" help:"Print when a job will run next."`
	Forecast forecast `cmd:"" group:"Write jobs" help:"Say what each job is likely to cost, and can cost at most."`
	Test     test     `cmd:"" group:"Write jobs" help:"Run the cases in manifests/tests/, offline."`
	Plan     plan     `cmd:"" group:"Write jobs" help:"Say in Markdown how the files differ from a git commit, offline."`
	Import   imports  `cmd:"" group:"Write jobs" help:"Turn another assistant's jobs into manifests."`

	Init       initialise `cmd:"" group:"Set up" help:"Make a workspace under git and, on a terminal, connect it to Slack."`
	Secret     secrets    `cmd:"" group:"Set up" help:"Keep secrets in .env."`
	Service    services   `cmd:"" group:"Set up" help:"Run the bot as a service."`
	Backup     backup     `cmd:"" group:"Set up" help:"Write a consistent copy of the database."`
	Completion completion `cmd:"" group:"Set up" help:"Print a script that completes commands and jobs."`
	Help       help       `cmd:"" group:"Set up" help:"Explain a command."`
	Complete   complete   `cmd:"" hidden:"" passthrough:""`
}

// shellCommand is a command that only the shell has.
type shellCommand interface {
	answer(context.Context, *shell) (command.Answer, error)
}

func main() { os.Exit(run(os.Args[1:])) }

// run returns the exit status: 1 for a failure, 2 for a command that is not understood.
func run(args []string) int {
	var flags cli
	build := command.ThisBuild(version)
	parser := kong.Must(&flags, kong.Name("vigil"), kong.Description(description), kong.Vars{"version": "vigil " + build.String()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "vigil: %v\n`vigil --help` lists the commands.\n", misunderstanding(parser, err))
		return 2
	}
	sh := &shell{parser: parser, json: flags.JSON, build: build}
	defer sh.close()
	ctx, stop := sh.untilSignal()
	defer stop()

	var answer command.Answer
	if sh.dir, err = filepath.Abs(flags.Dir); err == nil {
		switch chosen := parsed.Selected().Target.Addr().Interface().(type) {
		case shellCommand:
			answer, err = chosen.answer(ctx, sh)
		case *command.Version:
			answer = build.Answer()
		case *command.Doctor:
			answer, err = sh.doctor(ctx)
		case command.Command:
			answer, err = sh.shared(ctx, chosen)
		}
	}
	if err == nil {
		err = sh.print(answer)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "vigil:", sh.redact(err.Error()))
	}
	if err != nil || answer.Failed {
		return 1
	}
	return 0
}

// misunderstanding names the nearest command, if what the parser has refused stands in the place of one.
func misunderstanding(parser *kong.Kong, err error) error {
	refused, ok := errors.AsType[*kong.ParseError](err)
	if !ok || refused.Context == nil || refused.Context.Selected() != nil || len(refused.Context.Path) == 0 {
		return err
	}
	rest := refused.Context.Path[len(refused.Context.Path)-1].Remainder()
	if len(rest) == 0 || strings.HasPrefix(rest[0], "-") {
		return err
	}
	return command.Unknown(rest[0], candidates(parser.Model.Node, "", false))
}

// untilSignal returns a context that the first signal ends. The second ends sh.hurry.
func (sh *shell) untilSignal() (context.Context, func()) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	hurry, hurryUp := context.WithCancel(context.Background())
	ctx, cancel := context.WithCancel(hurry)
	sh.hurry = hurry
	go func() {
		for _, end := range []func(){cancel, hurryUp} {
			<-signals
			end()
		}
		signal.Stop(signals)
	}()
	return ctx, hurryUp
}

func (sh *shell) print(answer command.Answer) error {
	if !sh.json || answer.JSON == nil {
		console.Render(os.Stdout, answer.View.Map(sh.redact), console.Colour(os.Stdout))
		return nil
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(answer.JSON)
}
