package manifest

import (
	"fmt"

	"golang.org/x/text/language"
)

// Language is a BCP 47 tag in its usual spelling, such as "zh-TW". It is empty where none is set.
type Language string

// UnmarshalTOML implements toml.Unmarshaler. It also takes "zh_tw", as locales are often written.
func (l *Language) UnmarshalTOML(value any) error {
	tag, err := language.Parse(written(value))
	if err != nil {
		return fmt.Errorf(`%s is not a language's tag: write one like "en", "zh-TW" or "zh-CN"`, quoted(value))
	}
	*l = Language(tag.String())
	return nil
}
