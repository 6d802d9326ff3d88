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
func isSpeech(msg wireMessage) bool {
	switch msg.SubType {
	case "", slackapi.MsgSubTypeFileShare, slackapi.MsgSubTypeThreadBroadcast, slackapi.MsgSubTypeMeMessage, slackapi.MsgSubTypeBotMessage:
		return true
	}
	return false
}

func byBot(msg wireMessage) bool {
	return msg.BotID != "" || msg.SubType == slackapi.MsgSubTypeBotMessage || msg.User == slackbot
}

// threadOf returns the thread that a message is a reply in, or "".
func threadOf(msg wireMessage) string {
	if msg.ThreadTimestamp == msg.Timestamp {
		return ""
	}
	return msg.ThreadTimestamp
}

// heard converts a message, and reports whether a person wrote it and may have meant it for the bot.
func heard(msg wireMessage, bot string) (view.Incoming, bool) {
	if !isSpeech(msg) || byBot(msg) || msg.User == "" || msg.User == bot {
		return view.Incoming{}, false
	}
	text, mentioned := plainText(msg.Text, bot)
	m := view.Incoming{
		User:        msg.User,
		Channel:     msg.Channel,
		TS:          msg.Timestamp,
		Thread:      threadOf(msg),
		Text:        text,
		Direct:      isID(msg.Channel, dmIDs),
		Mentioned:   mentioned || msg.Type == eventMention,
		NamesOthers: namesOthers(msg.Text, bot),
		Quoted:      quoted(msg),
		Files:       filesOf(msg),
	}
	return m, m.Direct || m.Mentioned || m.Thread != ""
}

func filesOf(msg wireMessage) (files []store.File) {
	for _, f := range msg.Files {
		files = append(files, fileOf(f))
	}
	for _, a := range msg.Attachments {
		if !isForwarded(a) {
			continue
		}
		for _, f := range a.Files {
			f.Subtype = "" // Someone else's clip must not pass for the sender's own words.
			files = append(files, fileOf(f))
		}
	}
	return files
}

func fileOf(f wireFile) store.File {
	file := store.File{
		Name: cmp.Or(f.Name, f.Title, "unnamed"), MediaType: f.Mimetype, Size: f.Size,
		Address: cmp.Or(f.DownloadURL, f.URL), Clip: f.Subtype == "slack_audio",
	}
	if file.Clip && f.Transcription.Status == "complete" {
		if preview := f.Transcription.Preview; preview.Content != "" && !preview.HasMore {
			file.Transcript = preview.Content
		} else {
			file.TranscriptAddress = f.VTT
		}
	}
	// An iPhone's photo is in a format that few models take. Slack does not give a thumbnail's size or type.
	isHEIC := strings.HasPrefix(f.Mimetype, "image/hei") || f.Filetype == "heic" || f.Filetype == "heif"
	if thumbnail := cmp.Or(f.Thumb1024, f.Thumb960, f.Thumb800, f.Thumb720, f.Thumb480, f.Thumb360); isHEIC && thumbnail != "" {
		file.Address, file.MediaType, file.Size = thumbnail, "image/jpeg", 0
		if path, _, _ := strings.Cut(thumbnail, "?"); strings.HasSuffix(path, ".png") {
			file.MediaType = "image/png"
		}
	}
	return file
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
