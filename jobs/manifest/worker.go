package manifest

import "regexp"

var workerName = regexp.MustCompile(`^[a-z0-9]+([_-][a-z0-9]+)*$`)

// IsWorkerName reports whether name may follow runsOn and `vigil worker`: at
// most 48 lower-case letters and digits, in words joined by - or _.
func IsWorkerName(name string) bool {
	return len(name) <= 48 && workerName.MatchString(name)
}

func (r *report) runsOn(j *Job) {
	if r.Has("runsOn") && !IsWorkerName(j.RunsOn) {
		r.addf("runsOn", `runsOn %q is not a name for workers: use at most 48 lower-case letters and digits, in words joined by - or _, like "office"`, j.RunsOn)
	}
}
