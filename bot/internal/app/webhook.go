package app

import (
	"bytes"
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
	"sync"
	"time"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	maxHookBody = 1 << 20
	// maxSignedBody is the most that GitHub sends. So much is read of a body that is too large, to see who sent it.
	maxSignedBody = 25 << 20
	// refusalNotices is the least time between two notices of a job's events that were refused.
	refusalNotices = 24 * time.Hour
)

// hooks serves the webhooks.
type hooks struct {
	*process
	mu sync.Mutex
	// toldAt is when each notice of a refused event was last given.
	toldAt map[message.Message]time.Time
}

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
		// Sentry gives each retry a new Request-ID.
		return verifier{proof: header("Sentry-Hook-Signature"), signs: true, idHeader: "Sentry-Hook-Signature", hint: "the key of Sentry-Hook-Signature"}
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
func (v verifier) accepts(r *http.Request, body io.Reader, secret string) bool {
	want := secret
	if v.signs {
		mac := hmac.New(sha256.New, []byte(secret))
		_, _ = io.Copy(mac, body) // A part of the body does not have its signature.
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
func (p *hooks) hook(w http.ResponseWriter, r *http.Request) {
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
	body, err := io.ReadAll(io.LimitReader(r.Body, maxHookBody+1))
	fromGitHub := job.Spec.Webhook.Verify == manifest.VerifyGitHub
	switch {
	case len(body) > maxHookBody:
		if sender.accepts(r, io.LimitReader(io.MultiReader(bytes.NewReader(body), r.Body), maxSignedBody), secret) {
			p.tellOfRefusal(r.Context(), job, message.New("serving.hookTooLarge", "job", job.ID))
		}
		http.Error(w, "the body is over the limit of 1 MiB", http.StatusRequestEntityTooLarge)
	case err != nil:
		http.Error(w, "the body did not arrive whole", http.StatusBadRequest)
	case !sender.accepts(r, bytes.NewReader(body), secret):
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
func (p *hooks) acceptEvent(ctx context.Context, w http.ResponseWriter, job *workspace.Job, event, delivery string) {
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
		p.tellOfRefusal(ctx, job, message.New("serving.hookBacklog", "job", job.ID))
		w.Header().Set("Retry-After", "60")
		http.Error(w, err.Error(), http.StatusTooManyRequests)
	case err != nil:
		p.engine.Log().Error("a webhook's event was not stored", "job", job.ID, "error", err)
		http.Error(w, notStored, http.StatusServiceUnavailable)
	default:
		answerJSON(w, http.StatusAccepted, fmt.Sprintf(`{"id":%d}`, id))
	}
}

// tellOfRefusal tells a job's owner of an event that was turned away, since few senders try again or tell anyone.
func (p *hooks) tellOfRefusal(ctx context.Context, job *workspace.Job, notice message.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.engine.Now()
	if now.Sub(p.toldAt[notice]) < refusalNotices {
		return
	}
	if err := p.engine.NotifyUser(ctx, job.Owner, notice); err != nil {
		p.engine.Log().Error("the owner could not be told of a refused event", "job", job.ID, "error", err)
		return
	}
	p.toldAt[notice] = now
}

func answerJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body+"\n")
}
