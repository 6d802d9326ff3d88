package slack

import (
	"cmp"
	"regexp"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/front"
)

const slackbot = "USLACKBOT"

var (
	// token matches Slack's <target> and <target|label>, and the space after it.
	token    = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>( ?)`)
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// heard converts a message, and reports whether a person wrote it and may have meant it for the bot.
func heard(msg slackapi.Msg, bot string) (front.Message, bool) {
	written := msg.SubType == "" || msg.SubType == slackapi.MsgSubTypeFileShare || msg.SubType == slackapi.MsgSubTypeThreadBroadcast
	if !written || msg.BotID != "" || msg.User == "" || msg.User == bot || msg.User == slackbot {
		return front.Message{}, false
	}
	m := front.Message{User: msg.User, Channel: msg.Channel, TS: msg.Timestamp, Direct: isID(msg.Channel, dmIDs)}
	if msg.ThreadTimestamp != msg.Timestamp {
		m.Thread = msg.ThreadTimestamp
	}
	m.Text, m.Mentioned = plainText(msg.Text, bot)
	m.Mentioned = m.Mentioned || msg.Type == eventMention
	for _, file := range msg.Files {
		m.Text = strings.TrimSpace(m.Text + "\n[file: " + cmp.Or(file.Name, file.Title, "unnamed") + "]")
	}
	return m, m.Direct || m.Mentioned || m.Thread != ""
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
	_, address, _ := strings.Cut(target, ":")
	switch label {
	case "", target:
		return target
	case strings.TrimPrefix(address, "//"): // Slack made a link of a bare host or mail address
		return label
	}
	return label + " (" + target + ")"
}
