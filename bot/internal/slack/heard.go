package slack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/store"
)

const slackbot = "USLACKBOT"

var (
	// token matches Slack's <target> and <target|label>, and the space after it.
	token    = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>( ?)`)
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// isSpeech reports whether a message is something said, and not a join, an edit or the like.
func isSpeech(msg slackapi.Msg) bool {
	switch msg.SubType {
	case "", slackapi.MsgSubTypeFileShare, slackapi.MsgSubTypeThreadBroadcast, slackapi.MsgSubTypeMeMessage, slackapi.MsgSubTypeBotMessage:
		return true
	}
	return false
}

func byBot(msg slackapi.Msg) bool {
	return msg.BotID != "" || msg.SubType == slackapi.MsgSubTypeBotMessage || msg.User == slackbot
}

// threadOf returns the thread that a message is a reply in, or "".
func threadOf(msg slackapi.Msg) string {
	if msg.ThreadTimestamp == msg.Timestamp {
		return ""
	}
	return msg.ThreadTimestamp
}

// heard converts a message, and reports whether a person wrote it and may have meant it for the bot.
func heard(msg slackapi.Msg, bot string) (view.Incoming, bool) {
	if !isSpeech(msg) || byBot(msg) || msg.User == "" || msg.User == bot {
		return view.Incoming{}, false
	}
	text, mentioned := plainText(msg.Text, bot)
	files := filesOf(msg)
	m := view.Incoming{
		User:        msg.User,
		Channel:     msg.Channel,
		TS:          msg.Timestamp,
		Thread:      threadOf(msg),
		Text:        joinLines(text, fileNames(files)),
		Direct:      isID(msg.Channel, dmIDs),
		Mentioned:   mentioned || msg.Type == eventMention,
		NamesOthers: namesOthers(msg.Text, bot),
		Quoted:      quoted(msg),
		Files:       files,
	}
	return m, m.Direct || m.Mentioned || m.Thread != ""
}

func filesOf(msg slackapi.Msg) []store.File {
	sent := slices.Clone(msg.Files)
	for _, a := range msg.Attachments {
		if isForwarded(a) {
			sent = append(sent, a.Files...)
		}
	}
	var files []store.File
	for _, f := range sent {
		name := cmp.Or(f.Name, f.Title, "unnamed")
		files = append(files, store.File{Name: name, MediaType: f.Mimetype, Size: int64(f.Size), Address: cmp.Or(f.URLPrivateDownload, f.URLPrivate)})
	}
	return files
}

func fileNames(files []store.File) string {
	var lines []string
	for _, file := range files {
		lines = append(lines, "[file: "+file.Name+"]")
	}
	return joinLines(lines...)
}

func namesOthers(markup, bot string) bool {
	return slices.ContainsFunc(token.FindAllStringSubmatch(markup, -1), func(match []string) bool {
		target := match[1]
		return target != "@"+bot && (strings.HasPrefix(target, "@") || strings.HasPrefix(target, "!subteam^"))
	})
}

// plainText turns Slack's markup back into what was typed, less any mention of the bot.
func plainText(markup, bot string) (text string, mentioned bool) {
	text = token.ReplaceAllStringFunc(markup, func(found string) string {
		match := token.FindStringSubmatch(found)
		target, label, space := match[1], match[2], match[3]
		if target == "@"+bot {
			mentioned = true
			return ""
		}
		return typed(target, label) + space
	})
	return strings.TrimSpace(unescape.Replace(text)), mentioned
}

func typed(target, label string) string {
	switch target[0] {
	case '@':
		return target // the id, which is what settings and manifests take
	case '#':
		return "#" + cmp.Or(label, target[1:])
	case '!':
		return cmp.Or(label, "@"+target[1:])
	}
	return link(target, label)
}

func link(target, label string) string {
	_, address, _ := strings.Cut(target, ":")
	switch label {
	case "", target:
		return target
	case strings.TrimPrefix(address, "//"): // Slack made a link of a bare host or mail address
		return label
	}
	return label + " (" + target + ")"
}
