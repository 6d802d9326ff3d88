package llmtest

import (
	"io"
	"net/http"
	"path"
	"slices"
)

// Audio is a request for a transcript.
type Audio struct {
	Model, Name string
	Data        []byte
}

// Transcription sets what is heard in audio: a Reply's Text, or its failure. By default that is the audio's own bytes.
func (s *Server) Transcription(hear func(Audio) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hear = hear
}

// serveTranscription tells the format by the file's name, as OpenAI does.
func (s *Server) serveTranscription(w http.ResponseWriter, r *http.Request) {
	file, header, err := r.FormFile("file")
	audio := Audio{Model: r.FormValue("model")}
	if err == nil {
		audio.Name = header.Filename
		audio.Data, err = io.ReadAll(file)
	}
	formats := []string{".flac", ".m4a", ".mp3", ".mp4", ".mpeg", ".mpga", ".oga", ".ogg", ".wav", ".webm"}
	if err != nil || audio.Model == "" || !slices.Contains(formats, path.Ext(audio.Name)) {
		writeError(w, Reply{Status: http.StatusBadRequest, Text: "a model and a file of a supported format are needed"})
		return
	}
	s.mu.Lock()
	hear := s.hear
	s.mu.Unlock()

	reply := hear(audio)
	switch {
	case reply.Drop:
		panic(http.ErrAbortHandler)
	case reply.Status != 0:
		writeError(w, reply)
	case reply.NoUsage:
		writeJSON(w, http.StatusOK, object{"text": reply.Text})
	default:
		input, output := tokens(len(audio.Data)), tokens(len(reply.Text))
		usage := object{"type": "tokens", "input_tokens": input, "output_tokens": output, "total_tokens": input + output}
		writeJSON(w, http.StatusOK, object{"text": reply.Text, "usage": usage})
	}
}
