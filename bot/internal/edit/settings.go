package edit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/workspace"
)

// describeSettings says what a change of the settings does.
func describeSettings(before, after *workspace.Settings) message.Message {
	was := settingValues(before)
	changed := slices.DeleteFunc(settingValues(after), func(value message.Message) bool { return slices.Contains(was, value) })
	return message.Lines(
		message.New("proposal.settings"), message.Lines(changed...), ownersChange(before, after), settingsPowers(after).since(settingsPowers(before)),
	)
}

// settingValues has a line for each setting whose new value takes the place of the old.
func settingValues(s *workspace.Settings) []message.Message {
	budget := message.New("setting.budget", "tokens", view.Tokens(*s.Budget.DailyTokens))
	if usd := s.Budget.DailyUSD; usd != nil {
		budget = message.New("setting.budgetInDollars", "tokens", view.Tokens(*s.Budget.DailyTokens), "dollars", view.Dollars(*usd))
	}
	values := []message.Message{
		message.New("setting.language", "language", languageName(message.Language(s.Language))),
		message.New("setting.zone", "zone", post.Inline(s.Zone.String())),
		message.New("setting.chatModel", "model", post.Inline(s.ChatModels[0].ID)),
		message.New("setting.summaryModel", "model", post.Inline(s.SummaryModels[0].ID)),
		message.New("setting.chatSize", "context", view.Tokens(s.Chat.ContextTokens), "answer", view.Tokens(s.Chat.MaxOutputTokens)),
		message.New("setting.retention", "length", length(s.Retention)),
		budget,
	}
	for _, alias := range slices.Sorted(maps.Keys(s.Models)) {
		model := s.Models[alias]
		values = append(values, message.New("setting.alias", "alias", post.Inline(alias), "models", post.InlineList(append([]string{model.ID}, model.Fallbacks...))))
		if price := model.Price; price != nil {
			values = append(values, message.New("setting.price", "alias", post.Inline(alias), "input", dollars(price.Input), "output", dollars(price.Output)))
		}
		if model.Thinking != "" {
			values = append(values, message.New("setting.thinking", "alias", post.Inline(alias), "effort", post.Inline(string(model.Thinking))))
		}
	}
	return values
}

// languageName is a language's own name for itself, or else its tag.
func languageName(l message.Language) string {
	names := map[message.Language]string{message.English: "English", message.TraditionalChinese: "繁體中文", message.SimplifiedChinese: "简体中文"}
	return cmp.Or(names[cmp.Or(l, message.English)], post.Inline(string(l)))
}

func dollars(usd float64) string { return "$" + strconv.FormatFloat(usd, 'f', -1, 64) }

// ownersChange says what becomes of the jobs that name no owner.
func ownersChange(before, after *workspace.Settings) message.Message {
	switch was, is := before.FirstOwner(), after.FirstOwner(); {
	case was == is:
		return message.Message{}
	case len(after.Owners) == 0:
		return message.New("setting.noOwner")
	default:
		return message.New("setting.firstOwner", "was", post.Inline(was), "now", post.Inline(is))
	}
}

func settingsPowers(s *workspace.Settings) powers {
	var p powers
	for _, user := range s.Owners {
		p.warn(message.New("power.owner", "user", post.Inline(user)))
	}
	for _, user := range s.Members {
		p.note(message.New("power.member", "user", post.Inline(user)))
	}
	for _, host := range s.AllowHosts {
		p.warn(message.New("power.privateHost", "host", post.Inline(host)))
	}
	for _, tool := range s.Chat.Tools.Describe() {
		p.add(tool.Harmful, message.New("power.chatTool", "use", tool.Use))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		p.provider(s.Providers[name])
	}
	for _, alias := range slices.Sorted(maps.Keys(s.Models)) {
		if model := s.Models[alias]; len(model.Extra) > 0 {
			p.note(message.New("power.extra", "model", post.Inline(model.ID), "fields", post.InlineTable("", model.Extra)))
		}
	}
	if model := s.EmbeddingModel; model != nil {
		p.note(message.New("power.embeds", "model", post.Inline(model.ID)))
	}
	if search := s.Search; search.URL != "" {
		p.warn(message.New("power.searchServer", "address", post.Inline(shownAddress(search.URL))))
		p.request(search.URL)
		if search.APIKeyEnv != "" {
			p.warn(message.New("power.sendsSecret", "name", post.Inline(search.APIKeyEnv), "host", post.Inline(hostOf(search.URL))))
		}
	} else if search.Provider != "" {
		p.note(message.New("power.searchService", "name", post.Inline(string(search.Provider))))
	}
	for _, name := range slices.Sorted(maps.Keys(s.MCP)) {
		server := s.MCP[name]
		p.command(server.Command, "", server.Env)
		if server.URL != "" {
			p.warn(message.New("power.mcpServer", "address", post.Inline(shownAddress(server.URL))))
			p.request(server.URL)
			p.headers(server.URL, server.Headers)
		}
	}
	if s.HTTP.Listen != "" {
		p.warn(message.New("power.listens", "address", post.Inline(s.HTTP.Listen)))
	}
	if s.Git.Push {
		p.warn(message.New("power.pushes"))
	}
	if s.Git.Pull > 0 {
		p.warn(message.New("power.pulls"))
	}
	return p
}
