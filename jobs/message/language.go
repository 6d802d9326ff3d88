package message

import (
	"embed"
	"errors"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/nicksnyder/go-i18n/v2/i18n/template"
	"golang.org/x/text/language"
)

// Language is a BCP 47 tag. One for which Vigil has no words, or none, gets English.
type Language string

// The languages that the catalogue has.
const (
	English            Language = "en"
	TraditionalChinese Language = "zh-TW"
	SimplifiedChinese  Language = "zh-CN"
)

//go:embed catalogue
var catalogue embed.FS

// localizers each read their language when it is first used.
var localizers = map[Language]func() *i18n.Localizer{
	English:            loadOnce(English),
	TraditionalChinese: loadOnce(TraditionalChinese),
	SimplifiedChinese:  loadOnce(SimplifiedChinese),
}

// loadOnce panics on a file that does not parse, which only a faulty build can hold.
func loadOnce(l Language) func() *i18n.Localizer {
	return sync.OnceValue(func() *i18n.Localizer {
		bundle := i18n.NewBundle(language.Make(string(l)))
		bundle.RegisterUnmarshalFunc("toml", toml.Unmarshal)
		if _, err := bundle.LoadMessageFileFS(catalogue, l.file()); err != nil {
			panic(err)
		}
		return i18n.NewLocalizer(bundle)
	})
}

func (l Language) file() string { return "catalogue/" + string(l) + ".toml" }

// nearest returns the language of the catalogue that serves a reader of l.
func (l Language) nearest() Language {
	if localizers[l] != nil {
		return l
	}
	tag := language.Make(string(l))
	base, _ := tag.Base()
	script, _ := tag.Script()
	switch {
	case base.String() != "zh":
		return English
	case script.String() == "Hant":
		return TraditionalChinese
	}
	return SimplifiedChinese
}

// In puts the message into words. What a person is to read goes through
// workspace.Snapshot.Say instead, which also redacts secrets.
func (m Message) In(l Language) string { return m.InOr(l, m.encoded) }

// InOr is In for a message that was stored. It returns fallback if there is no
// message, or if this release has no words for it.
func (m Message) InOr(l Language, fallback string) string {
	words, err := m.words(localizers[l.nearest()]())
	if err != nil || words == "" {
		return fallback
	}
	return words
}

func (m Message) words(localizer *i18n.Localizer) (string, error) {
	c := m.decode()
	if c.ID == "" {
		return c.Text, nil
	}
	var errs []error
	wordsOf := func(inner Message) string {
		words, err := inner.words(localizer)
		errs = append(errs, err)
		return words
	}
	arguments := make(map[string]string, len(c.Args))
	for name, value := range c.Args {
		arguments[name] = wordsOf(value)
	}
	config := &i18n.LocalizeConfig{MessageID: string(c.ID), TemplateData: arguments, TemplateParser: &template.TextParser{Option: "missingkey=error"}}
	if count, counted := arguments["count"]; counted {
		config.PluralCount = count
	}
	words, err := localizer.Localize(config)
	if words == "" { // With words, the error only says that they have no singular.
		errs = append(errs, err)
	}
	if c.Parts != nil {
		parts := make([]string, len(c.Parts))
		for i, part := range c.Parts {
			parts[i] = wordsOf(part)
		}
		words = strings.Join(parts, words)
	}
	return words, errors.Join(errs...)
}
