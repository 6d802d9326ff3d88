package manifest

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// DecodeJob reads a job, fills in its defaults, and checks all that needs
// neither another file nor an expr or cron parser. A source's kind, the keys
// that go with it and its defaults are left to package source.
//
// The Job is nil when there are problems. The Doc never is.
// Of a manifest with [each] it reads the first job: see DecodeJobs.
func DecodeJob(path, text string, kinds SourceKinds) (*Job, *Doc, []Problem) {
	instances, doc, problems := DecodeJobs(path, text, kinds)
	if problems != nil {
		return nil, doc, problems
	}
	return instances[0].Job, doc, instances[0].Problems
}

func decodeJob(doc *Doc, tree map[string]any, kinds SourceKinds) (*Job, []Problem) {
	job := &Job{
		Enabled:         true,
		WakeMode:        WakeNow,
		Timeout:         Duration(5 * time.Minute),
		MaxSteps:        8,
		MaxOutputTokens: 4000,
		Delivery:        Delivery{Mode: Announce},
	}
	problems := decodeTree(doc, tree, job, kinds)
	if len(problems) > 0 {
		return nil, problems
	}
	r := report{Doc: doc}
	r.job(job)
	if len(r.problems) > 0 {
		return nil, r.sorted()
	}
	job.fillDefaults(doc)
	return job, nil
}

// fillDefaults fills in the defaults that follow the payload's kind, and clears
// what is tolerated but means nothing for it.
func (j *Job) fillDefaults(doc *Doc) {
	switch j.Payload.Kind {
	case AgentTurn:
		j.SessionTarget = cmp.Or(j.SessionTarget, Isolated)
	case SystemEvent:
		j.SessionTarget = Main
	case Heartbeat:
		j.SessionTarget = cmp.Or(j.SessionTarget, Main)
		j.ContextTokens = cmp.Or(j.ContextTokens, 1200)
		j.Memory = j.Memory || !doc.Has("memory")
		j.Payload.File = cmp.Or(j.Payload.File, "HEARTBEAT.md")
	case Message, Command:
		j.SessionTarget = ""
	}
	if j.Payload.Kind != SystemEvent {
		j.WakeMode = WakeNow
	}
	if j.Payload.File != "" {
		j.Payload.File = promptPath(j.Payload.File)
	}
}

func (r *report) job(j *Job) {
	if r.Has("owner") {
		r.userID("owner", j.Owner)
	}
	if j.Webhook != nil {
		r.variable("webhook.tokenEnv", j.Webhook.TokenEnv)
	}
	r.payload(j.Payload)
	r.session(j.SessionTarget, j.Payload.Kind)
	r.schedule(j.Schedule, j.Payload.Kind)
	r.hours("activeHours", j.ActiveHours)
	r.delivery(j.Delivery)
	r.alert(j)
	r.actions(j)
	r.track(j)
	r.onMessage(j)
	r.runsOn(j)
	for name := range j.Sources {
		r.identifier("sources", name)
	}
	for name := range j.Output {
		r.identifier("output", name)
		if name == "text" || name == "notify" {
			r.addf(join("output", name), "output.%s is part of every report already: give the field another name", name)
		}
	}
	kind := j.Payload.Kind
	if !kind.UsesModel() {
		forModel := map[string]bool{
			"output": len(j.Output) > 0, "memory": j.Memory, "reuse": j.Reuse > 0,
			"payload.tools": len(j.Payload.Tools) > 0, "payload.skills": len(j.Payload.Skills) > 0,
		}
		for key, set := range forModel {
			if set {
				r.addf(key, `%s needs a model, and payload.kind %q calls none: remove it, or use "agentTurn"`, key, kind)
			}
		}
	}
}

func (r *report) session(target Session, kind PayloadKind) {
	_, named := target.Name()
	var hint string
	switch {
	case target == "":
	case kind == AgentTurn && target == Main:
		hint = `use kind = "systemEvent" to speak in the main session, or "isolated" with memory = true to know what matters from it`
	case kind == SystemEvent && target != Main:
		hint = `remove sessionTarget, or use kind = "agentTurn" for a session of the job's own`
	case kind == Heartbeat && named:
		hint = `write "main" or "isolated"`
	case !kind.UsesModel() && target != Isolated:
		hint = "it calls no model, so remove sessionTarget"
	}
	if hint != "" {
		r.addf("sessionTarget", "sessionTarget %q does not go with payload.kind %q: %s", target, kind, hint)
	}
}

func (r *report) schedule(s *Schedule, kind PayloadKind) {
	if s == nil {
		return
	}
	set := slices.DeleteFunc(r.Keys("schedule"), func(name string) bool { return name != "cron" && name != "every" && name != "at" })
	switch {
	case len(set) > 1:
		r.addf("schedule."+set[1], "schedule has both %s and %s: keep one", set[0], set[1])
	case strings.TrimSpace(strings.Join(s.Cron, "")) == "" && s.Every == nil && s.At == nil:
		r.addf("schedule.cron", `schedule does not say when: add cron = "0 9 * * *", every = "30m" or at = "2027-01-05 15:00"`)
	case s.Calendar == Chinese && s.Cron == nil:
		r.addf("schedule.calendar", `schedule.calendar goes only with cron: write the lunar day and month there, like cron = "0 9 15 8 *"`)
	case s.On != "" && s.At != nil:
		r.addf("schedule.on", "schedule.on does not go with at, which names its day: remove it")
	case s.Every == nil:
		if s.Anchor != nil {
			r.addf("schedule.anchor", "schedule.anchor goes only with every: remove it")
		}
	case *s.Every == 0:
		if kind != Heartbeat {
			r.addf("schedule.every", "schedule.every can be zero only for a heartbeat: to switch this job off, write enabled = false")
		}
	case s.Every.Std() < time.Second:
		r.addf("schedule.every", `schedule.every is too short: the least is "1s"`)
	}
}

func (r *report) hours(key string, h *Hours) {
	switch {
	case h == nil:
	case h.Start.Std() == day:
		r.addf(key+".start", `%s.start cannot be "24:00": write "00:00"`, key)
	case h.Start == h.End:
		r.addf(key+".end", `%s starts and ends at %s: for the whole day, write start = "00:00" and end = "24:00"`, key, h.End)
	case h.Days != nil && len(h.Days) == 0:
		r.addf(key+".days", "%s.days is empty: name some days, or leave it out for all of them", key)
	}
}
