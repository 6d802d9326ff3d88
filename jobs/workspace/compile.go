package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/schedule"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
)

// All stands for every job in a command, so no job may have it as its id.
const All = "all"

type compiler struct {
	report
	*Job
	files    Files
	settings *Settings
}

// compileManifest checks all that depends on no other file's jobs. With problems, there are no jobs.
func compileManifest(path string, files Files, settings *Settings) ([]*Job, []manifest.Problem) {
	id, _ := JobID(path)
	file := files[path]
	switch {
	case file.Unreadable != "":
		return nil, []manifest.Problem{{Path: path, Message: file.Unreadable}}
	case id == All:
		return nil, []manifest.Problem{{Path: path, Message: `"all" means every job in commands: rename the file`}}
	case !strings.HasSuffix(path, ".toml"): // Otherwise two files could have one id.
		return nil, []manifest.Problem{{Path: path, Message: "the name must end in .toml, in lower case: rename the file"}}
	}
	instances, doc, problems := manifest.DecodeJobs(path, file.Text, source.Kinds())
	if problems != nil {
		return nil, problems
	}
	// The jobs share their inputs, which so hold the prompt files of them all.
	inputs := map[string]string{path: file.Text, SettingsPath: settings.text}
	var jobs []*Job
	for i, instance := range instances {
		if instance.Job == nil {
			continue
		}
		job := &Job{ID: id, Path: path, Spec: *instance.Job, Inputs: inputs, digest: instance.Digest}
		if instance.Name != "" {
			job.ID += "/" + instance.Name
		}
		c := compiler{report: report{Doc: doc}, Job: job, files: files, settings: settings}
		c.compile()
		instances[i].Problems = c.problems
		jobs = append(jobs, job)
	}
	problems = mergeProblems(instances)
	if problems != nil {
		return nil, problems
	}
	return jobs, nil
}

// compile fills in the job from its Spec.
func (c *compiler) compile() {
	c.Owner = cmp.Or(c.Spec.Owner, c.settings.FirstOwner())
	c.Zone = c.settings.Zone
	c.Output = c.Keys("output")
	c.noteLines()
	c.names()
	c.timing()
	variables, compiled := c.sources()
	if compiled {
		c.expressions()
		c.tracks()
		c.alert(variables)
		c.payload()
		c.privacy()
	}
	if c.problems != nil {
		return
	}
	usage := source.Usage{
		Anywhere: c.Uses,
		When:     func(path string) bool { return c.When != nil && c.When.Uses(path) },
		Template: func(path string) bool { return c.Text != nil && c.Text.Uses(path) },
		Model:    c.Spec.Payload.Kind.UsesModel(),
	}
	for _, s := range c.Sources {
		s.UsedBy(usage)
	}
}

// noteLines keeps the lines of the keys that the rules between jobs may complain of.
func (c *compiler) noteLines() {
	keys := []string{"after", "wakeMode", "sessionTarget"}
	for name := range c.Spec.Sources {
		keys = append(keys, jobsKey(name))
	}
	for name := range c.Spec.Actions {
		keys = append(keys, actionKey(name))
	}
	c.lines = map[string]int{}
	for _, key := range keys {
		if c.Has(key) {
			c.lines[key] = c.Problemf(key, "").Line
		}
	}
}

// names checks what the manifest names in the settings.
func (c *compiler) names() {
	if !c.settings.IsOwner(c.Owner) {
		c.addf("owner", "%s is not an owner: add them to owners in %s, or remove this line", c.Owner, SettingsPath)
	}
	c.tools("payload.tools", c.settings, c.Spec.Payload.Tools)
	name := cmp.Or(c.Spec.Model, c.settings.Model)
	switch {
	case !c.Spec.Payload.Kind.UsesModel():
		c.models("model", c.settings, name)
	case c.Spec.Enabled:
		c.Models = c.pricedModels("model", c.settings, name, c.Spec.Budget, c.settings.Budget)
	default:
		c.Models = c.models("model", c.settings, name)
	}
}

func (c *compiler) timing() {
	s := c.Spec.Schedule
	if s != nil {
		c.Zone = s.TZ.Or(c.Zone)
	}
	c.QuietHours = c.window(c.Spec.Delivery.QuietHours)
	if c.QuietHours != nil && c.QuietHours.NextClosing(time.Unix(0, 0)).IsZero() {
		c.addf("delivery.quietHours", `delivery.quietHours never end, so nothing would be posted: shorten them, or write mode = "none"`)
	}
	if s == nil || s.Every != nil && *s.Every == 0 {
		return
	}
	key := "schedule.cron"
	spec := schedule.Spec{Zone: c.Zone, Window: c.window(c.Spec.ActiveHours), Stagger: s.Stagger.Std(), ID: c.ID}
	spec.Crons, spec.Lunar = s.Cron, s.Calendar == manifest.Chinese
	if s.On != "" {
		if _, defined := c.settings.Days[s.On]; !defined {
			c.addf("schedule.on", "schedule.on: %v", unknown("table of days", s.On, slices.Sorted(maps.Keys(c.settings.Days)), "add [days."+s.On+"] to "+SettingsPath))
			return
		}
		spec.Days = new(c.settings.days(s.On))
	}
	if s.Every != nil {
		key, spec.Every = "schedule.every", s.Every.Std()
	}
	if s.At != nil {
		key, spec.At = "schedule.at", s.At.In(c.Zone)
	}
	if s.Anchor != nil {
		spec.Anchor = s.Anchor.In(c.Zone)
	}
	if s.Until != nil {
		spec.Until = s.Until.In(c.Zone)
	}
	if s.CatchUp != nil {
		spec.CatchUp = new(s.CatchUp.Std())
	}
	var err error
	c.Schedule, err = schedule.New(spec)
	if bad, found := errors.AsType[*schedule.CronError](err); found && len(s.Cron) > 1 {
		c.addf(fmt.Sprintf("%s.%d", key, bad.Index), "%s: %v", key, err)
	} else if err != nil {
		c.addf(key, "%s: %v", key, err)
	}
}

func (c *compiler) window(h *manifest.Hours) *schedule.Window {
	if h == nil {
		return nil
	}
	w := &schedule.Window{Start: h.Start.Std(), End: h.End.Std(), Zone: h.Timezone.Or(c.Zone)}
	for _, day := range h.Days {
		w.Days = append(w.Days, day.Std())
	}
	return w
}

// sources compiles the sources and the environments' types, and returns the job's own variables.
func (c *compiler) sources() (variables []scope.Field, compiled bool) {
	for _, name := range c.Keys("sources") {
		s, problems := source.Compile(name, c.Spec.Sources[name], c.Doc)
		c.problems = append(c.problems, problems...)
		if s == nil {
			continue
		}
		if s.Server != "" {
			c.server("sources."+name+".server", c.settings, s.Server)
		}
		c.Sources = append(c.Sources, s)
		variables = append(variables, scope.Field{Name: name, Type: s.Type})
	}
	variables = slices.Concat(variables, c.seriesVariable(), c.moreVariables())
	types := map[manifest.FieldType]reflect.Type{
		manifest.StringField: reflect.TypeFor[string](), manifest.NumberField: reflect.TypeFor[float64](), manifest.BoolField: reflect.TypeFor[bool](),
	}
	result := []scope.Field{{Name: "text", Type: types[manifest.StringField]}}
	for _, name := range c.Output {
		result = append(result, scope.Field{Name: name, Type: types[c.Spec.Output[name].Type]})
	}
	c.Result = scope.Struct(result...)
	c.Before = scope.Type(variables...)
	c.After = scope.Type(append(variables, scope.Field{Name: "result", Type: c.Result})...)
	return variables, len(c.Sources) == len(c.Spec.Sources)
}

func (c *compiler) expressions() {
	c.When = c.expression("when", c.Spec.When, c.Before, cond.CompileBool)
	c.PostWhen = c.expression("postWhen", c.Spec.PostWhen, c.After, cond.CompileBool)
	c.DedupeKey = c.expression("delivery.dedupeKey", c.Spec.Delivery.DedupeKey, c.After, cond.Compile)
	c.UrgentWhen = c.expression("delivery.urgentWhen", c.Spec.Delivery.UrgentWhen, c.After, cond.CompileBool)
}

// expression returns nil for a key that is empty or wrong.
func (c *compiler) expression(key, text string, env reflect.Type, compile func(string, reflect.Type) (*cond.Expr, error)) *cond.Expr {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	e, err := compile(text, env)
	if err == nil {
		return e
	}
	if _, withResult := compile(text, c.After); withResult == nil {
		err = errors.New("there is no result yet: test it in postWhen")
	}
	c.addf(key, "%s: %v", key, err)
	return nil
}

func (c *compiler) payload() {
	p := c.Spec.Payload
	key, text := "payload.text", p.Text
	if p.Message != "" {
		key, text = "payload.message", p.Message
	}
	if p.File != "" {
		text = c.promptFile()
	}
	if p.Kind == manifest.Heartbeat {
		c.Checklist = substance(text)
		return
	}
	var err error
	if text != "" {
		c.Text, err = cond.ParseTemplate(text, c.Before)
	}
	if wrong, ok := errors.AsType[*cond.TemplateError](err); ok && p.File != "" {
		c.problems = append(c.problems, manifest.Problem{Path: c.PromptPath(), Line: wrong.Line, Message: "for " + c.Path + ": " + err.Error()})
	} else if err != nil {
		c.addf(key, "%s: %v", key, err)
	}
}

func (c *compiler) promptFile() string {
	path := c.PromptPath()
	file, found := c.files[path]
	text, problems := promptText(path, file)
	c.problems = append(c.problems, problems...)
	if found {
		c.Inputs[path] = file.Text
	}
	switch {
	case problems != nil || c.Spec.Payload.Kind == manifest.Heartbeat:
	case !found:
		c.addf("payload.file", "%v", unknown("file", path, c.files.prompts(), "create it, or write message in its place"))
	case strings.TrimSpace(text) == "":
		c.addf("payload.file", "%s is empty: write the instructions there", path)
	}
	return text
}

// current reports whether compiling the job again would give the same.
func (j *Job) current(files Files, settings *Settings) bool {
	same := func(path string) bool {
		file, found := files[path]
		text, had := j.Inputs[path]
		return found == had && file == File{Text: text}
	}
	return j.Inputs[SettingsPath] == settings.text && same(j.Path) && (j.Spec.Payload.File == "" || same(j.PromptPath()))
}
