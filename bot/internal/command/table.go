// Package command is the one table of commands, which serves Slack, the console, the shell and the model.
package command

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/workspace"
)

// Table is the commands. Each needs an owner unless it is tagged members; one tagged changes must not be repeated blindly.
// One tagged steers may also be given in the thread of a job's post, for that job.
type Table struct {
	List    list    `cmd:"" members:"" help:"List the jobs, with their next run and last outcome."`
	Show    show    `cmd:"" members:"" help:"Show one job."`
	Status  status  `cmd:"" members:"" help:"Show the connection, errors in files, unsent posts and the conversation's size."`
	Why     why     `cmd:"" members:"" help:"Say why a job last posted or did not, and what comes next."`
	History history `cmd:"" members:"" help:"List a job's records, newest first."`
	Replay  replay  `cmd:"" help:"Run a job as it is now over what its earlier runs read, and show what it would have posted."`
	Run     runNow  `cmd:"" changes:"" help:"Run a job now, once, outside its hours too."`
	Try     try     `cmd:"" help:"Run a job as a trial: nothing is posted or stored, and no command payload runs."`
	Pause   pause   `cmd:"" changes:"" steers:"" help:"Pause a job, or all."`
	Resume  resume  `cmd:"" changes:"" steers:"" help:"Resume a job, or all."`
	Quiet   quiet   `cmd:"" changes:"" help:"Hold the posts and reminders for your DM for a while, or end that with off. Urgent ones pass."`
	Discard discard `cmd:"" changes:"" help:"Drop a job's held posts."`
	Mute    mute    `cmd:"" changes:"" steers:"" help:"Let a job, or all, go on looking and post nothing, as during maintenance."`
	Unmute  unmute  `cmd:"" changes:"" steers:"" help:"End a mute."`
	Alerts  alerts  `cmd:"" members:"" help:"List the alerts that are pending or open."`
	Ack     ack     `cmd:"" members:"" changes:"" steers:"" help:"Acknowledge a job's alerts, or the one with that key, which ends the reminders."`
	Usage   usage   `cmd:"" help:"Show tokens and cost by job and by kind, and what to change."`
	Memory  memory  `cmd:"" help:"List your watches, facts, reminders and preferences."`
	Forget  forget  `cmd:"" changes:"" help:"Drop a watch, fact, reminder or preference."`
	New     fresh   `cmd:"" members:"" changes:"" help:"Start a fresh main session."`
	Undo    undo    `cmd:"" changes:"" help:"Revert the last change that the bot made to its files."`
	Doctor  Doctor  `cmd:"" help:"Test tokens, scopes, channels, providers, sources, the browser and the database."`
	Version Version `cmd:"" members:"" help:"Show the version."`
}

// Command is an entry of the Table, with its arguments filled in.
type Command interface {
	Answer(context.Context, Caller) (Answer, error)
}

// Answer is what a command has to say, to a person and as --json. Whoever shows the View hides the secrets in it.
type Answer struct {
	View view.View
	JSON any
	// Failed makes the shell exit 1.
	Failed bool
}

// Caller is who gives a command, and what it can reach.
type Caller struct {
	*jobs.Engine
	Editor *edit.Editor
	User   string
	// Shell says that the caller has the files and the database anyway, so nothing is kept from them.
	Shell bool
	// Turn is set when the model gives the command.
	Turn *jobs.OwnerTurn
	// Steers, unless empty, is the job in whose post's thread the Turn is. Others read along there, so it is all that may be touched.
	Steers string
	// NameOf returns what others call a person.
	NameOf func(ctx context.Context, user string) string
	// Build is the program that answers.
	Build Build
	// SlackConfig returns how a workspace reaches Slack.
	SlackConfig func(*workspace.Snapshot) slack.Config
	// Attend, unless nil, sees to it that some process carries out a job's runs, until stop is called.
	Attend func(ctx context.Context, job string) (stop func())
}

func (c Caller) isOwner() bool { return c.Shell || c.Snapshot().Settings.IsOwner(c.User) }

func (c Caller) may(command *kong.Node) bool { return c.isOwner() || command.Tag.Has("members") }

// reads reports whether the caller may see what a job's runs saw and said: another owner may, of one that posts in public.
func (c Caller) reads(job *workspace.Job) bool {
	return c.Shell || c.User == job.Owner || c.isOwner() && job.OpenToOwners()
}

// viewer is whom the privacy of earlier runs is judged for.
func (c Caller) viewer() string {
	if c.Shell {
		return ""
	}
	return c.User
}

// Line answers a line such as "why news".
func (c Caller) Line(ctx context.Context, line string) (Answer, error) {
	words, err := split(line)
	if err != nil {
		return Answer{}, err
	}
	return c.Words(ctx, words...)
}

// Words answers a command and its arguments.
func (c Caller) Words(ctx context.Context, words ...string) (Answer, error) {
	parser, err := kong.New(&Table{}, kong.NoDefaultHelp(), kong.Writers(io.Discard, io.Discard), kong.Exit(func(int) {}))
	if err != nil {
		return Answer{}, err
	}
	if len(words) == 0 || strings.EqualFold(strings.TrimLeft(words[0], "-"), "help") {
		if c.Steers != "" {
			return Answer{}, c.notHere()
		}
		return c.help(parser.Model), nil
	}
	name := strings.ToLower(strings.TrimLeft(words[0], "-"))
	if !slices.ContainsFunc(parser.Model.Children, func(node *kong.Node) bool { return node.Name == name }) {
		return Answer{}, message.Error("cmd.withHelp", "problem", Unknown(words[0], c.commands(parser.Model)))
	}
	parsed, err := parser.Parse(append([]string{name}, words[1:]...))
	if err != nil {
		return Answer{}, message.Error("cmd.notUnderstood", "problem", err)
	}
	node := parsed.Selected()
	if !c.may(node) {
		return Answer{}, message.Error("cmd.ownersOnly")
	}
	if c.Steers != "" && !steers(node, c.Steers) {
		return Answer{}, c.notHere()
	}
	if c.Turn != nil && node.Tag.Has("changes") {
		if err := c.Turn.BeforeEffect(ctx); err != nil {
			return Answer{}, err
		}
	}
	// The file may have been saved just now. If git is at work, the snapshot in force serves.
	_ = c.Reload(ctx)
	return node.Target.Addr().Interface().(Command).Answer(ctx, c)
}

// steers reports whether a parsed command does no more than steer this job.
func steers(command *kong.Node, job string) bool {
	return command.Tag.Has("steers") && command.Positional[0].Target.String() == job
}

// notHere tells the model what it may do in a job's thread.
func (c Caller) notHere() error {
	return fmt.Errorf("this thread takes only ack, pause, resume, mute and unmute, of the job %q: for anything else, ask the owner to write in a direct message", c.Steers)
}
