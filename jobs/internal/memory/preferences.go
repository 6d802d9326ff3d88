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

// ShowPreferences puts the newest that fit into words for a job's model.
func ShowPreferences(notes []store.Note) string {
	const exampleTokens = 80
	var wishes, examples []string
	shown := ""
	for _, n := range notes {
		if n.Kind == store.Unwanted {
			examples = append(examples, "- "+oneLine(n.Text, exampleTokens))
		} else {
			wishes = append(wishes, "- "+oneLine(n.Text, NoteTokens))
		}
		longer := showPreferences(wishes, examples)
		if llm.Estimate(longer) > PreferenceTokens {
			break
		}
		shown = longer
	}
	return shown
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
