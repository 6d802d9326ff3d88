package slack

import (
	"encoding/json"
	"errors"

	slackapi "github.com/slack-go/slack"
)

// wireMessage is a message as Slack hands it over. The library's own type fails on a whole
// message, and a whole page of them, for one element that it does not know, and has no clips.
type wireMessage struct {
	Type, SubType, Channel string
	// ChannelType comes only with an event. It is "channel" only for a public one.
	ChannelType     string `json:"channel_type"`
	Timestamp       string `json:"ts"`
	ThreadTimestamp string `json:"thread_ts"`
	LatestReply     string `json:"latest_reply"`
	ReplyCount      int    `json:"reply_count"`
	Edited          *struct{}

	User, Username string
	BotID          string                `json:"bot_id"`
	BotProfile     struct{ Name string } `json:"bot_profile"`

	Text        string
	Blocks      json.RawMessage
	Attachments []attachment
	Files       []wireFile
	Metadata    slackapi.SlackMetadata
}

// UnmarshalJSON passes over a field of an unexpected type, and reads the rest.
func (m *wireMessage) UnmarshalJSON(data []byte) error {
	type plain wireMessage
	return unlessWrongType(json.Unmarshal(data, (*plain)(m)))
}

func unlessWrongType(err error) error {
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return nil
	}
	return err
}

// attachment is a bot's card of the older kind, a forwarded message, a pasted table, or a link's preview.
type attachment struct {
	Pretext, Title, Text, Footer, Fallback string

	AuthorName string `json:"author_name"`
	TitleLink  string `json:"title_link"`
	Fields     []struct{ Title, Value node }
	Blocks     []node
	Files      []wireFile

	IsShare     bool `json:"is_share"`
	IsMsgUnfurl bool `json:"is_msg_unfurl"`
	// MessageBlocks are the blocks of the message that is forwarded.
	MessageBlocks []struct{ Message struct{ Blocks node } } `json:"message_blocks"`
}

type wireFile struct {
	Name, Title, Mimetype, Filetype, Subtype string

	Size        int64
	URL         string `json:"url_private"`
	DownloadURL string `json:"url_private_download"`

	Thumb360  string `json:"thumb_360"`
	Thumb480  string `json:"thumb_480"`
	Thumb720  string `json:"thumb_720"`
	Thumb800  string `json:"thumb_800"`
	Thumb960  string `json:"thumb_960"`
	Thumb1024 string `json:"thumb_1024"`

	VTT           string
	Transcription struct {
		Status  string
		Preview struct {
			Content string
			HasMore bool `json:"has_more"`
		}
	}
}
