package app

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

const maxHookBody = 1 << 20

// verifier is how one kind of sender shows that it has a webhook's secret, and names its deliveries.
type verifier struct {
	// proof returns what the request gives: the secret itself or, with signs, its body's signature.
	proof func(*http.Request) string
	// signs says that the proof is the HMAC-SHA256 of the body, in hexadecimal after prefix.
	signs  bool
	prefix string
	// idHeader has the same value each time that a delivery is sent.
	idHeader string
	// cure tells a sender that is refused what to send.
	hint string
}

func verifierOf(verify manifest.Verify) verifier {
	header := func(name string) func(*http.Request) string {
		return func(r *http.Request) string { return r.Header.Get(name) }
	}
	switch verify {
	case manifest.VerifyGitHub:
		return verifier{proof: header("X-Hub-Signature-256"), signs: true, prefix: "sha256=", idHeader: "X-GitHub-Delivery", hint: "the key of X-Hub-Signature-256"}
	case manifest.VerifySentry:
		return verifier{proof: header("Sentry-Hook-Signature"), signs: true, idHeader: "Request-ID", hint: "the key of Sentry-Hook-Signature"}
	case manifest.VerifyGitLab:
		return verifier{proof: header("X-Gitlab-Token"), idHeader: "Idempotency-Key", hint: "X-Gitlab-Token: …"}
	case manifest.VerifyURL:
		return verifier{proof: func(r *http.Request) string { return r.URL.Query().Get("token") }, idHeader: "Idempotency-Key", hint: "?token=…"}
	default:
		return verifier{proof: bearerToken, idHeader: "Idempotency-Key", hint: "Authorization: Bearer …"}
	}
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}

// accepts reports whether a request proves the secret. One that is not set accepts nothing.
func (v verifier) accepts(r *http.Request, body []byte, secret string) bool {
	want := secret
	if v.signs {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		want = v.prefix + hex.EncodeToString(mac.Sum(nil))
	}
	// Comparing hashes keeps the secret's length from showing in the time taken.
	wantSum := sha256.Sum256([]byte(want))
	gotSum := sha256.Sum256([]byte(v.proof(r)))
	return secret != "" && hmac.Equal(wantSum[:], gotSum[:])
}

// deliveryID returns what is the same each time that a delivery is sent, or "" if its sender gives nothing.
func (v verifier) deliveryID(r *http.Request, body []byte) string {
	if id := r.Header.Get(v.idHeader); id != "" {
		return id
	}
	// An older GitLab sends only this, and events that cause each other share it.
	if id := r.Header.Get("X-Gitlab-Event-UUID"); id != "" {
		return id + "\n" + string(body)
	}
	return ""
}

func (v verifier) refuse(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	http.Error(w, "send the value of the job's webhook.tokenEnv, which must be set, as "+v.hint, http.StatusUnauthorized)
}

// hook checks who sent an event, and hands it to the engine.
func (p *process) hook(w http.ResponseWriter, r *http.Request) {
	snapshot := p.engine.Snapshot()
	job := snapshot.Job(r.PathValue("job"))
	if job == nil || job.Spec.Webhook == nil || !job.Spec.Enabled {
		http.Error(w, "no enabled job of that name has a [webhook]", http.StatusNotFound)
		return
	}
	secret := snapshot.Env.Get(job.Spec.Webhook.TokenEnv)
	sender := verifierOf(job.Spec.Webhook.Verify)
	// A stranger's body is read only where the proof depends on it.
	if !sender.signs && !sender.accepts(r, nil, secret) {
		sender.refuse(w)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxHookBody))
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	fromGitHub := job.Spec.Webhook.Verify == manifest.VerifyGitHub
	switch {
	case tooLarge:
		http.Error(w, "the body is over the limit of 1 MiB", http.StatusRequestEntityTooLarge)
	case err != nil:
		http.Error(w, "the body did not arrive whole", http.StatusBadRequest)
	case !sender.accepts(r, body, secret):
		sender.refuse(w)
	case fromGitHub && r.Header.Get("X-GitHub-Event") == "ping":
		answerJSON(w, http.StatusOK, `{"ping":true}`)
	case fromGitHub:
		p.acceptEvent(r.Context(), w, job, gitHubEvent(string(body)), sender.deliveryID(r, body))
	default:
		p.acceptEvent(r.Context(), w, job, string(body), sender.deliveryID(r, body))
	}
}

// gitHubEvent takes the JSON out of the form in which GitHub sends it by default.
func gitHubEvent(body string) string {
	encoded, isForm := strings.CutPrefix(body, "payload=")
	event, err := url.QueryUnescape(encoded)
	if !isForm || err != nil {
		return body
	}
	return event
}

// acceptEvent acknowledges an event only once it is stored where the leader finds it.
func (p *process) acceptEvent(ctx context.Context, w http.ResponseWriter, job *workspace.Job, event, delivery string) {
	const notStored = "the event was not stored: send it again"
	// Only a shared database is sure to be the one that another process leads from.
	if !p.engine.Serving() && !p.engine.Database().Shared {
		http.Error(w, notStored, http.StatusServiceUnavailable)
		return
	}
	id, err := p.engine.Hook(ctx, job, event, delivery)
	switch {
	case errors.Is(err, jobs.ErrRedelivered):
		answerJSON(w, http.StatusOK, `{"duplicate":true}`)
	case errors.Is(err, jobs.ErrBacklog):
		w.Header().Set("Retry-After", "60")
		http.Error(w, err.Error(), http.StatusTooManyRequests)
	case err != nil:
		p.engine.Log().Error("a webhook's event was not stored", "job", job.ID, "error", err)
		http.Error(w, notStored, http.StatusServiceUnavailable)
	default:
		answerJSON(w, http.StatusAccepted, fmt.Sprintf(`{"id":%d}`, id))
	}
}

func answerJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body+"\n")
}
