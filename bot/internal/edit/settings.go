package edit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/vigil/vigil/bot/internal/dotenv"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/workspace"
)

// describeSettings says what a change of the settings does.
func describeSettings(before, after *workspace.Snapshot, found findings) *section {
	s := &section{heading: message.New("proposal.settings")}
	was := settingValues(before.Settings)
	s.add(major, slices.DeleteFunc(settingValues(after.Settings), func(value message.Message) bool { return slices.Contains(was, value) })...)
	s.add(essential, reminderTimes(before.Settings.Zone, after.Settings.Zone, found))
	s.add(major, daysChange(before.Settings.Days, after.Settings.Days)...)
	s.add(warning, ownersChange(before.Settings, after.Settings))
	s.addPowers(major, settingsPowers(before), settingsPowers(after))
	return s
}

// reminderTimes says that reminders keep their moments when the zone changes, and how the soonest will then read.
func reminderTimes(before, after *time.Location, found findings) message.Message {
	if before.String() == after.String() || len(found.reminders) == 0 {
		return message.Message{}
	}
	const textWidth = 40
	next := slices.MinFunc(found.reminders, func(a, b store.Note) int { return a.Expires.Compare(b.Expires) })
	return message.New("proposal.reminders", "count", len(found.reminders), "text", post.Inline(shortened(plain.Line(next.Text), textWidth)),
		"was", message.Moment(next.Expires.In(before), found.now), "now", message.Moment(next.Expires.In(after), found.now))
}

// daysChange says which days each table of [days] gains and loses.
func daysChange(before, after map[string]manifest.Days) (lines []message.Message) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, kept := after[name]; !kept {
			lines = append(lines, message.New("proposal.daysGone", "name", post.Inline(name)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		was, had := before[name]
		is, table := after[name], post.Inline(name)
		switch {
		case had && slices.Equal(was.Weekdays, is.Weekdays):
		case is.Weekdays == nil || slices.Equal(is.Weekdays, []manifest.Weekday{1, 2, 3, 4, 5}):
			lines = append(lines, message.New("proposal.daysUsual", "name", table))
		default:
			var names []string
			for _, day := range is.Weekdays {
				names = append(names, day.String())
			}
			lines = append(lines, message.New("proposal.daysWeekly", "name", table, "days", post.InlineList(names)))
		}
		if dates := datesOnlyIn(is.Closed, was.Closed); dates != nil {
			lines = append(lines, message.New("proposal.daysClosed", "name", table, "dates", firstOf(dates)))
		}
		if dates := datesOnlyIn(is.Open, was.Open); dates != nil {
			lines = append(lines, message.New("proposal.daysOpen", "name", table, "dates", firstOf(dates)))
		}
		if dates := datesOnlyIn(slices.Concat(was.Closed, was.Open), slices.Concat(is.Closed, is.Open)); dates != nil {
			lines = append(lines, message.New("proposal.daysOrdinary", "name", table, "dates", firstOf(dates)))
		}
	}
	return lines
}

func datesOnlyIn(these, others []manifest.Date) (dates []string) {
	for _, date := range these {
		if !slices.Contains(others, date) {
			dates = append(dates, date.Format(time.DateOnly))
		}
	}
	slices.Sort(dates)
	return dates
}

// settingValues has a line for each setting whose new value takes the place of the old.
func settingValues(s *workspace.Settings) []message.Message {
	budget := message.New("setting.budget", "tokens", view.Tokens(*s.Budget.DailyTokens))
	if usd := s.Budget.DailyUSD; usd != nil {
		budget = message.New("setting.budgetInDollars", "tokens", view.Tokens(*s.Budget.DailyTokens), "dollars", view.Dollars(*usd))
	}
	history := message.New("proposal.history", "length", length(s.History.Keep), "size", s.History.MaxMiB)
	if s.History.Keep == 0 {
		history = message.New("proposal.noHistory")
	}
	values := []message.Message{
		message.New("setting.language", "language", languageName(message.Language(s.Language))),
		message.New("setting.zone", "zone", post.Inline(s.Zone.String())),
		message.New("setting.chatModel", "model", post.Inline(s.ChatModels[0].ID)),
		message.New("setting.summaryModel", "model", post.Inline(s.SummaryModels[0].ID)),
		message.New("setting.chatSize", "context", view.Tokens(s.Chat.ContextTokens), "answer", view.Tokens(s.Chat.MaxOutputTokens)),
		message.New("setting.retention", "length", length(s.Retention)),
		message.New("proposal.chatSteps", "steps", s.Chat.MaxSteps),
		history,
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

func settingsPowers(snapshot *workspace.Snapshot) powers {
	p, s := powers{snapshot: snapshot}, snapshot.Settings
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if dotenv.Reserved(name) {
			p.warn(message.New("power.steeringVariable", "name", post.Inline(name), "value", post.Inline(s.Env[name])))
		} else {
			p.note(message.New("power.variable", "name", post.Inline(name), "value", excerpt(s.Env[name])))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.People)) {
		p.note(message.New("power.person", "name", post.Inline(name), "user", post.Inline(s.People[name])))
	}
	if model := s.TranscriptionModel; model != nil {
		p.note(message.New("power.transcribes", "model", post.Inline(model.ID)))
	}
	if name := s.HTTP.MetricsTokenEnv; name != "" {
		p.note(message.New("power.metrics", "name", post.Inline(name)))
	}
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
		p.warn(message.New("power.searchServer", "address", p.address(search.URL)))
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
			p.warn(message.New("power.mcpServer", "address", p.address(server.URL)))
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
