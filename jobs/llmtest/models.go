package llmtest

import (
	"encoding/json"
	"net/http"
	"slices"
)

// serveModels lists two models. A call may name any other too.
func serveModels(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, object{"object": "list", "data": []object{{"id": "smart"}, {"id": "cheap"}}})
}

func (s *Server) serveEmbeddings(w http.ResponseWriter, r *http.Request) {
	var body struct{ Input []string }
	if json.NewDecoder(r.Body).Decode(&body) != nil || len(body.Input) == 0 || slices.Contains(body.Input, "") {
		writeError(w, Reply{Status: http.StatusBadRequest, Text: "input must be a list of texts, none of them empty"})
		return
	}
	s.mu.Lock()
	embedding := s.embedding
	s.mu.Unlock()

	data, used := make([]object, len(body.Input)), 0
	for i, text := range body.Input {
		vector := embedding(text)
		if vector == nil {
			writeError(w, Fail(http.StatusServiceUnavailable))
			return
		}
		data[i] = object{"object": "embedding", "index": i, "embedding": vector}
		used += tokens(len(text))
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": data, "usage": object{"prompt_tokens": used, "total_tokens": used}})
}

func letterCounts(text string) []float32 {
	vector := make([]float32, 64)
	for _, r := range text {
		vector[int(r)%len(vector)]++
	}
	return vector
}
