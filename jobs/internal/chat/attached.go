package chat

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

const (
	// maxFiles and maxFileBytes bound the files of one message. The second is for all of them together.
	maxFiles, maxFileBytes = 10, 20 << 20
	// These cap what a turn is shown of its text files together, of what was forwarded, and of someone else's thread.
	fileTokens, quotedTokens, threadTokens = 12_000, 4000, 3000
	downloadTimeout                        = time.Minute
)

// outside is what a turn is shown that others may have written. It lasts for that turn alone.
type outside struct {
	text  string
	files []llm.File
	// unread tells the person of each file that the model does not get.
	unread []message.Message
}

// readOutside fetches the thread that the message is in, and what came with it.
func (t *turn) readOutside(ctx context.Context, root store.Post) outside {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	var o outside
	if !t.Direct && t.Thread != t.TS && root.ID == 0 {
		o.text = t.readThread(ctx)
	}
	if t.Attached == nil {
		return o
	}
	if t.Attached.Quoted != "" {
		o.text = agent.Join(o.text, agent.Data("forwarded", agent.Clip(t.Attached.Quoted, quotedTokens)))
	}
	room := int64(maxFileBytes)
	for i, file := range t.Attached.Files {
		data, err := t.download(ctx, file, i, room)
		room -= int64(len(data))
		switch {
		case err != nil:
			o.unread = append(o.unread, message.New("chat.fileUnread", "name", file.Name, "error", err))
			o.text = agent.Join(o.text, prompts.Phrase("fileUnread", agent.Value(file.Name)))
		case llm.CanSend(file.MediaType):
			o.files = append(o.files, llm.File{Name: file.Name, MediaType: file.MediaType, Data: data})
		default:
			// Secrets are redacted before the cut, which could leave half of one.
			text := t.snapshot.Env.Redact(strings.TrimPrefix(string(data), "\ufeff"))
			o.text = agent.Join(o.text, agent.Data("file", file.Name+"\n"+agent.Clip(text, fileTokens/min(len(t.Attached.Files), maxFiles))))
		}
	}
	return o
}

// download returns an image, a PDF or UTF-8 text. place is the file's among those of its message.
func (t *turn) download(ctx context.Context, file store.File, place int, room int64) ([]byte, error) {
	kind, _, _ := strings.Cut(file.MediaType, "/")
	switch {
	case place >= maxFiles || file.Size > room:
		return nil, message.Error("chat.tooManyFiles", "files", maxFiles, "size", maxFileBytes>>20)
	case t.Host.Download == nil, !llm.CanSend(file.MediaType) && slices.Contains([]string{"audio", "video", "image"}, kind):
		return nil, message.Error("chat.fileType")
	}
	data, err := t.Host.Download(ctx, file, room)
	if err == nil && !llm.CanSend(file.MediaType) && (!utf8.Valid(data) || bytes.Contains(data, []byte{0})) {
		return nil, message.Error("chat.fileType")
	}
	return data, err
}

// readThread shows a thread's first message, and as many of the latest before this one as fit. Without it, the turn goes on.
func (t *turn) readThread(ctx context.Context) string {
	channels := t.Channels()
	if channels == nil {
		return ""
	}
	said, err := channels.Thread(ctx, t.Channel, t.Thread)
	if err != nil {
		t.Log.Warn("a thread could not be read", "error", err)
		return prompts.Phrase("threadUnread")
	}
	var lines []string
	for _, each := range said {
		if each.TS != t.TS {
			lines = append(lines, agent.Clip(t.snapshot.Env.Redact(each.Name+": "+each.Text), threadTokens/3))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	for llm.Fit(lines, threadTokens) < len(lines) {
		lines = slices.Delete(lines, 1, 2)
	}
	return prompts.Phrase("othersThread", agent.Data("thread", strings.Join(lines, "\n")))
}
