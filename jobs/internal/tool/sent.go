package tool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/prompts"
)

// nameTokens caps the name of a sent file.
const nameTokens = 60

var errNoSuchSentFile = fmt.Errorf(`no such file was sent here in the last %d days, or newer ones have taken its room. To list them, read "."`,
	int(store.SentFilesKept.Hours()/24))

// AddSent lets readFile read a file by its name, and returns the file under that name: one
// line with no slash, and numbered if a file that was added earlier has it already.
func (ts *Toolset) AddSent(file store.SentFile) store.SentFile {
	name, _ := llm.Cut(agent.Defang(plain.Line(strings.ReplaceAll(file.Name, "/", "_"))), nameTokens)
	name = cmp.Or(strings.Trim(name, ". "), "unnamed")
	file.Name = name
	for n := 2; ts.sentNamed(file.Name) >= 0; n++ {
		file.Name = fmt.Sprintf("%s (%d)", name, n)
	}
	ts.sent = append(ts.sent, file)
	return file
}

func (ts *Toolset) sentNamed(name string) int {
	return slices.IndexFunc(ts.sent, func(f store.SentFile) bool { return f.Name == name })
}

// HasSent reports whether there is a sent file to read.
func (ts *Toolset) HasSent() bool { return len(ts.sent) > 0 }

// ListSent names as many of the sent files as fit in so many tokens. It is empty if there are none.
func (ts *Toolset) ListSent(tokens int) string {
	var lines []string
	for _, f := range ts.sent {
		lines = append(lines, "["+agent.Stamp(f.At, ts.now().Location())+"] "+f.Name)
	}
	if len(lines) == 0 {
		return ""
	}
	shown := max(llm.Fit(lines, tokens), 1)
	text := prompts.Phrase("sentFiles", agent.Data("names", strings.Join(lines[:shown], "\n")))
	if shown < len(lines) {
		text += "\n" + prompts.Phrase("moreSentFiles", len(lines)-shown)
	}
	return text
}

// ShowSent gives a file that has its Data from a line on, within so many tokens, and says where to read on.
func ShowSent(file store.SentFile, offset, tokens int) (output agent.Output, err error) {
	if llm.CanSend(file.MediaType) {
		return agent.Output{
			Text:  prompts.Phrase("attachedFile", agent.Value(file.Name)),
			Files: []llm.File{{Name: file.Name, MediaType: file.MediaType, Data: file.Data}},
		}, nil
	}
	if output, err = linesFrom("file", string(file.Data), offset, tokens); err == nil {
		output.Text = prompts.Phrase("sentFile", agent.Value(file.Name), output.Text)
	}
	return output, err
}

func (ts *Toolset) readSent(ctx context.Context, file store.SentFile, offset int) (agent.Output, error) {
	if file.Data == nil {
		var kept bool
		if err := ts.Memory.DB.Read(ctx, func(r *store.Reader) { file.Data, kept = r.SentFileData(file.ID) }); err != nil || !kept {
			return agent.Output{}, cmp.Or(err, errNoSuchSentFile)
		}
	}
	return ShowSent(file, offset, pageTokens-nameTokens)
}

// readInChat reads a sent file or else, in an owner's DM alone, their notes.
func (ts *Toolset) readInChat(ctx context.Context, a readArguments) (agent.Output, error) {
	if at := ts.sentNamed(a.Path); at >= 0 {
		return ts.readSent(ctx, ts.sent[at], a.Offset)
	}
	var sent string
	if a.Path == "." || a.Path == "" {
		sent = ts.ListSent(pageTokens / 2)
	}
	if ts.Memory.Owner == "" {
		if sent == "" {
			return agent.Output{}, errNoSuchSentFile
		}
		return agent.Output{Text: sent}, nil
	}
	output, err := ts.readFromDisk(ctx, a)
	output.Text = agent.Join(sent, output.Text)
	return output, err
}
