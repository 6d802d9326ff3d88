package manifest

import (
	"strings"
	"unicode/utf8"
)

// Action is a button on a job's post.
type Action struct {
	Label string   `toml:"label" rule:"required" example:"\"Restart\"" doc:"What the button says."`
	Job   string   `toml:"job" rule:"required" example:"\"restart-api\"" doc:"The job that it starts, with event.user, event.job and event.key."`
	By    Audience `toml:"by" doc:"Who may press it. Default owners."`
}

// Audience is who may do something. The zero value is Owners.
type Audience string

// The audiences. Members includes the owners.
const (
	Owners  Audience = "owners"
	Members Audience = "members"
)

// Choices returns the values that a manifest may write.
func (Audience) Choices() []string { return names(Owners, Members) }

func (r *report) actions(j *Job) {
	const maxActions, maxLabel = 5, 75
	for name, action := range j.Actions {
		r.identifier("actions", name)
		if length := utf8.RuneCountInString(strings.TrimSpace(action.Label)); length == 0 || length > maxLabel {
			r.addf(join("actions", name)+".label", "actions.%s.label takes from 1 to %d characters: write a word or two", name, maxLabel)
		}
	}
	switch {
	case len(j.Actions) > maxActions:
		r.addf("actions", "a post has room for %d actions, and this job has %d: remove some", maxActions, len(j.Actions))
	case len(j.Actions) > 0 && j.Delivery.Mode != Announce:
		r.addf("actions", "actions are buttons on a post in Slack: remove delivery.mode, or [actions]")
	}
}
