package workspace

import (
	"reflect"
	"slices"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/scope"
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
	if a.Resolved == "" {
		return
	}
	c.reserve("alert", "[alert]")
	c.ResolvedEnv = scope.Type(append(slices.Clip(variables), scope.Field{Name: "alert", Type: reflect.TypeFor[scope.Alert]()})...)
	var err error
	c.Resolved, err = cond.ParseTemplate(a.Resolved, c.ResolvedEnv)
	if err != nil {
		c.addf("alert.resolved", "alert.resolved: %v", err)
	}
}
