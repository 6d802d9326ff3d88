package chat

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/store"
)

func TestWhichMessagesOneTurnAnswersTogether(t *testing.T) {
	line := func(speaker, text, quoted string, files ...store.File) store.Turn {
		return store.Turn{Speaker: speaker, Channel: "C1", Text: text, Attached: &store.Attached{Quoted: quoted, Files: files}}
	}
	large := store.File{Size: maxFileBytes/2 + 1}
	for name, c := range map[string]struct {
		first, next store.Turn
		want        bool
	}{
		"two lines":               {line("ada", "a", ""), line("ada", "b", ""), true},
		"a file and a line":       {line("ada", "", "", large), line("ada", "b", ""), true},
		"two people's":            {line("ada", "a", ""), line("bo", "b", ""), false},
		"too many bytes":          {line("ada", "", "", large), line("ada", "", "", large), false},
		"too many files":          {line("ada", "", "", make([]store.File, maxFiles)...), line("ada", "", "", store.File{}), false},
		"too many words":          {line("ada", "a", ""), line("ada", strings.Repeat("字", gatheredTokens+1), ""), false},
		"a forward and then clip": {line("ada", "", "Bo: hello"), line("ada", "", "", store.File{Clip: true}), false},
	} {
		_, fits := merge(c.first, c.next)
		assert.Equal(t, name, fits, c.want)
	}
}
