package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// stepSite is a web site that keeps each request waiting until the benchmark answers it.
// So the benchmark knows the moment at which a job has done one look and begins the next.
type stepSite struct {
	url string
	// close refuses the requests that wait. A program that reads the site cannot stop before that.
	close func()
	// requests has a channel for the body of each request that waits.
	requests chan chan<- string
}

func newStepSite(contentType string) *stepSite {
	requests, closed := make(chan chan<- string), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		answer := make(chan string, 1)
		select {
		case requests <- answer:
		case <-closed:
		}
		select {
		case body := <-answer:
			w.Header().Set("Content-Type", contentType)
			_, _ = io.WriteString(w, body) // The bot reports a broken read.
		case <-closed:
			w.WriteHeader(http.StatusGone)
		}
	}))
	return &stepSite{url: server.URL, requests: requests, close: sync.OnceFunc(func() {
		close(closed)
		server.Close()
	})}
}

// next waits for a request, and returns the channel that takes its answer.
func (s *stepSite) next(ctx context.Context) (chan<- string, error) {
	return receive(ctx, s.requests)
}
