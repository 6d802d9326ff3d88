package source

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source/mail"
	"github.com/vigil/vigil/jobs/text/plain"
)

type imapConfig struct {
	Host        string   `toml:"host" rule:"required" doc:"The mail server."`
	User        string   `toml:"user" rule:"required" doc:"The account."`
	PasswordEnv string   `toml:"passwordEnv" rule:"required,variable" doc:"The environment variable that holds the password."`
	Mailbox     string   `toml:"mailbox" doc:"The folder to read."`
	Security    security `toml:"security" doc:"How the connection is encrypted."`
	CAFile      string   `toml:"caFile" doc:"A PEM file with a certificate to trust, for this source."`
}

// security says how a mail connection is encrypted.
type security string

func (security) Choices() []string { return []string{"tls", "starttls", "none"} }

func imapKind() kind {
	return kind{name: "imap", config: imapConfig{}, item: reflect.TypeFor[mail.Message](), portable: true, archive: true}
}

func (c imapConfig) access() Access {
	return Access{
		Reads:   message.New("power.mail", "user", post.Inline(c.User), "host", post.Inline(c.Host), "name", post.Inline(c.PasswordEnv)),
		Harmful: true, Personal: true, CAFile: c.CAFile, Secrets: []string{c.PasswordEnv}, subject: []string{c.Host, c.User, c.Mailbox},
	}
}

func (c imapConfig) read(ctx context.Context, r request) (Look, error) {
	password, err := r.Env.Need(c.PasswordEnv)
	if err != nil {
		return Look{}, err
	}
	roots, err := r.roots(c.CAFile)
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
		Host: c.Host, User: c.User, Password: password, Mailbox: c.Mailbox, Security: string(c.Security),
		RootCAs: roots,
	}, earlier, r.Language)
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
	look.Warnings = mailWarnings(listing)
	look.Memo.Items, err = rememberMail(messages)
	for _, item := range look.Items {
		look.Memo.IDs = append(look.Memo.IDs, item.ID)
	}
	// Archiving mail brings earlier mail into view. What arrived before all that was seen is not news.
	if slices.ContainsFunc(look.Memo.IDs, seen) {
		for i := len(look.Items) - 1; !seen(look.Items[i].ID); i-- {
			look.Items[i].Stale = true
		}
	}
	return look, err
}

// mailWarnings tells of the mail that a look has not read, or has read in part.
func mailWarnings(listing mail.Listing) (warnings []record.Warning) {
	if listing.Skipped > 0 {
		skipped := message.New("reading.mailSkipped", "count", listing.Skipped, "most", mail.MaxMessages)
		warnings = append(warnings, record.Warning{Key: "skipped", Message: skipped})
	}
	if at := slices.IndexFunc(listing.Messages, func(m mail.Message) bool { return m.Cut }); at >= 0 {
		cut := message.New("reading.mailCut", "subject", post.Inline(listing.Messages[at].Subject))
		warnings = append(warnings, record.Warning{Key: "cut " + digest(listing.Messages[at].ID), Message: cut})
	}
	return warnings
}

// rememberedMail is how a mail is stored between looks, so that its body is fetched once.
type rememberedMail struct {
	ID      string       `json:"id"`
	Message mail.Message `json:"message"`
}

// rememberMail returns the mail that the next look will list again, by its key.
func rememberMail(messages []mail.Message) ([]Item, error) {
	var items []Item
	for _, m := range messages[:min(len(messages), mail.PageSize)] {
		if m.Key == "" {
			continue
		}
		data, err := plain.JSON(rememberedMail{m.ID, m})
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
