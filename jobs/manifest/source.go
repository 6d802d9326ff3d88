package manifest

import (
	"maps"
	"reflect"
	"slices"
)

// Source is something that a job looks at without a model. These are the keys of every kind.
type Source struct {
	Kind      SourceKind `toml:"kind" doc:"What sort of thing is read."`
	Compare   string     `toml:"compare" doc:"An expr for the part that counts as a change."`
	OnError   OnError    `toml:"onError" doc:"When it cannot be read: fail the run, warn once, or ignore it. Default fail."`
	Timeout   Duration   `toml:"timeout" rule:"positive" doc:"How long reading may take."`
	Show      Show       `toml:"show" doc:"What the model sees of it."`
	MaxTokens int        `toml:"maxTokens" rule:"positive" doc:"The most that the model sees of it in a run. Other news waits. Default: all."`
	Limit     int        `toml:"limit" rule:"positive" doc:"The most new items in a run. The rest wait. Default: all."`
	MaxAge    Duration   `toml:"maxAge" doc:"How long an item may wait its turn."`
	Filter    string     `toml:"filter" doc:"An expr over item: false drops it."`
	FirstRun  FirstRun   `toml:"firstRun" doc:"baseline counts all of the first look as old. Default new."`
	Items     string     `toml:"items" doc:"An expr that picks a list of items out of JSON."`
	ID        string     `toml:"id" doc:"An expr over item that identifies it."`

	// Config holds the kind's own keys, in the struct that SourceKinds gives for it. It is nil if the kind is not known.
	Config any
}

// SourceKinds gives, for each kind of source, the struct of its own keys. Package source has the kinds.
type SourceKinds map[SourceKind]reflect.Type

// Names returns the kinds' names, sorted.
func (k SourceKinds) Names() []string { return names(slices.Sorted(maps.Keys(k))...) }

// fields returns the own keys of all the kinds. One that several kinds have comes once.
func (k SourceKinds) fields() (all []field) {
	for _, name := range k.Names() {
		for _, f := range fieldsOf(k[SourceKind(name)]) {
			if !hasKey(all, f.key) {
				all = append(all, f)
			}
		}
	}
	return all
}

// source decodes a source's common keys, and its kind's own. A missing key, an unknown kind and
// the key of another kind are left to package source, which can say more about them.
func (d *decoder) source(key string, table map[string]any, into *Source) {
	kind, _ := table["kind"].(string)
	common := fieldsOf(reflect.TypeFor[Source]())
	var own []field
	var config reflect.Value
	if t := d.kinds[SourceKind(kind)]; t != nil {
		own, config = fieldsOf(t), reflect.New(t).Elem()
	}
	for name, value := range table {
		switch {
		case d.known(key, name, value, common, reflect.ValueOf(into).Elem()):
		case d.known(key, name, value, own, config):
		case hasKey(d.kinds.fields(), name):
		case config.IsValid():
			d.unknown(key, name, slices.Concat(own, common))
		default:
			d.unknown(key, name, slices.Concat(common, d.kinds.fields()))
		}
	}
	if config.IsValid() {
		into.Config = config.Interface()
	}
}
