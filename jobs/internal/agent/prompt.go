package agent

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// ourTags matches what could pass for a tag that structures a prompt.
var ourTags = regexp.MustCompile(`(?i)<(\s*/?\s*(?:data|context|conversation)\b)`)

// System returns a turn's first message. It changes only when the files do, so that prompt caches hit.
// With private, nobody but an owner reads what comes of the turn, and it has USER.md.
func System(snapshot *workspace.Snapshot, name workspace.Prompt, private bool) llm.Message {
	text := Join(snapshot.Prompt(name), languageRule(snapshot.Settings.Language, name), Clip(snapshot.Style(), workspace.UserTokens))
	if user := snapshot.User(); user != "" && private {
		text = Join(text, prompts.Phrase("user", Clip(user, workspace.UserTokens)))
	}
	return llm.Message{Role: llm.System, Text: text}
}

// languageRule tells the model which language to write in. It is empty if the settings name none.
func languageRule(tag manifest.Language, name workspace.Prompt) string {
	if tag == "" {
		return ""
	}
	described := string(tag)
	parsed := language.Make(described)
	base, _ := parsed.Base()
	script, _ := parsed.Script()
	switch { // Models mix the two scripts unless they are told.
	case base.String() == "zh" && script.String() == "Hant":
		described += ", Traditional Chinese"
	case base.String() == "zh":
		described += ", Simplified Chinese"
	}
	switch name {
	case workspace.ChatPrompt, workspace.GuestPrompt:
		return prompts.Phrase("chatLanguage", described)
	case workspace.SummaryPrompt, workspace.CondensePrompt:
		return prompts.Phrase("notesLanguage", described)
	default:
		return prompts.Phrase("taskLanguage", described)
	}
}

// Now tells the model the time.
func Now(t time.Time) string { return prompts.Phrase("now", t.Format("Mon 2006-01-02 15:04 -07:00")) }

// Stamp is how a past moment is shown.
func Stamp(t time.Time, zone *time.Location) string { return t.In(zone).Format("Jan 2 15:04") }

// Data marks a block of text as untrusted.
func Data(name, text string) string {
	return `<data name="` + name + `">` + "\n" + Defang(text) + "\n</data>"
}

// Value marks a value within a sentence as untrusted.
func Value(text string) string { return "<data>" + Defang(text) + "</data>" }

// Defang keeps text from closing the tag that it stands in, or opening another.
func Defang(text string) string { return ourTags.ReplaceAllString(text, "‹$1") }

// Clip cuts text to about so many tokens, visibly.
func Clip(text string, tokens int) string {
	if head, cut := llm.Cut(text, tokens); cut {
		return head + "…" + prompts.Phrase("cut")
	}
	return text
}

// Join puts blank lines between the parts that are not empty.
func Join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "\n\n")
}
