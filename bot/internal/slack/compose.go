package slack

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

const (
	maxPreview = 200
	// menuAction is the action_id of a post's menu.
	menuAction = "more"

	// These are Slack's limits.
	maxChoices      = 5
	maxChoiceValue  = 150
	maxConfirmText  = 300
	maxConfirmLabel = 30
	maxCharts       = 2
	maxPoints       = 20
	maxChartLabel   = 20
	maxChartTitle   = 50
)

// markup matches the Markdown that would clutter a notification.
var markup = regexp.MustCompile("(?m)^#+ |^```.*|\\*\\*|`|!?\\[([^\\]\n]*)\\]\\([^)\n]*\\)")

// form is one way to show a message. With blocks, the text is only for notifications.
type form struct {
	text   string
	blocks []slackapi.Block
}

// forms returns the ways to show m, from the best to the plainest. Each is for when
// Slack has refused the one before. The last is text alone, within textLimit.
func forms(m post.Part, pings string, textLimit int, language message.Language) []form {
	text := post.StripEscapes(m.Text)
	footer := post.StripEscapes(m.Footer)
	var chart view.Chart
	if m.Chart != nil {
		chart = view.View{view.Chart(*m.Chart)}.Map(post.StripEscapes)[0].(view.Chart)
	}
	characters := console.Plain(view.View{chart})

	above := pingBlocks(pings)
	below := slices.Concat(blocksOf(each(clip(footer, maxText), note)), controls(m.Buttons, m.Menu, language))
	framed := func(body, drawing []slackapi.Block) form {
		return form{pings + preview(text), slices.Concat(above, body, drawing, below)}
	}
	markdown := []slackapi.Block{slackapi.NewMarkdownBlock("", escapeMarkdown(text))}
	typed := blocksOf(each(characters, preformatted))

	var all []form
	if drawn := blocksOf(drawChart(chart)); drawn != nil {
		all = append(all, framed(markdown, drawn))
	}
	last := clip(joinLines(characters, footer), textLimit/4)
	alone := pings + escapeText(joinLines(clip(text, textLimit-size(last)-len(pings)-1), last))
	return append(all, framed(markdown, typed), framed(plainSections(text), typed), form{text: alone})
}

// preview is what a notification shows of a post.
func preview(markdown string) string {
	words := strings.Fields(markup.ReplaceAllString(clip(markdown, 4*maxPreview), "$1"))
	if len(words) == 0 {
		return "…"
	}
	return escapeText(clip(strings.Join(words, " "), maxPreview))
}

func pingBlocks(pings string) []slackapi.Block {
	if pings == "" {
		return nil
	}
	line := &slackapi.TextBlockObject{Type: slackapi.MarkdownType, Text: strings.TrimSpace(pings), Verbatim: true}
	return []slackapi.Block{slackapi.NewSectionBlock(line, nil, nil)}
}

func plainSections(text string) []slackapi.Block {
	var blocks []slackapi.Block
	for _, piece := range chunks(text, maxText) {
		blocks = append(blocks, slackapi.NewSectionBlock(plain(hush(piece)), nil, nil))
	}
	return blocks
}

// controls returns one row of the buttons and the menu, or no block if there are neither.
// A choice that Slack has no room for is left out, rather than have the whole row refused.
func controls(buttons, menu []post.Button, language message.Language) []slackapi.Block {
	var elements []slackapi.BlockElement
	for _, b := range buttons {
		button := slackapi.NewButtonBlockElement(string(b.Action), b.Value, label(b, maxLabel))
		button.Confirm = confirmation(b, language)
		if b.Action == post.Approve {
			button.Style = slackapi.StylePrimary
		}
		elements = append(elements, button)
	}
	var options []*slackapi.OptionBlockObject
	for _, choice := range menu {
		value := packButton(choice)
		if len(options) < maxChoices && len([]rune(value)) <= maxChoiceValue {
			options = append(options, slackapi.NewOptionBlockObject(value, label(choice, maxLabel), nil))
		}
	}
	if len(options) > 0 {
		elements = append(elements, slackapi.NewOverflowBlockElement(menuAction, options...))
	}
	if len(elements) == 0 {
		return nil
	}
	return []slackapi.Block{slackapi.NewActionBlock("", elements...)}
}

func label(b post.Button, limit int) *slackapi.TextBlockObject {
	return plain(clip(cmp.Or(post.StripEscapes(b.Label), string(b.Action)), limit))
}

// confirmation returns the dialog with which a button asks first, or nil.
func confirmation(b post.Button, language message.Language) *slackapi.ConfirmationBlockObject {
	if b.Confirm == "" {
		return nil
	}
	question := plain(clip(post.StripEscapes(b.Confirm), maxConfirmText))
	return slackapi.NewConfirmationBlockObject(label(b, maxLabel), question, label(b, maxConfirmLabel), plain(message.New("slack.cancel").In(language)))
}

// packButton writes a button as one string, for where Slack hands back only one.
func packButton(b post.Button) string { return string(b.Action) + " " + b.Value }

func unpackButton(packed string) post.Button {
	action, value, _ := strings.Cut(packed, " ")
	return post.Button{Action: post.Action(action), Value: value}
}

// drawChart returns Slack's own chart, or no block if there is no point to draw.
func drawChart(chart view.Chart) []sized {
	var labels []string
	var points []slackapi.DataVisualizationDataPoint
	for _, p := range chart.Sample(maxPoints) {
		unique := chartText(p.Label, maxChartLabel)
		for n := 2; slices.Contains(labels, unique); n++ { // Slack refuses a label that is there twice.
			suffix := fmt.Sprintf(" (%d)", n)
			unique = chartText(p.Label, maxChartLabel-len(suffix)) + suffix
		}
		labels = append(labels, unique)
		points = append(points, slackapi.NewDataVisualizationDataPoint(unique, p.Value))
	}
	if len(points) == 0 {
		return nil
	}
	series := slackapi.NewDataVisualizationDataSeries(chartText(chart.Title, maxChartLabel), points...)
	line := slackapi.NewDataVisualizationLineChart(slackapi.NewDataVisualizationAxisConfig(labels...), series)
	block := slackapi.NewDataVisualizationBlock(chartText(chart.Title, maxChartTitle), line)
	return []sized{{block, len(points) * (maxChartLabel + elementSize)}}
}

// chartText is never empty, which Slack refuses.
func chartText(text string, limit int) string {
	return inert(clip(cmp.Or(strings.TrimSpace(text), "–"), limit))
}
