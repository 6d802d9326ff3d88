package main

import (
	"context"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/workspace"
)

type completion struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completion) Help() string {
	return "Add this to ~/.zshrc, after compinit:\n\n\tsource <(vigil completion zsh)"
}

func (c completion) answer(context.Context, *shell) (command.Answer, error) {
	script := map[string]string{
		"bash": `_vigil() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$(printf %q "$word")"); done < <(vigil complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _vigil vigil`,
		"zsh": `_vigil() {
  local -a found=(${(f)"$(vigil complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _vigil vigil`,
		"fish": `complete -c vigil -a '(vigil complete (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
	}[c.Shell]
	return command.Answer{View: view.View{view.Text(script)}}, nil
}

// complete prints what may stand in place of the last word.
type complete struct {
	Words []string `arg:"" optional:""`
}

func (c complete) answer(_ context.Context, sh *shell) (command.Answer, error) {
	if len(c.Words) == 0 {
		c.Words = []string{""}
	}
	node, typed := sh.parser.Model.Node, c.Words[len(c.Words)-1]
	for i, word := range c.Words[:len(c.Words)-1] {
		if at := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == word }); at >= 0 {
			node = node.Children[at]
		} else if word == "-C" && i+2 == len(c.Words) {
			return command.Answer{}, nil
		} else if word == "-C" {
			sh.dir = kong.ExpandPath(c.Words[i+1])
		}
	}
	found := slices.DeleteFunc(candidates(node, sh.dir, strings.HasPrefix(typed, "-")), func(word string) bool { return !strings.HasPrefix(word, typed) })
	slices.Sort(found)
	return command.Answer{View: view.View{view.Text(strings.Join(found, "\n"))}}, nil
}

func candidates(node *kong.Node, dir string, flags bool) (words []string) {
	switch {
	case flags:
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			words = append(words, "--"+flag.Name)
		}
	case len(node.Positional) > 0 && node.Positional[0].Name == "job":
		files, _ := workspace.Read(dir) // a folder that cannot be read has none to offer
		for path := range files {
			if id, isJob := workspace.JobID(path); isJob {
				words = append(words, id)
			}
		}
	case len(node.Positional) > 0 && node.Positional[0].Enum != "":
		words = node.Positional[0].EnumSlice()
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				words = append(words, child.Name)
			}
		}
	}
	return words
}
