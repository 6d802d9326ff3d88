package workspace

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
)

// Track is one number of a job's [track] table.
type Track struct {
	Name string
	Expr *cond.Expr
}

// seriesVariable declares `series`, for a job that tracks numbers. Other jobs may have a source of that name.
func (c *compiler) seriesVariable() []scope.Field {
	if len(c.Spec.Track) == 0 {
		return nil
	}
	var members []scope.Field
	for _, name := range c.Keys("track") {
		members = append(members, scope.Field{Name: name, Type: reflect.TypeFor[[]store.Point]()})
	}
	c.Series = scope.Struct(members...)
	c.reserve("series", "[track]")
	return []scope.Field{{Name: "series", Type: c.Series}}
}

func (c *compiler) reserve(name, table string) {
	if _, taken := c.Spec.Sources[name]; taken {
		c.addf("sources."+name, "%q is a built-in variable in a job with %s: give the source another name", name, table)
	}
}

func (c *compiler) tracks() {
	for _, name := range c.Keys("track") {
		e, err := cond.Compile(c.Spec.Track[name], c.Before)
		if err != nil {
			c.addf("track."+name, "track.%s: %v", name, err)
			continue
		}
		c.Tracks = append(c.Tracks, Track{name, e})
	}
}

// alert compiles [alert]. variables are the job's own.
func (c *compiler) alert(variables []scope.Field) {
	a := c.Spec.Alert
	if a == nil {
		return
	}
	c.AlertKey = c.expression("alert.key", a.Key, c.Before, cond.Compile)
	withoutItem := slices.DeleteFunc(slices.Clone(variables), func(f scope.Field) bool { return f.Name == "item" })
	c.EachEnv = scope.Type(withoutItem...)
	c.AlertEach = c.expression("alert.each", a.Each, c.EachEnv, cond.Compile)
	if a.Resolved == "" {
		return
	}
	c.reserve("alert", "[alert]")
	c.ResolvedEnv = scope.Type(append(withoutItem, scope.Field{Name: "alert", Type: reflect.TypeFor[scope.Alert]()})...)
	var err error
	c.Resolved, err = cond.ParseTemplate(a.Resolved, c.ResolvedEnv)
	if err != nil {
		c.addf("alert.resolved", "alert.resolved: %v", err)
	}
}

// moreVariables declares `item`, for a job with alert.each, and `mention`, for a message whose job has no source of that name.
func (c *compiler) moreVariables() (fields []scope.Field) {
	if a := c.Spec.Alert; a != nil && strings.TrimSpace(a.Each) != "" {
		fields = append(fields, scope.Field{Name: "item", Type: reflect.TypeFor[any]()})
	}
	if _, taken := c.Spec.Sources["mention"]; !taken && c.Spec.Payload.Kind == manifest.Message {
		fields = append(fields, scope.Field{Name: "mention", Type: reflect.TypeFor[func(any) string]()})
	}
	return fields
}

// AlertRule stands for the expressions that make the keys of the job's alerts. It is never empty.
func (j *Job) AlertRule() string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(j.Spec.Alert.Each+"\n"+j.Spec.Alert.Key)))
}

// Probes reports whether a failure of the source may be what the job's alert is for, though the manifest writes no onError.
func (j *Job) Probes(s *source.Source) bool {
	asks := func(field string) bool { return j.When.Uses(s.Name + "." + field) }
	return j.Spec.Alert != nil && j.Spec.Sources[s.Name].OnError == "" && slices.ContainsFunc([]string{"ok", "error", "status", "exitCode"}, asks)
}
