package manifest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// maxInstances is how many jobs one manifest may make.
const maxInstances = 1000

var (
	instanceForm = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]{0,63}$`)
	eachUse      = regexp.MustCompile(`\$\{each\.([^{}]*)\}`)
)

// Instance is one of the jobs that a manifest makes.
type Instance struct {
	// Name is that of its [each.<name>]. It is empty for the one job of a manifest without [each].
	Name string
	// Job is nil when there are Problems.
	Job      *Job
	Problems []Problem
	// Digest stands for what the file says of a named instance, less the description. Other instances do not affect it.
	Digest string
}

// DecodeJobs is DecodeJob for every job of a manifest, in the file's order.
// The problems that it returns are those of the file as a whole, and then there are no instances.
func DecodeJobs(path, text string, kinds SourceKinds) ([]Instance, *Doc, []Problem) {
	doc, tree, problem := parse(path, text)
	if problem != nil {
		return nil, doc, []Problem{*problem}
	}
	if _, hasEach := tree["each"]; !hasEach {
		job, problems := decodeJob(doc, tree, kinds)
		return []Instance{{Job: job, Problems: problems}}, doc, nil
	}
	each, problems := decodeEach(doc, tree["each"])
	if problems != nil {
		return nil, doc, problems
	}
	delete(tree, "each")
	names := slices.Sorted(maps.Keys(each))
	slices.SortStableFunc(names, func(a, b string) int { return doc.lines[join("each", a)] - doc.lines[join("each", b)] })
	instances := make([]Instance, len(names))
	for i, name := range names {
		instances[i] = decodeInstance(doc, tree, name, each[name], kinds)
	}
	return instances, doc, nil
}

func decodeEach(doc *Doc, written any) (map[string]map[string]string, []Problem) {
	d := decoder{report: report{Doc: doc}, root: reflect.TypeFor[Job]()}
	tables, _ := written.(map[string]any)
	switch {
	case len(tables) == 0:
		d.addf("each", `each names no job: write a table for each one, like [each.api] with url = "…" below it`)
	case len(tables) > maxInstances:
		d.addf("each", "each has %d entries, and the limit is %d: move some to another manifest", len(tables), maxInstances)
	}
	if d.problems != nil {
		return nil, d.problems
	}
	for name, table := range tables {
		key := join("each", name)
		if !instanceForm.MatchString(name) {
			d.addf(key, "each: %q cannot be part of a job's id: use at most 64 letters, digits, _, . and -", name)
		}
		values, _ := table.(map[string]any)
		for part, value := range values {
			if _, nested := value.(map[string]any); nested {
				d.addf(join(key, part), "%s is a table, where text belongs: put a name that has dots in quotes, like [each.%q]", join(key, part), name+"."+part)
				delete(values, part)
			}
		}
	}
	var each map[string]map[string]string
	d.value("each", tables, reflect.ValueOf(&each).Elem())
	return each, d.sorted()
}

func decodeInstance(doc *Doc, template map[string]any, name string, values map[string]string, kinds SourceKinds) Instance {
	f := filler{report: report{Doc: doc}, name: name, values: values, room: MaxFileBytes}
	tree := f.table("", template)
	if f.room < 0 {
		f.addf(join("each", name), "its values add more than the limit of %d KiB to the file: shorten them", MaxFileBytes>>10)
	}
	if f.problems != nil {
		return Instance{Name: name, Problems: f.sorted()}
	}
	job, problems := decodeJob(doc, tree, kinds)
	if job != nil {
		job.Each = map[string]map[string]string{name: values}
	}
	delete(tree, "description")
	digest := sha256.Sum256(fmt.Appendf(nil, "%#v", tree)) // Maps are printed in the order of their keys.
	return Instance{Name: name, Job: job, Problems: problems, Digest: fmt.Sprintf("%x", digest)}
}

// filler copies a parsed file, with one instance's values in place of ${each.<key>}.
// It works after parsing and in one pass, so a value is never read as TOML, or filled in its turn.
type filler struct {
	report
	name   string
	values map[string]string
	// room is how many more bytes the values may add.
	room int
}

func (f *filler) table(key string, table map[string]any) map[string]any {
	filled := make(map[string]any, len(table))
	for name, value := range table {
		filled[name] = f.value(join(key, name), value)
	}
	return filled
}

func (f *filler) value(key string, value any) any {
	switch v := value.(type) {
	case string:
		return eachUse.ReplaceAllStringFunc(v, func(use string) string { return f.lookUp(key, use) })
	case map[string]any:
		return f.table(key, v)
	case []map[string]any:
		filled := make([]map[string]any, len(v))
		for i, table := range v {
			filled[i] = f.table(entry(key, i), table)
		}
		return filled
	case []any:
		filled := make([]any, len(v))
		for i, item := range v {
			filled[i] = f.value(entry(key, i), item)
		}
		return filled
	default:
		return value
	}
}

// lookUp returns the value of one ${each.<key>}, which stands in the text at key.
func (f *filler) lookUp(key, use string) string {
	wanted := strings.TrimSuffix(strings.TrimPrefix(use, "${each."), "}")
	value, found := f.values[wanted]
	if !found {
		hint := fmt.Sprintf(`add %s = "…" there`, wanted)
		if meant := Suggest(wanted, slices.Sorted(maps.Keys(f.values))); meant != "" {
			hint = fmt.Sprintf("did you mean %q?", meant)
		}
		f.addf(key, "%s uses %s, which is not set in [each.%s]: %s", key, use, f.name, hint)
	}
	f.room -= len(value)
	if f.room < 0 {
		return ""
	}
	return value
}
