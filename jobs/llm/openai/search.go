package openai

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/search"
)

// citation is a page that a hosted search found. Start counts characters of the text.
type citation struct {
	Type, Title, URL string
	Start            int `json:"start_index"`
}

// Search has a model answer the request with one call of OpenAI's hosted search, and returns the pages that it
// cites. zone, if not empty, is the IANA name of where the search is made. The usage holds beside an error too.
func (c *Client) Search(ctx context.Context, p Provider, r llm.Request, zone string) ([]search.Hit, llm.Usage, error) {
	tool := responses.WebSearchToolParam{Type: "web_search"}
	if zone != "" {
		tool.UserLocation = responses.WebSearchToolUserLocationParam{Type: "approximate", Timezone: param.NewOpt(zone)}
	}
	params := responseParams(r, false)
	params.Tools = []responses.ToolUnionParam{{OfWebSearch: &tool}}
	params.ToolChoice.OfToolChoiceMode = param.NewOpt(responses.ToolChoiceOptionsRequired)
	params.MaxToolCalls = param.NewOpt[int64](1)
	reply, items, err := c.respond(ctx, p, params)
	if err != nil {
		return nil, reply.Usage, err
	}
	var results []search.Hit
	for _, item := range items {
		for _, part := range item.Content {
			for _, cited := range part.Annotations {
				if cited.Type == "url_citation" {
					results = append(results, search.Hit{Title: cited.Title, Link: untagged(cited.URL), Summary: lineAt(part.Text, cited.Start)})
				}
			}
		}
	}
	if len(results) == 0 && (reply.CutOff || reply.Refusal != "") {
		return nil, reply.Usage, p.brokeOff("web_search")
	}
	return results, reply.Usage, nil
}

// untagged removes the parameter with which OpenAI marks its links.
func untagged(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return link
	}
	query, tagged := strings.CutSuffix(u.RawQuery, "utm_source=openai")
	if !tagged {
		return link
	}
	u.RawQuery = strings.TrimSuffix(query, "&")
	return u.String()
}

// inlineCitation matches a citation as the model's text holds it: a Markdown link in brackets.
var inlineCitation = regexp.MustCompile(`\(\[[^\]]*\]\(\S*\)\)`)

// lineAt returns the line that holds the character at this index, less its citations.
func lineAt(text string, index int) string {
	characters := []rune(text)
	at := len(string(characters[:min(max(index, 0), len(characters))]))
	start := strings.LastIndexByte(text[:at], '\n') + 1
	line, _, _ := strings.Cut(text[start:], "\n")
	return strings.TrimPrefix(inlineCitation.ReplaceAllString(line, ""), "- ")
}
