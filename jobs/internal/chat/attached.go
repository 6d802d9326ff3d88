package chat

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/docx"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/text/vtt"
)

const (
	// maxFiles and maxFileBytes bound the files of one message. The second is for all of them together.
	maxFiles, maxFileBytes = 10, 20 << 20
	// fetchTimeout bounds the download and the transcription of one message's files.
	fetchTimeout = 3 * time.Minute
	plainText    = "text/plain"
	// forwardedName is the name under which a long forwarded text is kept.
	forwardedName = "forwarded.txt"
)

// received is what came with a message.
type received struct {
	// heard is what the person said in each of their clips. It counts as their own words.
	heard []string
	// files are kept, with their text redacted.
	files []store.SentFile
	// quoted is forwarded text that is short enough to be shown whole. A longer one is among the files.
	quoted string
	// unread names each file that the model does not get, and notices tell the person why.
	unread  []string
	notices []message.Message
}

// receive fetches what came with the message, and keeps its files.
func (t *turn) receive(ctx context.Context, account *meter.Account) error {
	if t.Attached == nil {
		return nil
	}
	fetching, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	f := fetcher{host: t.Host, account: account, room: maxFileBytes}
	for _, file := range t.Attached.Files {
		content, err := f.read(fetching, file)
		spoken := file.Clip && t.Attached.Quoted == "" // A forwarded clip is someone else's words.
		switch {
		case err != nil && spoken:
			t.notices = append(t.notices, message.New("chat.clipUnheard", "error", err))
		case err != nil:
			t.notices = append(t.notices, message.New("chat.fileUnread", "name", file.Name, "error", err))
		case spoken:
			t.heard = append(t.heard, t.snapshot.Env.Redact(plain.Line(string(content))))
		case llm.CanSend(file.MediaType):
			t.files = append(t.files, store.SentFile{Name: file.Name, MediaType: file.MediaType, Data: content})
		default:
			t.files = append(t.files, t.textFile(file.Name, string(content)))
		}
		if err != nil {
			t.unread = append(t.unread, file.Name)
		}
	}
	if t.quoted = t.Attached.Quoted; llm.Estimate(t.quoted) > quotedTokens {
		t.files, t.quoted = append(t.files, t.textFile(forwardedName, t.quoted)), ""
	}
	if len(t.files) == 0 {
		return ctx.Err()
	}
	return t.Writer.Try(ctx, func(w *store.Tx) { w.KeepSentFiles(t.Turn, t.files, t.Now()) })
}

// textFile redacts the whole text, since a cut could leave half of a secret.
func (t *turn) textFile(name, text string) store.SentFile {
	return store.SentFile{Name: name, MediaType: plainText, At: t.Now(), Data: []byte(t.snapshot.Env.Redact(text))}
}

// unheard reports whether the message was nothing but clips, of which none could be heard.
func (t *turn) unheard() bool {
	a := t.Attached
	if a == nil || t.Text != "" || a.Quoted != "" || len(t.heard) > 0 {
		return false
	}
	return len(a.Files) > 0 && !slices.ContainsFunc(a.Files, func(f store.File) bool { return !f.Clip })
}

// fetcher reads one message's files, within maxFiles and maxFileBytes.
type fetcher struct {
	host    Host
	account *meter.Account
	count   int
	room    int64
}

// read returns an image or a PDF as it is, and the text of anything else.
func (f *fetcher) read(ctx context.Context, file store.File) ([]byte, error) {
	kind, _, _ := strings.Cut(file.MediaType, "/")
	switch f.count++; {
	case f.count > maxFiles:
		return nil, tooMany()
	case llm.CanSend(file.MediaType):
		return f.download(ctx, file)
	case file.Clip || kind == "audio":
		text, err := f.listen(ctx, file)
		return []byte(text), err
	case kind == "video" || kind == "image":
		return nil, message.Error("chat.fileType")
	}
	data, err := f.download(ctx, file)
	switch {
	case err != nil:
		return nil, err
	case file.MediaType == docx.MediaType || strings.EqualFold(path.Ext(file.Name), ".docx"):
		text, err := docx.Text(data)
		if err == nil && int64(len(text)) > f.room+int64(len(data)) {
			return nil, tooMany()
		}
		f.room -= int64(len(text) - len(data))
		return []byte(text), err
	case !utf8.Valid(data) || bytes.Contains(data, []byte{0}):
		return nil, message.Error("chat.fileType")
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// listen returns what is said in a file: by the messenger's transcript if there is one, and otherwise by a model.
func (f *fetcher) listen(ctx context.Context, file store.File) (string, error) {
	if strings.TrimSpace(file.Transcript) != "" {
		return file.Transcript, nil
	}
	var transcriptErr error
	if file.TranscriptAddress != "" {
		var cues []byte
		cues, transcriptErr = f.download(ctx, store.File{Name: file.Name, MediaType: vtt.MediaType, Address: file.TranscriptAddress})
		if text := vtt.Text(cues); text != "" {
			return text, nil
		}
	}
	model, found := f.account.Transcriber()
	if !found {
		return "", cmp.Or(transcriptErr, message.Error("chat.noTranscriber"))
	}
	audio, err := f.download(ctx, file)
	if err != nil {
		return "", err
	}
	text, err := f.account.Transcribe(ctx, model, llm.File{Name: file.Name, MediaType: file.MediaType, Data: audio})
	if err == nil && text == "" {
		return "", message.Error("chat.noSpeech")
	}
	return text, err
}

func (f *fetcher) download(ctx context.Context, file store.File) ([]byte, error) {
	switch {
	case file.Size > f.room:
		return nil, tooMany()
	case f.host.Download == nil:
		return nil, message.Error("chat.fileType")
	}
	data, err := f.host.Download(ctx, file, f.room)
	f.room -= int64(len(data))
	return data, err
}

func tooMany() error {
	return message.Error("chat.tooManyFiles", "files", maxFiles, "size", maxFileBytes>>20)
}
