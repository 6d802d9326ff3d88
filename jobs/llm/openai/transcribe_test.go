package openai

import (
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/llmtest"
)

func TestTranscribe(t *testing.T) {
	server, p := fake(t, true)
	server.Transcription(func(audio llmtest.Audio) llmtest.Reply {
		return llmtest.Say(audio.Model + " " + audio.Name + " " + string(audio.Data) + "\n")
	})
	for _, c := range []struct{ name, mediaType, sent string }{
		{"語音訊息", "audio/mp4", "audio.m4a"},
		{"Clip at 9.30", "audio/webm;codecs=opus", "audio.webm"},
		{"memo", "audio/x-wav", "audio.wav"},
		{"Memo.MP3", "application/octet-stream", "audio.mp3"},
	} {
		text, used, err := newClient(t).Transcribe(t.Context(), p, "ears", llm.File{Name: c.name, MediaType: c.mediaType, Data: []byte("咖啡豆")})
		assert.NoError(t, err)
		equal(t, text, "ears "+c.sent+" 咖啡豆")
		equal(t, used.Input, 2)
	}
}

func TestATranscriptionThatFails(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, hint string
		retryable  bool
	}{
		{401, `{}`, "secret set ACME_KEY", false},
		{429, `{}`, "wait", true},
		{413, `<html>`, "shorter clip", false},
		{400, `{"error":{"message":"Invalid file format."}}`, "transcribes audio", false},
		{200, `{}`, "baseURL", false},
	} {
		url, _ := canned(t, c.status, c.body)
		_, _, err := newClient(t).Transcribe(t.Context(), acme(url, false), "ears", llm.File{MediaType: "audio/mp4"})
		assert.Contains(t, fault.Of(err).Hint.String(), c.hint)
		equal(t, fault.Of(err).Retryable, c.retryable)
	}
}
