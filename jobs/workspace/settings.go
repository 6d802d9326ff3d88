package workspace

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/schedule"
)

// Settings are the settings with their names resolved.
type Settings struct {
	manifest.Settings
	Zone *time.Location
	// ChatModels and SummaryModels are a model followed by its fallbacks. EmbeddingModel is nil if there is none.
	ChatModels, SummaryModels []Model
	EmbeddingModel            *Model
	// TranscriptionModel is nil if the settings name none.
	TranscriptionModel *Model

	text string
}

// FirstOwner is whose a job is by default. While there are no owners it is post.Owner, whom the console plays.
func (s *Settings) FirstOwner() string {
	if len(s.Owners) == 0 {
		return post.Owner
	}
	return s.Owners[0]
}

// IsOwner reports whether the user is an owner.
func (s *Settings) IsOwner(user string) bool {
	return user == s.FirstOwner() || slices.Contains(s.Owners, user)
}

// Admits reports whether the user is an owner or a member.
func (s *Settings) Admits(user string) bool {
	return s.IsOwner(user) || slices.Contains(s.Members, user)
}

func compileSettings(file File) (*Settings, []manifest.Problem) {
	if file.Unreadable != "" {
		return nil, []manifest.Problem{{Path: SettingsPath, Message: file.Unreadable}}
	}
	spec, doc, problems := manifest.DecodeSettings(SettingsPath, file.Text)
	if problems != nil {
		return nil, problems
	}
	s := &Settings{Settings: *spec, Zone: spec.Timezone.Or(time.Local), text: file.Text}
	if !doc.Has("model") && !doc.Has("models") {
		s.Models = shippedAliases()
	}
	r := &report{Doc: doc}
	for _, alias := range slices.Sorted(maps.Keys(s.Models)) {
		key := "models." + alias
		r.models(key+".id", s, s.Models[alias].ID)
		for _, fallback := range s.Models[alias].Fallbacks {
			if _, isAlias := s.Models[fallback]; !isAlias {
				r.models(key+".fallbacks", s, fallback)
			}
		}
	}
	if r.problems != nil {
		return nil, r.problems
	}
	s.ChatModels = r.pricedModels("model", s, s.Model, s.Budget)
	s.SummaryModels = s.ChatModels
	if s.Chat.SummaryModel != "" {
		s.SummaryModels = r.pricedModels("chat.summaryModel", s, s.Chat.SummaryModel, s.Budget)
	}
	if s.Memory.EmbeddingModel != "" {
		if chain := r.pricedModels("memory.embeddingModel", s, s.Memory.EmbeddingModel, s.Budget); chain != nil {
			s.EmbeddingModel = &chain[0]
		}
	}
	if name := s.Chat.TranscriptionModel; name != "" {
		if chain := r.models("chat.transcriptionModel", s, name); chain != nil {
			s.TranscriptionModel = &chain[0]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Days)) {
		if err := s.days(name).Check(); err != nil {
			r.addf("days."+name, "%v", err)
		}
	}
	r.tools("chat.tools", s, s.Chat.Tools)
	if r.problems != nil {
		return nil, r.problems
	}
	return s, nil
}

// days returns the table of this name.
func (s *Settings) days(name string) schedule.Days {
	table, days := s.Days[name], schedule.Days{Name: name}
	if table.Weekdays != nil {
		days.Weekdays = []time.Weekday{}
	}
	for _, weekday := range table.Weekdays {
		days.Weekdays = append(days.Weekdays, weekday.Std())
	}
	for _, date := range table.Closed {
		days.Closed = append(days.Closed, schedule.DateOf(date.Time))
	}
	for _, date := range table.Open {
		days.Open = append(days.Open, schedule.DateOf(date.Time))
	}
	return days
}

// Person returns the Slack id that [people] has for a name, in whatever case, or "".
func (s *Settings) Person(name string) string {
	for _, known := range slices.Sorted(maps.Keys(s.People)) {
		if strings.EqualFold(known, name) {
			return cmp.Or(s.People[name], s.People[known])
		}
	}
	return ""
}
