package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
)

// baseline is the least that a scheduler could do: a timer and an HTTP call, with nothing stored.
type baseline struct {
	model  *llmtest.Server
	client *http.Client
}

func newBaseline() baseline {
	return baseline{llmtest.New(), &http.Client{Transport: &http.Transport{}}}
}

func (b baseline) close() {
	b.client.CloseIdleConnections()
	b.model.Close()
}

// call repeats one of Vigil's calls at slot, so many times at once, and returns how late the last came.
func (b baseline) call(ctx context.Context, slot time.Time, like llmtest.Call, count int) (late time.Duration, err error) {
	b.model.Forget()
	if err := sleepUntil(ctx, slot); err != nil {
		return 0, err
	}
	failures := make([]error, count)
	var calls sync.WaitGroup
	for i := range count {
		calls.Go(func() { failures[i] = b.post(ctx, like) })
	}
	calls.Wait()
	for _, call := range b.model.Calls() {
		late = max(late, call.At.Sub(slot))
	}
	return late, errors.Join(failures...)
}

func (b baseline) post(ctx context.Context, like llmtest.Call) error {
	var messages []map[string]string
	for _, m := range like.Messages {
		messages = append(messages, map[string]string{"role": m.Role, "content": m.Text})
	}
	body, err := json.Marshal(map[string]any{"model": like.Model, "max_tokens": like.MaxOutputTokens, "messages": messages})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.model.URL+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := b.client.Do(request)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the baseline's call got %s", response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

// syncedWrite times the adding of a page to a file in dir, until the disk has it.
func syncedWrite(dir string) (time.Duration, error) {
	f, err := os.OpenFile(filepath.Join(dir, "synced"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	_, err = f.Write(make([]byte, 4096))
	err = errors.Join(err, f.Sync())
	return time.Since(began), errors.Join(err, f.Close())
}
