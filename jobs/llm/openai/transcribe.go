package openai

import (
	"bytes"
	"context"
	"errors"
	"path"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
)

// Transcribe returns what is said in an audio file, which is "" if nothing is. The usage is zero for a model that is billed by the minute.
func (c *Client) Transcribe(ctx context.Context, p Provider, model string, file llm.File) (string, llm.Usage, error) {
	var answer struct {
		Text  *string
		Usage usage
	}
	err := c.exchange(ctx, p, &answer, func(ctx context.Context, options []option.RequestOption) error {
		service := openai.NewAudioTranscriptionService()
		upload := openai.File(bytes.NewReader(file.Data), "audio"+audioExtension(file), file.MediaType)
		_, err := service.New(ctx, openai.AudioTranscriptionNewParams{Model: model, File: upload}, options...)
		return err
	})
	used := answer.Usage.counted()
	switch {
	case errors.Is(err, llm.ErrTooLong):
		return "", used, fault.Error{Err: llm.ErrTooLong}.Saying(fault.Of(err).Cause, message.New("provider.cure.shorterClip"))
	case errors.Is(err, ErrMaybeContent), errors.Is(err, errNotTaken):
		return "", used, fault.New(fault.Of(err).Cause, message.New("provider.cure.audio"))
	case err != nil:
		return "", used, err
	case answer.Text == nil:
		return "", used, p.unusable(message.New("provider.noTranscript", "provider", p.Name))
	}
	return p.withoutKey(strings.TrimSpace(*answer.Text)), used, nil
}

// audioExtension returns the extension by which a provider tells the file's format. A clip's own name may have none.
func audioExtension(file llm.File) string {
	mediaType, _, _ := strings.Cut(file.MediaType, ";")
	_, format, _ := strings.Cut(mediaType, "/")
	switch format = strings.TrimPrefix(format, "x-"); format {
	case "mp4", "m4a":
		return ".m4a"
	case "mpeg", "mp3":
		return ".mp3"
	case "flac", "ogg", "wav", "webm":
		return "." + format
	}
	return strings.ToLower(path.Ext(file.Name))
}
