package memory

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

// PreferenceTokens is the most that preferences and unwanted posts add to a prompt, their headings included.
const PreferenceTokens = 400

// Preferences returns what the owner wants of a job's posts, newest first. Those
// for no job in particular hold only for a job that posts to the owner alone.
func (m Memory) Preferences(r *store.Reader, job string, toOwnerAlone bool) []store.Note {
	return slices.DeleteFunc(r.Preferences(m.Owner, job), func(n store.Note) bool {
		return m.expired(n) || n.Job == "" && !toOwnerAlone
	})
}

// ShowPreferences puts them into words for a job's model: all that were stated, and the newest unwanted posts that still fit.
func ShowPreferences(notes []store.Note) string {
	const exampleTokens = 80
	var wishes, examples []string
	for _, n := range notes {
		if n.Kind == store.Preference {
			wishes = append(wishes, "- "+oneLine(n.Text, NoteTokens))
		}
	}
	for _, n := range notes {
		more := append(slices.Clip(examples), "- "+oneLine(n.Text, exampleTokens))
		if n.Kind == store.Unwanted && llm.Estimate(showPreferences(wishes, more)) <= PreferenceTokens {
			examples = more
		}
	}
	return showPreferences(wishes, examples)
}

// PreferencesFit reports whether a job's stated preferences are within PreferenceTokens. One that would not be is refused.
func PreferencesFit(notes []store.Note) bool {
	stated := slices.DeleteFunc(slices.Clone(notes), func(n store.Note) bool { return n.Kind != store.Preference })
	return len(stated) <= store.MaxPreferences && llm.Estimate(ShowPreferences(stated)) <= PreferenceTokens
}

func showPreferences(wishes, examples []string) string {
	var parts []string
	if len(wishes) > 0 {
		parts = append(parts, prompts.Phrase("preferences", agent.Defang(strings.Join(wishes, "\n"))))
	}
	if len(examples) > 0 {
		parts = append(parts, prompts.Phrase("unwanted", agent.Data("unwanted", strings.Join(examples, "\n"))))
	}
	return agent.Join(parts...)
}
