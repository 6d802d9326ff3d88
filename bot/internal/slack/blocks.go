package slack

import (
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
)

const (
	// elementSize is what an element counts for beyond its text.
	elementSize = 16
	maxCompact  = 120
)

// sized is a block, with its share of a message's or view's size.
type sized struct {
	block slackapi.Block
	size  int
}

// span is a run of text in one style. Views are shown as rich text, in which
// nothing is markup: mrkdwn would set a part of "0 * * * *" in bold.
type span struct {
	text string
	bold bool
}

func render(block view.Block, language message.Language) []sized {
	switch b := block.(type) {
	case view.Heading:
		return each(clip(string(b), maxHeader), func(s string) slackapi.Block { return slackapi.NewHeaderBlock(plain(s)) })
	case view.Text:
		return richText([]span{{text: string(b)}})
	case view.Note:
		return each(string(b), note)
	case view.Code:
		return each(string(b), preformatted)
	case view.Chart:
		return drawChart(b)
	case view.Table, view.Bars:
		return each(console.Plain(view.View{b}), preformatted) // laid out as in a terminal
	case view.Fields:
		var spans []span
		for _, f := range b {
			spans = append(spans, span{f.Label, true}, span{text: "  " + f.Value + "\n"})
		}
		return richText(spans)
	case view.Entry:
		blocks := richText([]span{{mark(b.Tone) + b.Title, true}, {text: "\n" + strings.Join(b.Lines, "\n")}})
		if len(b.Buttons) > 0 {
			blocks = append(blocks, sized{controls(b.Buttons, nil, language)[0], 3 * elementSize * len(b.Buttons)})
		}
		return blocks
	}
	return nil
}

// compact gives an entry one line and no buttons.
func compact(e view.Entry) []span {
	return []span{
		{mark(e.Tone) + clip(e.Title, maxCompact), true},
		{text: "  " + clip(strings.Join(e.Lines, " · "), maxCompact) + "\n"},
	}
}

func mark(tone view.Tone) string {
	switch tone {
	case view.Good:
		return "🟢 "
	case view.Quiet:
		return "⚪ "
	case view.Waiting:
		return "⏳ "
	case view.Warning:
		return "🟡 "
	case view.Bad:
		return "🔴 "
	default:
		return ""
	}
}

// each makes as many blocks of text as it needs: none of blank text, which Slack refuses.
func each(text string, block func(string) slackapi.Block) []sized {
	var blocks []sized
	for _, piece := range chunks(text, maxText) {
		if strings.TrimSpace(piece) != "" {
			blocks = append(blocks, sized{block(strings.TrimSuffix(piece, "\n")), size(piece) + elementSize})
		}
	}
	return blocks
}

// richText packs spans into as many blocks as they need, with a bold one on the same block as the next.
func richText(spans []span) []sized {
	var blocks []sized
	var elements []slackapi.RichTextSectionElement
	used := 0
	flush := func() {
		if len(elements) > 0 {
			blocks = append(blocks, sized{slackapi.NewRichTextBlock("", slackapi.NewRichTextSection(elements...)), used})
		}
		elements, used = nil, 0
	}
	for i, s := range spans {
		var style *slackapi.RichTextSectionTextStyle
		if s.bold {
			style = &slackapi.RichTextSectionTextStyle{Bold: true}
		}
		if i == len(spans)-1 {
			s.text = strings.TrimRight(s.text, " \n")
		}
		for j, piece := range chunks(s.text, maxText) {
			if (s.bold || j > 0) && used+size(piece) > maxText {
				flush()
			}
			elements = append(elements, slackapi.NewRichTextSectionTextElement(inert(piece), style))
			used += size(piece) + elementSize
		}
	}
	flush()
	return blocks
}

func preformatted(text string) slackapi.Block {
	return slackapi.NewRichTextBlock("", &slackapi.RichTextPreformatted{
		Type:     slackapi.RTEPreformatted,
		Elements: []slackapi.RichTextSectionElement{slackapi.NewRichTextSectionTextElement(inert(text), nil)},
	})
}

func note(text string) slackapi.Block { return slackapi.NewContextBlock("", plain(text)) }

func plain(text string) *slackapi.TextBlockObject {
	return slackapi.NewTextBlockObject(slackapi.PlainTextType, inert(text), false, false)
}

func blocksOf(all []sized) []slackapi.Block {
	var blocks []slackapi.Block
	for _, b := range all {
		blocks = append(blocks, b.block)
	}
	return blocks
}
