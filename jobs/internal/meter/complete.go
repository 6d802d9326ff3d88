package meter

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/llm/openai"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// Complete asks for the next message, and goes to the fallbacks on a reply that failed or is of no use.
// Its error is an *OverBudget or a *fault.Error, which is Rejected only if the content is shown to be at fault.
func (a *Account) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	request.Messages = slices.Clone(request.Messages)
	for i := range request.Messages {
		request.Messages[i].Text = a.Snapshot.Env.Redact(request.Messages[i].Text)
	}
	var failures []*fault.Error
	for i, model := range a.Models {
		attempt, cancel := share(ctx, i < len(a.Models)-1)
		reply, err := a.complete(attempt, model, request)
		if errors.Is(err, openai.ErrMalformedCall) {
			reply, err = a.complete(attempt, model, request)
		}
		cancel()
		if err == nil {
			for j, failure := range failures {
				a.Watch(ctx, a.Snapshot, a.Models[j].ID, failure)
			}
			a.Watch(ctx, a.Snapshot, model.ID, nil)
			a.Models = a.Models[i:]
			a.Answered = model.ID
			return reply, nil
		}
		if _, over := errors.AsType[*OverBudget](err); over && failures == nil {
			return llm.Reply{}, err
		}
		failures = append(failures, fault.Of(err))
		if ctx.Err() != nil {
			break
		}
	}
	failure := combine(failures)
	failure.Rejected = len(failures) == len(a.Models) && a.contentAtFault(ctx, request, failures)
	failure.Shared = failure.Shared && !failure.Rejected
	return llm.Reply{}, failure
}

// share leaves half of the time for the fallbacks, so that a model that hangs does not take them with it.
func share(ctx context.Context, fallbacks bool) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok && fallbacks {
		return context.WithTimeout(ctx, time.Until(deadline)/2)
	}
	return context.WithCancel(ctx)
}

// complete makes one call to one model. A reply that is of no use is an error.
func (a *Account) complete(ctx context.Context, model workspace.Model, request llm.Request) (reply llm.Reply, err error) {
	request.Thinking = cmp.Or(request.Thinking, string(model.Thinking))
	request.Extra = model.Extra
	most := llm.Usage{Input: request.Tokens(), Output: request.MaxOutputTokens}
	err = a.call(ctx, model, most, func(p openai.Provider, id string, maxOutput int) (llm.Usage, error) {
		request.Model = id
		request.MaxOutputTokens = maxOutput
		reply, err = a.client.Complete(ctx, p, request)
		if err == nil && reply.Usage.Input+reply.Usage.Output == 0 {
			reply.Usage.Input = most.Input
			reply.Usage.Output = llm.Request{Messages: []llm.Message{reply.Message}}.Tokens()
		}
		return reply.Usage, err
	})
	if err != nil {
		return reply, err
	}
	return reply, reply.Check()
}

// contentAtFault reports whether every model's failure is shown to be due to what it was asked: by its
// provider's own code, or by the same call working without that. failures has one for each of Models.
func (a *Account) contentAtFault(ctx context.Context, request llm.Request, failures []*fault.Error) bool {
	hasNews := a.Kind != record.ChatWork && a.Kind != record.MemoryWork
	var doubtful []workspace.Model
	for i, failure := range failures {
		switch {
		case failure.Rejected:
		case hasNews && (errors.Is(failure, openai.ErrMaybeContent) || errors.Is(failure, llm.ErrEmpty)):
			doubtful = append(doubtful, a.Models[i])
		default:
			return false
		}
	}
	for _, model := range doubtful {
		if _, err := a.complete(ctx, model, withoutContent(request)); err != nil {
			return false
		}
	}
	return true
}

// withoutContent replaces what the person and the tools said. It keeps the settings,
// the tools and the turn's shape, so that a fault in any of those shows again.
func withoutContent(request llm.Request) llm.Request {
	request.Messages = slices.Clone(request.Messages)
	for i, m := range request.Messages {
		if m.Role == llm.User || m.Role == llm.ToolResult {
			request.Messages[i] = llm.Message{Role: m.Role, CallID: m.CallID, Text: prompts.Phrase("probe")}
		}
	}
	return request
}

// combine gives the first model's failure, and what else went wrong with its fallbacks.
func combine(failures []*fault.Error) *fault.Error {
	all := *failures[0]
	cause, hint := all.Cause, all.Hint
	told := []message.Message{cause}
	for _, f := range failures[1:] {
		next := f.Cause
		if !slices.Contains(told, next) {
			told = append(told, next)
			cause = message.New("meter.thenFallback", "first", cause, "next", next)
		}
		all.Retryable = all.Retryable || f.Retryable
		all.Err = errors.Join(all.Err, f.Err)
	}
	return all.Saying(cause, hint)
}

// Embed returns a vector for each text, from the settings' embedding model, which must be set.
// Its error is Rejected on the same terms as Complete's.
func (a *Account) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := a.embed(ctx, texts)
	if !errors.Is(err, openai.ErrMaybeContent) {
		return vectors, err
	}
	failure := *fault.Of(err)
	_, err = a.embed(ctx, []string{prompts.Phrase("probe")})
	failure.Rejected = err == nil
	failure.Shared = !failure.Rejected
	return nil, &failure
}

func (a *Account) embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	hidden := make([]string, len(texts))
	var most llm.Usage
	for i, text := range texts {
		hidden[i] = a.Snapshot.Env.Redact(text)
		most.Input += llm.Estimate(hidden[i])
	}
	err = a.call(ctx, *a.Snapshot.Settings.EmbeddingModel, most, func(p openai.Provider, id string, _ int) (usage llm.Usage, err error) {
		vectors, usage, err = a.client.Embed(ctx, p, id, hidden)
		if err == nil && usage.Input == 0 {
			usage.Input = most.Input
		}
		return usage, err
	})
	return vectors, err
}
