package slacktest

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The methods in this file need the lock held.

// message is a person's message or the bot's post, as it is kept.
type message struct {
	Message
	ts, latestReply string
	replies         int
	fileURL         string
	blocks          blocks
	metadata        json.RawMessage
	unfurls         bool
	reactions       []string
}

// kind returns a channel's kind as it is written in scopes and events, if the bot is in the channel.
func (s *Server) kind(id string) (string, error) {
	if strings.HasPrefix(id, "D") {
		return "im", nil
	}
	i := slices.IndexFunc(s.channels, func(c Channel) bool { return c.ID == id })
	switch {
	case i < 0 || s.channels[i].Private && !s.channels[i].Joined:
		return "", refusal{code: "channel_not_found"}
	case s.channels[i].Archived:
		return "", refusal{code: "is_archived"}
	case !s.channels[i].Joined:
		return "", refusal{code: "not_in_channel"}
	case s.channels[i].Private:
		return "groups", nil
	}
	return "channels", nil
}

func (s *Server) find(ts string) *message {
	i, ok := slices.BinarySearchFunc(s.history, ts, func(m *message, ts string) int { return strings.Compare(m.ts, ts) })
	if !ok {
		return nil
	}
	return s.history[i]
}

func (s *Server) keep(m *message) {
	m.ts = s.timestamp()
	m.fileURL = s.web.URL + "/files/" + m.ts
	if parent := s.find(m.Thread); parent != nil {
		parent.latestReply = m.ts
		parent.replies++
	}
	s.history = append(s.history, m)
}

// ping matches a mention of a person, a group or a whole channel.
var ping = regexp.MustCompile(`<[@!]\w`)

// Pings counts the bot's messages that mentioned someone when they were posted. An update notifies nobody.
func (s *Server) Pings() int { return read(s, func() int { return s.pings }) }

func (s *Server) postMessage(args url.Values) (object, error) {
	m := &message{
		Message:  Message{User: Bot, Channel: args.Get("channel"), Thread: args.Get("thread_ts"), Text: args.Get("text")},
		metadata: json.RawMessage(cmp.Or(args.Get("metadata"), "null")),
		unfurls:  args.Get("unfurl_links") != "false" || args.Get("unfurl_media") != "false",
	}
	_, absent := s.kind(m.Channel)
	var invalid error
	m.blocks, invalid = s.parseMessage(args, maxPostText)
	if err := cmp.Or(s.need("chat:write"), absent, invalid, checkMetadata(m.metadata)); err != nil {
		return nil, err
	}
	s.keep(m)
	if ping.MatchString(m.Text) {
		s.pings++
	}
	s.posts = append(s.posts, m.post())
	return object{"channel": m.Channel, "ts": m.ts}, nil
}

func checkMetadata(raw json.RawMessage) error {
	var metadata struct {
		Type string `json:"event_type"`
	}
	if json.Unmarshal(raw, &metadata) != nil || strings.Contains(metadata.Type, ".") {
		return refusal{code: "invalid_metadata_format"}
	}
	return nil
}

func (s *Server) updateMessage(args url.Values) (object, error) {
	m := s.find(args.Get("ts"))
	if m == nil || m.Channel != args.Get("channel") || m.User != Bot {
		return nil, refusal{code: "message_not_found"}
	}
	blocks, err := s.parseMessage(args, maxUpdateText)
	if err := cmp.Or(s.need("chat:write"), err); err != nil {
		return nil, err
	}
	m.Text, m.blocks = args.Get("text"), blocks
	if args.Has("metadata") {
		m.metadata = json.RawMessage(args.Get("metadata"))
	}
	s.posts[slices.IndexFunc(s.posts, func(p Post) bool { return p.TS == m.ts })] = m.post()
	return object{"channel": m.Channel, "ts": m.ts}, nil
}

func (s *Server) react(args url.Values, add bool) (object, error) {
	if err := s.need("reactions:write"); err != nil {
		return nil, err
	}
	m := s.find(args.Get("timestamp"))
	if m == nil || m.Channel != args.Get("channel") {
		return nil, refusal{code: "message_not_found"}
	}
	m.reactions = slices.DeleteFunc(m.reactions, func(name string) bool { return name == args.Get("name") })
	if add {
		m.reactions = append(m.reactions, args.Get("name"))
	}
	return object{}, nil
}

// readHistory lists a channel newest first or, given ts, a thread oldest first and always with its parent. Given
// oldest and no latest, a channel's first page is its oldest and the cursor goes forward, though each page is newest first.
func (s *Server) readHistory(args url.Values) (object, error) {
	channel, thread := args.Get("channel"), args.Get("ts")
	kind, err := s.kind(channel)
	if err != nil {
		return nil, err
	}
	if err := s.need(kind + ":history"); err != nil {
		return nil, err
	}
	if len(s.readFaults) > 0 {
		err := s.readFaults[0].refusal()
		s.readFaults = s.readFaults[1:]
		if err != nil {
			return nil, err
		}
	}
	var found []*message
	for _, m := range s.history {
		listed := m.Thread == thread || thread == "" && m.Subtype == "thread_broadcast"
		within := m.ts > args.Get("oldest") && (!args.Has("latest") || m.ts < args.Get("latest"))
		if m.Channel == channel && (m.ts == thread || listed && within) {
			found = append(found, m)
		}
	}
	forward := args.Has("oldest") && !args.Has("latest")
	if thread == "" && !forward {
		slices.Reverse(found)
	}
	withMetadata, _ := strconv.ParseBool(args.Get("include_all_metadata"))
	result := page(s, args, "messages", found, func(m *message) object { return m.wire(withMetadata) })
	if thread == "" && forward {
		slices.Reverse(result["messages"].([]object))
	}
	return result, nil
}

func (s *Server) describeChannel(id string) (object, error) {
	kind, err := s.kind(id)
	if err != nil {
		return nil, err
	}
	channel := object{"id": id, "is_channel": kind != "im", "is_im": kind == "im", "is_private": kind == "groups"}
	return object{"channel": channel}, s.need(kind + ":read")
}

func (s *Server) listChannels(args url.Values) (object, error) {
	types := cmp.Or(args.Get("types"), "public_channel")
	public, private := strings.Contains(types, "public_channel"), strings.Contains(types, "private_channel")
	for scope, wanted := range map[string]bool{"channels:read": public, "groups:read": private} {
		if wanted {
			if err := s.need(scope); err != nil {
				return nil, err
			}
		}
	}
	found := slices.DeleteFunc(slices.Clone(s.channels), func(c Channel) bool {
		return !c.Joined || c.Private && !private || !c.Private && !public || c.Archived && args.Get("exclude_archived") == "true"
	})
	return page(s, args, "channels", found, func(c Channel) object {
		return object{"id": c.ID, "name": c.Name, "is_channel": true, "is_private": c.Private}
	}), nil
}

func page[T any](s *Server, args url.Values, name string, all []T, wire func(T) object) object {
	start, _ := strconv.Atoi(args.Get("cursor"))
	limit, _ := strconv.Atoi(args.Get("limit"))
	end := min(len(all), start+min(cmp.Or(limit, 100), s.options.PageSize))
	items := []object{}
	for _, item := range all[min(start, end):end] {
		items = append(items, wire(item))
	}
	next := ""
	if end < len(all) {
		next = strconv.Itoa(end)
	}
	return object{name: items, "has_more": next != "", "response_metadata": object{"next_cursor": next}}
}

// wire is the message as Slack hands it back.
func (m *message) wire(withMetadata bool) object {
	o := object{"type": "message", "user": m.User, "text": m.Text, "ts": m.ts}
	if m.Thread != "" {
		o["thread_ts"] = m.Thread
	}
	if m.latestReply != "" {
		o["thread_ts"], o["latest_reply"] = m.ts, m.latestReply
		o["reply_count"] = m.replies
	}
	if m.Subtype != "" {
		o["subtype"] = m.Subtype
	}
	if m.File != "" {
		o["subtype"] = "file_share"
		file := object{"name": m.File, "mimetype": m.FileType, "size": len(m.FileData), "url_private_download": m.fileURL}
		_ = json.Unmarshal([]byte(m.FileFields), &file) // There may be none.
		o["files"] = []object{file}
	}
	if m.OtherBot != "" {
		delete(o, "user")
		o["subtype"], o["bot_id"], o["username"] = "bot_message", OtherBot, m.OtherBot
	}
	if m.Blocks != "" {
		o["blocks"] = json.RawMessage(m.Blocks)
	}
	if m.Attachments != "" {
		o["attachments"] = json.RawMessage(m.Attachments)
	}
	if m.User == Bot {
		o["bot_id"], o["blocks"] = botID, m.blocks.converted()
	}
	if withMetadata && m.metadata != nil {
		o["metadata"] = m.metadata
	}
	return o
}
