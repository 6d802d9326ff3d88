package source

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source/mail"
)

func imapKind() kind {
	return kind{
		required: []string{"host", "user", "passwordEnv"},
		optional: []string{"mailbox", "security", "caFile"},
		item:     reflect.TypeFor[mail.Message](),
		portable: true,
		read:     readMail,
	}
}

func readMail(ctx context.Context, r request) (Look, error) {
	password, err := r.Env.Need(r.spec.PasswordEnv)
	if err != nil {
		return Look{}, err
	}
	roots, err := r.roots()
	if err != nil {
		return Look{}, err
	}
	// After a burst, the mailbox is read back to the mail of the look before.
	earlier := mail.Earlier{Read: recallMail(r.state.Memo.Items)}
	seen := func(id string) bool { return slices.Contains(r.state.Memo.IDs, id) }
	if len(r.state.Memo.IDs) > 0 || r.state.Listed {
		earlier.Known = func(id string) bool { return seen(digest(id)) }
	}
	listing, err := mail.Recent(ctx, mail.Account{
		Host: r.spec.Host, User: r.spec.User, Password: password, Mailbox: r.spec.Mailbox, Security: string(r.spec.Security),
		RootCAs: roots,
	}, earlier, message.English)
	if err != nil {
		return Look{}, err
	}
	messages := listing.Messages
	for i := range messages {
		messages[i].Time = inZone(messages[i].Time, r.Now)
	}
	look, err := itemsOf(messages, func(m mail.Message) string { return m.ID })
	if err != nil {
		return Look{}, err
	}
	look.Memo.Items, err = rememberMail(messages, r.Env)
	for _, item := range look.Items {
		look.Memo.IDs = append(look.Memo.IDs, item.ID)
	}
	// Archiving mail brings earlier mail into view. What arrived before all that was seen is not news.
	if slices.ContainsFunc(look.Memo.IDs, seen) {
		for i := len(look.Items) - 1; !seen(look.Items[i].ID); i-- {
			look.Items[i].stale = true
		}
	}
	return look, err
}

// rememberedMail is how a mail is stored between looks, so that its body is fetched once.
type rememberedMail struct {
	ID      string       `json:"id"`
	Message mail.Message `json:"message"`
}

// rememberMail returns the mail that the next look will list again, by its key, with secrets redacted.
func rememberMail(messages []mail.Message, env *secret.Env) ([]Item, error) {
	var items []Item
	for _, m := range messages[:min(len(messages), mail.PageSize)] {
		if m.Key == "" {
			continue
		}
		m.From, m.Subject, m.Text = env.Redact(m.From), env.Redact(m.Subject), env.Redact(m.Text)
		data, err := encode(rememberedMail{m.ID, m})
		if err != nil {
			return nil, err
		}
		items = append(items, Item{ID: m.Key, Data: data})
	}
	return items, nil
}

// recallMail leaves out what it cannot decode, which is then fetched again.
func recallMail(items []Item) map[string]mail.Message {
	read := make(map[string]mail.Message, len(items))
	for _, item := range items {
		var stored rememberedMail
		if json.Unmarshal(item.Data, &stored) == nil {
			stored.Message.ID = stored.ID
			read[item.ID] = stored.Message
		}
	}
	return read
}
