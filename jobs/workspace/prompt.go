package workspace

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/prompts"
)

// Prompt names one of Vigil's own prompts. A file prompts/builtin/<name>.md takes its place.
type Prompt string

// The built-in prompts.
const (
	ChatPrompt      Prompt = "chat"
	GuestPrompt     Prompt = "guest"
	JobPrompt       Prompt = "job"
	ReportPrompt    Prompt = "report"
	HeartbeatPrompt Prompt = "heartbeat"
	SummaryPrompt   Prompt = "summary"
	CondensePrompt  Prompt = "condense"
	ReferencePrompt Prompt = "reference"
)

var (
	comment = regexp.MustCompile(`(?s)<!--.*?-->`)
	// hollow matches what gives a checklist nothing to check: headings, rules, fences, and bullets or checkboxes with no text.
	hollow = regexp.MustCompile("(?m)^.*\\S.*\\n=+[ \t]*$|^[\\pZ\t]*(#+([\\pZ\t].*)?|([-*_=] *){3,}|```\\w*|([-*+]|\\d+[.)])?[\\pZ\t]*(\\[[ xX]?\\])?)[\\pZ\t]*$")
)

// Prompt returns a built-in prompt, or the workspace's override of it.
func (s *Snapshot) Prompt(name Prompt) string {
	if text := s.prompts[BuiltinDir+"/"+string(name)+".md"]; text != "" {
		return text
	}
	text, _ := prompts.Files.ReadFile("builtin/" + string(name) + ".md") // a test holds that each is there
	if name != ReferencePrompt {
		return strings.TrimSpace(string(text))
	}
	tools := manifest.ToolNames(func(tool manifest.Tool) bool { return tool.InJobs })
	return strings.NewReplacer("{sources}", source.Reference(), "{tools}", strings.Join(tools, ", ")).Replace(strings.TrimSpace(string(text)))
}

// User returns USER.md, less its comments.
func (s *Snapshot) User() string { return s.prompts[UserPath] }

// promptText returns a prompt file's text without BOM and CRLF.
func promptText(path string, file File) (string, []manifest.Problem) {
	problem := manifest.Problem{Path: path, Message: file.Unreadable}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(file.Text, "\ufeff"))
	conflict := strings.Index("\n"+text, "\n<<<<<<< ")
	switch {
	case file.Unreadable != "":
	case len(file.Text) > manifest.MaxFileBytes:
		problem.Message = fmt.Sprintf("the file is over the limit of %d KiB: make it smaller", manifest.MaxFileBytes>>10)
	case !utf8.ValidString(file.Text) || strings.Contains(file.Text, "\x00"):
		problem.Message = "the text is in another encoding: save as UTF-8"
	case conflict >= 0:
		problem.Line = strings.Count(text[:conflict], "\n") + 1
		problem.Message = "a git conflict starts here: keep one side, and delete the <<<<<<<, ======= and >>>>>>> lines"
	default:
		return text, nil
	}
	return "", []manifest.Problem{problem}
}

// substance returns a text less its comments, or "" if nothing is left that a model could act on.
func substance(text string) string {
	text = strings.TrimSpace(comment.ReplaceAllString(text, ""))
	if strings.TrimSpace(hollow.ReplaceAllString(text, "")) == "" {
		return ""
	}
	return text
}

// Style returns STYLE.md, less its comments.
func (s *Snapshot) Style() string { return s.prompts[StylePath] }
