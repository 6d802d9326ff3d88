package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

// This file gives a model news that is too long for one prompt: in pieces, each with the
// job's task, and then what it has written of them, to make one answer.

const (
	// PromptTokens is the largest prompt that is sent. One that a provider calls too long is halved, down to leastPrompt.
	PromptTokens, leastPrompt = 24_000, 1000
	// leastPiece is the least room that a piece is given, however long the rest of its prompt.
	leastPiece = 200
)

// piece is some lines of a section that the model has judged. It is stored until the run finishes, so that it is not paid for again.
type piece struct {
	// Lines counts them. First is a digest of the first, and Digest of all of them and the task.
	Lines  int          `json:"lines"`
	First  string       `json:"first"`
	Digest string       `json:"digest"`
	Answer agent.Answer `json:"answer"`
}

type pieceReader struct {
	*consultation
	// limit is the largest prompt that the provider is thought to take.
	limit  int
	judged []piece
	// failedOn has the lines of the piece on which the model has failed, if it has.
	failedOn map[string]bool
}

func newPieceReader(c *consultation) *pieceReader {
	reader := &pieceReader{consultation: c, limit: PromptTokens}
	_ = json.Unmarshal(c.run.Past.Progress.Pieces, &reader.judged) // It stays empty if there are none.
	return reader
}

// answer returns the model's answer to a prompt of any size.
func (pr *pieceReader) answer(ctx context.Context, p prompt) (agent.Answer, error) {
	p, err := pr.condense(ctx, p)
	if err != nil {
		return agent.Answer{}, err
	}
	if size := pr.size(ctx, p); size <= pr.limit || len(p.material) == 0 {
		answer, err := pr.ask(ctx, p, true)
		// A turn whose tools may have changed something is not begun again.
		acted := slices.ContainsFunc(pr.reads.Shown, func(call tool.Call) bool { return !call.Repeatable })
		if acted || len(p.material) == 0 || !pr.shrink(err, size) {
			return answer, err
		}
	}
	findings, err := pr.readPieces(ctx, p)
	if err != nil {
		return agent.Answer{}, err
	}
	return pr.merge(ctx, p, findings, len(toolNames(pr.run))+len(pr.run.Job.Spec.Payload.Skills) > 0)
}

// addTo returns one answer of an earlier one, and of the model's to more material.
func (pr *pieceReader) addTo(ctx context.Context, earlier agent.Answer, p prompt) (agent.Answer, error) {
	findings, err := pr.readPieces(ctx, p)
	if err != nil {
		return agent.Answer{}, err
	}
	return pr.merge(ctx, p, append(findings, earlier), false)
}

func (pr *pieceReader) size(ctx context.Context, p prompt) int {
	turn, _, _ := pr.turn(ctx, p, false) // The turn that is sent meets any error again.
	return turn.Request().Tokens()
}

// shrink lowers the limit if err says that a prompt of this size was too long, and reports whether it did.
func (pr *pieceReader) shrink(err error, size int) bool {
	if !errors.Is(err, llm.ErrTooLong) || min(size, pr.limit)/2 < leastPrompt {
		return false
	}
	pr.limit = min(size, pr.limit) / 2
	return true
}

// condense puts the model's own notes in place of each section that is past its maxTokens.
func (pr *pieceReader) condense(ctx context.Context, p prompt) (prompt, error) {
	p.material = slices.Clone(p.material)
	for i, s := range p.material {
		if s.maxTokens == 0 || llm.Estimate(s.text) <= s.maxTokens {
			continue
		}
		notes, err := agent.Condense(ctx, pr.run.Snapshot, pr.deps.Model, s.text, s.maxTokens)
		if err != nil {
			return p, err
		}
		p.material[i] = section{name: s.name, text: notes}
	}
	return p, nil
}

// readPieces has the model judge all of the material. The sections that are short go with every piece of the others.
func (pr *pieceReader) readPieces(ctx context.Context, p prompt) (findings []agent.Answer, err error) {
	bySize := slices.SortedStableFunc(slices.Values(p.material), func(a, b section) int { return len(a.text) - len(b.text) })
	short := 0
	for short < len(bySize)-1 && llm.Estimate(show(bySize[:short+1])) <= pr.limit/4 {
		short++
	}
	p.material = bySize[:short:short]
	for _, s := range bySize[short:] {
		for lines := llm.Lines(s.text, leastPiece*4); len(lines) > 0; {
			judged, err := pr.judge(ctx, p, s, lines)
			if err != nil {
				return nil, err
			}
			findings, lines = append(findings, judged.Answer), lines[judged.Lines:]
		}
	}
	return findings, nil
}

// judge returns the piece with which these lines of a section begin.
func (pr *pieceReader) judge(ctx context.Context, p prompt, s section, lines []string) (piece, error) {
	digest := func(count int) string { return reuse.Fingerprint(p.task, s.name, lines[:count]) }
	for _, earlier := range pr.judged {
		if earlier.Lines <= len(lines) && earlier.First == reuse.Fingerprint(lines[0]) && earlier.Digest == digest(earlier.Lines) {
			return earlier, nil
		}
	}
	p.note = agent.Join(p.note, prompts.Phrase("piece", s.name))
	if len(pr.run.Job.Spec.Payload.Tools) > 0 {
		p.note = agent.Join(p.note, prompts.Phrase("pieceForTools"))
	}
	rest := pr.size(ctx, p)
	for {
		count := max(llm.Fit(lines, max(pr.limit-rest, leastPiece)), 1)
		s.text = strings.Join(lines[:count], "\n")
		one := p
		one.material = append(slices.Clip(one.material), s)
		answer, err := pr.ask(ctx, one, false)
		if err == nil {
			judged := piece{Lines: count, First: reuse.Fingerprint(lines[0]), Digest: digest(count), Answer: answer}
			pr.judged = append(pr.judged, judged)
			return judged, nil
		}
		if !pr.shrink(err, rest+llm.Estimate(s.text)) {
			pr.failedOn = map[string]bool{}
			for _, line := range lines[:count] {
				pr.failedOn[line] = true
			}
			return piece{}, err
		}
	}
}

// merge makes one answer of those to the pieces. With tools, the model gets a last turn in which to use them.
func (pr *pieceReader) merge(ctx context.Context, p prompt, findings []agent.Answer, withTools bool) (agent.Answer, error) {
	spoken := slices.DeleteFunc(slices.Clone(findings), agent.Answer.Silent)
	if len(spoken) == 0 && (!withTools || len(pr.run.Job.Spec.Payload.Tools) == 0) {
		return soonestToEnd(findings, pr.run.Now), nil
	}
	if len(spoken) == 1 && !withTools {
		return spoken[0], nil
	}
	var texts []string
	for _, finding := range spoken {
		texts = append(texts, finding.Text)
	}
	joined := agent.Join(texts...)
	before := llm.Estimate(show(p.material))
	p.material, p.note = []section{{name: "parts", text: cmp.Or(joined, prompts.Phrase("nothing"))}}, prompts.Phrase("findings")

	var answer agent.Answer
	var err error
	switch size := pr.size(ctx, p); {
	case size <= pr.limit:
		answer, err = pr.ask(ctx, p, withTools)
	case llm.Estimate(joined) < before*3/4:
		answer, err = pr.answer(ctx, p)
	default: // Another round would be no shorter.
		answer.Text = "NO_REPLY"
	}
	// What a piece has found is not lost to a silence at the end, unless tools may have dealt with it.
	acted := withTools && len(pr.reads.Shown) > 0
	if err == nil && answer.Silent() && len(spoken) > 0 && !acted {
		answer = spoken[0]
		answer.Text = joined
	}
	return answer, err
}

// soonestToEnd returns the one of some silences that the model has said holds for the shortest time.
func soonestToEnd(silences []agent.Answer, now time.Time) agent.Answer {
	ends := func(a agent.Answer) time.Time {
		until, err := a.Until.Time(now)
		if err != nil {
			return now
		}
		return cmp.Or(until, store.Forever())
	}
	return slices.MinFunc(silences, func(a, b agent.Answer) int { return ends(a).Compare(ends(b)) })
}
