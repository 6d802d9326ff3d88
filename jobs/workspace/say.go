package workspace

import "github.com/vigil/vigil/jobs/message"

// Language is the one that people are spoken to in.
func (s *Snapshot) Language() message.Language { return message.Language(s.Settings.Language) }

// Say puts a message into words for a person: in the settings' language, and with secrets redacted.
func (s *Snapshot) Say(m message.Message) string { return s.Env.Redact(m.In(s.Language())) }
