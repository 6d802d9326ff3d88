package workspace

import (
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source"
)

// Schemas returns the JSON Schemas of jobs and settings, by the paths at which manifests' #:schema lines look for them.
func Schemas() map[string][]byte {
	return map[string][]byte{".schema/job.json": manifest.JobSchema(source.Kinds()), ".schema/settings.json": manifest.SettingsSchema()}
}
