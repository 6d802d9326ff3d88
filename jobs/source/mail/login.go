package mail

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// login also says who the client is, since NetEase (163.com) opens no mailbox until it knows.
func (s *session) login(ctx context.Context, account Account) error {
	caps := s.client.Caps()
	offers := func(mechanism string) bool { return caps.Has(imap.AuthCap(mechanism)) }
	offersOnlyOAuth := (offers("XOAUTH2") || offers("OAUTHBEARER")) && !offers("PLAIN") && !offers("LOGIN")
	needsOAuth := fault.New(message.New("imap.needsOAuth", "server", s.address), message.New("imap.needsOAuthCure"))
	if offersOnlyOAuth && caps.Has(imap.CapLoginDisabled) {
		return needsOAuth
	}
	err := s.client.Login(account.User, account.Password).Wait()
	if err == nil {
		if s.client.Caps().Has(imap.CapID) {
			_, _ = s.client.ID(&imap.IDData{Name: "Vigil", Version: "1"}).Wait() // A server that refuses it may still serve.
		}
		return nil
	}
	refusal := fault.New(message.New("imap.refusedLogin", "server", s.address, "user", account.User), message.New("imap.refusedLoginCure"))
	switch {
	case isMicrosoft(s.address) || blocksPasswords(err):
		refusal = needsOAuth
	case offersOnlyOAuth: // Some such servers take a password all the same.
		refusal = fault.New(message.New("imap.offersOnlyOAuth", "server", s.address, "user", account.User), message.New("imap.offersOnlyOAuthCure"))
	}
	return s.fault(ctx, err, refusal)
}

// isMicrosoft reports whether a server is Outlook's, which may offer passwords but takes none.
func isMicrosoft(address string) bool {
	host, _, _ := strings.Cut(strings.ToLower(address), ":")
	return slices.Contains([]string{"outlook.office365.com", "outlook.office.com", "imap-mail.outlook.com"}, host)
}

// blocksPasswords recognises Exchange's refusal of every password, which has no response code.
func blocksPasswords(err error) bool {
	answer, ok := errors.AsType[*imap.Error](err)
	return ok && strings.Contains(strings.ToLower(strings.ReplaceAll(answer.Text, " ", "")), "basicauth")
}
