package source

import (
	"context"
	"reflect"
	"slices"

	"github.com/vigil/vigil/jobs/internal/formats/mail"
)

func imapKind() kind {
	return kind{
		required: []string{"host", "user", "passwordEnv"},
		optional: []string{"mailbox", "security"},
		item:     reflect.TypeFor[mail.Message](),
		read:     readMail,
	}
}

func readMail(ctx context.Context, r request) (Look, error) {
	password, err := r.Env.Need(r.spec.PasswordEnv)
	if err != nil {
		return Look{}, err
	}
	// After a burst, the mailbox is read back to the mail of the look before.
	var known func(string) bool
	seen := func(id string) bool { return slices.Contains(r.state.Memo.IDs, id) }
	if len(r.state.Memo.IDs) > 0 || r.state.Listed {
		known = func(id string) bool { return seen(digest(id)) }
	}
	messages, err := mail.Recent(ctx, mail.Account{
		Host: r.spec.Host, User: r.spec.User, Password: password, Mailbox: r.spec.Mailbox, Security: string(r.spec.Security),
	}, known)
	if err != nil {
		return Look{}, err
	}
	for i := range messages {
		messages[i].Time = inZone(messages[i].Time, r.Now)
	}
	look, err := itemsOf(messages, func(m mail.Message) string { return m.ID })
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
