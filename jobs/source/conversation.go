package source

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

// said is a message of the owner's conversation.
type said struct {
	id   int64
	Role string    `expr:"role" json:"role"`
	Time time.Time `expr:"time" json:"time,omitzero"`
	Text string    `expr:"text" json:"text"`
}

type conversationConfig struct{ lookBack }

func conversationKind() kind {
	return kind{
		name:      "conversation",
		config:    conversationConfig{},
		item:      reflect.TypeFor[said](),
		defaults:  manifest.Source{Show: manifest.ShowAll, MaxTokens: 20_000},
		condensed: true,
		line:      lineOfConversation,
	}
}

func (conversationConfig) access() Access {
	return Access{Reads: message.New("power.conversation"), Private: true}
}

func (c conversationConfig) read(ctx context.Context, r request) (Look, error) {
	var lines []said
	err := r.DB.Read(ctx, func(db *store.Reader) {
		for _, m := range db.Conversation(r.Owner, c.start(r)) {
			lines = append(lines, said{id: m.ID, Role: string(m.Role), Time: inZone(m.At, r.Now), Text: m.Text})
		}
	})
	if err != nil {
		return Look{}, err
	}
	return itemsOf(lines, func(line said) string { return messageID(line.id) })
}

// lineOfConversation takes far fewer tokens than a message's JSON. It stays one line, so that no text can pass for another message.
func lineOfConversation(item Item) string {
	var s said
	_ = json.Unmarshal(item.Data, &s) // It was encoded from this type.
	return "[" + s.Time.Format("Jan 2 15:04") + "] " + s.Role + ": " + strings.ReplaceAll(s.Text, "\n", `\n`)
}

func messageID(id int64) string { return "message " + strconv.FormatInt(id, 10) }

// Messages returns a test for whether the model is shown a message of the conversation through this source.
func (a *Assessed) Messages() func(id int64) bool {
	shown := map[string]bool{}
	items := map[manifest.Show][]Item{manifest.ShowAll: slices.Concat(a.Look.Items, a.New), manifest.ShowNew: a.New}[a.Spec.Show]
	for _, item := range items {
		shown[item.ID] = true
	}
	return func(id int64) bool { return a.Condensed() && shown[digest(messageID(id))] }
}
