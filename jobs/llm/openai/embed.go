package openai

import (
	"context"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
)

// Embed returns a vector for each text, in order, from one request.
func (c *Client) Embed(ctx context.Context, p Provider, model string, texts []string) ([][]float32, llm.Usage, error) {
	if len(texts) == 0 {
		return nil, llm.Usage{}, nil
	}
	var answer struct {
		Data []struct {
			Index     int
			Embedding []float32
		}
		Usage usage
	}
	err := c.exchange(ctx, p, &answer, func(ctx context.Context, options []option.RequestOption) error {
		service := openai.NewEmbeddingService()
		_, err := service.New(ctx, openai.EmbeddingNewParams{
			Model: model,
			Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts},
		}, options...)
		return err
	})
	if err != nil {
		return nil, llm.Usage{}, err
	}
	vectors := make([][]float32, len(texts))
	for _, item := range answer.Data {
		if 0 <= item.Index && item.Index < len(vectors) {
			vectors[item.Index] = item.Embedding
		}
	}
	if slices.ContainsFunc(vectors, func(vector []float32) bool { return len(vector) == 0 }) {
		return nil, llm.Usage{}, p.unusable(message.New("provider.fewEmbeddings", "provider", p.Name))
	}
	return vectors, answer.Usage.counted(), nil
}
