package command

import (
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
)

// helpOf returns what a command does. In English it is the help tag, which the shell shows.
func helpOf(node *kong.Node) message.Message {
	switch node.Name {
	case "list":
		return message.New("help.list")
	case "show":
		return message.New("help.show")
	case "status":
		return message.New("help.status")
	case "why":
		return message.New("help.why")
	case "history":
		return message.New("help.history")
	case "run":
		return message.New("help.run")
	case "try":
		return message.New("help.try")
	case "pause":
		return message.New("help.pause")
	case "resume":
		return message.New("help.resume")
	case "replay":
		return message.New("help.replay")
	case "quiet":
		return message.New("help.quiet")
	case "discard":
		return message.New("help.discard")
	case "mute":
		return message.New("help.mute")
	case "unmute":
		return message.New("help.unmute")
	case "alerts":
		return message.New("help.alerts")
	case "ack":
		return message.New("help.ack")
	case "usage":
		return message.New("help.usage")
	case "memory":
		return message.New("help.memory")
	case "forget":
		return message.New("help.forget")
	case "new":
		return message.New("help.new")
	case "doctor":
		return message.New("help.doctor")
	case "version":
		return message.New("help.version")
	case "undo":
		return message.New("help.undo")
	}
	return message.Quote(node.Help)
}

// formOf returns how a command is typed, as in "run JOB [--force]". Of the flags that take a value, it has those tagged shown.
func formOf(node *kong.Node) string {
	form := node.Name
	for _, argument := range node.Positional {
		if argument.Tag.Hidden {
			continue
		}
		name := strings.ToUpper(argument.Name)
		if argument.Required {
			form += " " + name
		} else {
			form += " [" + name + "]"
		}
	}
	for _, flag := range node.Flags {
		if flag.IsBool() {
			form += " [--" + flag.Name + "]"
		} else if flag.Tag.Has("shown") {
			form += " [--" + flag.Name + " " + flag.PlaceHolder + "]"
		}
	}
	return form
}

func (c Caller) help(model *kong.Application) Answer {
	var fields view.Fields
	for _, node := range model.Children {
		if c.may(node) {
			fields = append(fields, view.Field{Label: formOf(node), Value: c.say(helpOf(node))})
		}
	}
	answer := view.View{c.heading(message.New("help.title")), fields}
	if c.isOwner() {
		answer = append(answer, c.note(message.New("help.orSay")))
	}
	return Answer{View: answer}
}

// commands returns the names of those that the caller may give.
func (c Caller) commands(model *kong.Application) []string {
	names := []string{"help"}
	for _, node := range model.Children {
		if c.may(node) {
			names = append(names, node.Name)
		}
	}
	return names
}

// Unknown says that a word is none of these commands, and names the nearest: one that it is a slip for, or the start of.
func Unknown(word string, commands []string) error {
	meant := manifest.Suggest(word, commands)
	starts := func(name string) bool { return strings.HasPrefix(name, strings.ToLower(word)) }
	if at := slices.IndexFunc(commands, starts); meant == "" && at >= 0 && len(word) > 1 {
		meant = commands[at]
	}
	if meant == "" {
		return message.Error("cmd.unknown", "name", strconv.Quote(word))
	}
	return message.Error("cmd.didYouMean", "name", strconv.Quote(word), "meant", strconv.Quote(meant))
}
