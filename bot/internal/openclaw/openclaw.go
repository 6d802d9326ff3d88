// Package openclaw turns OpenClaw's jobs and heartbeat into manifests.
package openclaw

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

// Options are the user's choices, and the time.
type Options struct {
	// Shell lets jobs that had OpenClaw's shell keep it, and command jobs arrive switched on.
	Shell bool
	// Now tells which one-offs are past.
	Now time.Time
}

type importer struct {
	Options
	from    *source
	before  *workspace.Snapshot
	secrets secrets
	names   *names
	// beat is the enabled heartbeat that the first owner will have, or nil.
	beat   *workspace.Job
	files  map[string]string
	report Report
}

// Import writes a manifest for each job in a job store, an export or an
// OpenClaw folder. It only adds files, and all of them or none. A job that it
// cannot import is in the report, and is no error.
func Import(snapshot *workspace.Snapshot, path string, options Options) (Report, error) {
	before := workspace.Compile(snapshot.Origin, workspace.Past{})
	if err := before.LostSettings(); err != nil {
		return Report{}, fmt.Errorf("mend the settings first, since jobs are checked against them: %w", err)
	}
	from, err := readSource(path)
	if err != nil {
		return Report{}, err
	}
	im := &importer{
		Options: options, from: from, before: before,
		secrets: newSecrets(from, before.Env.Hide),
		names:   newNames(before),
		beat:    before.Heartbeat(before.Settings.FirstOwner()),
		files:   map[string]string{},
		report:  Report{Source: path, Jobs: []Job{}, Skipped: []Skipped{}, Notes: append([]string{}, from.notes...), Advice: []Advice{}},
	}
	im.convertAll()
	if err := im.write(); err != nil {
		return Report{}, err
	}
	return im.report, nil
}

// convertAll takes the heartbeats first, since other jobs may wait for one.
func (im *importer) convertAll() {
	var jobs []*draft
	var monitors []object
	for i, entry := range im.from.jobs {
		d := im.newDraft(fmt.Sprintf("job %d", i+1))
		job := d.object("", entry)
		switch {
		case !job.present():
			im.skip(d, "It is "+typeOf(entry)+", not a job.")
		case isHeartbeat(job):
			monitors = append(monitors, job)
		default:
			d.source, jobs = job, append(jobs, d)
		}
	}
	for _, beat := range im.heartbeats(monitors) {
		im.add(beat.draft, beat.convert)
	}
	for _, d := range jobs {
		d.identify()
		im.add(d, d.convert)
	}
	if slices.ContainsFunc(im.report.Jobs, func(j Job) bool { return j.Enabled }) {
		im.report.Notes = append(im.report.Notes, "OpenClaw's files are unchanged. Stop it, or disable these jobs there, so that nothing runs twice.")
	}
}

// add converts a job, and keeps it if it is new to the workspace and loads.
func (im *importer) add(d *draft, convert func() error) {
	d.key = im.names.distinctKey(d.key)
	if path := im.names.imported[d.key]; path != "" {
		im.skip(d, "It is here already, as "+path+". To import it afresh, delete that file first.")
		return
	}
	if len(im.before.Jobs)+len(im.report.Jobs) >= workspace.MaxJobs {
		im.skip(d, fmt.Sprintf("A workspace holds at most %d jobs.", workspace.MaxJobs))
		return
	}
	d.id = im.names.freeID(d.name)
	if err := convert(); err != nil {
		im.skip(d, sentence(err.Error()))
		return
	}
	files := d.files()
	job, err := im.compile(d.id, files)
	if err != nil {
		im.skip(d, "Its manifest would not load: "+err.Error()+".")
		return
	}
	if twin := im.names.twins[behaviour(job)]; twin != "" {
		im.skip(d, twin+" does the same at the same times.")
		return
	}
	if im.beat == nil && job.Scheduled() && d.isHeartbeat() && d.owner == "" {
		im.beat = job
	}
	maps.Copy(im.files, files)
	im.names.take(files)
	im.report.Jobs = append(im.report.Jobs, Job{
		ID: d.id, Name: d.name, Path: job.Path, Prompt: d.promptPath, Enabled: job.Spec.Enabled,
		Schedule: scheduleWords(job), OffBecause: d.holds, Notes: d.notes,
	})
	im.report.Advice = append(im.report.Advice, d.advice(job)...)
}

func (im *importer) skip(d *draft, reason string) {
	im.report.Skipped = append(im.report.Skipped, Skipped{Name: d.name, Reason: im.secrets.hide(reason)})
}

// compile loads one job beside all that it can depend on: the settings and the heartbeat.
func (im *importer) compile(id string, texts map[string]string) (*workspace.Job, error) {
	files := workspace.Files{}
	if im.beat != nil {
		files = workspace.FilesOf(im.beat.Inputs)
	}
	files[workspace.SettingsPath] = im.before.Files[workspace.SettingsPath]
	maps.Copy(files, workspace.FilesOf(texts))
	snapshot := workspace.Compile(workspace.Origin{Dir: im.before.Dir, Files: files}, workspace.Past{})
	for _, problem := range snapshot.Problems {
		if _, own := texts[problem.Path]; own {
			return nil, errors.New(problem.Message)
		}
	}
	if job := snapshot.Job(id); job != nil {
		return job, nil
	}
	return nil, snapshot.Problems[0]
}

// write checks the whole workspace as it would be, and then adds the files.
func (im *importer) write() error {
	if len(im.files) == 0 {
		return nil
	}
	after := im.before.Origin
	after.Files = workspace.FilesOf(im.files)
	maps.Copy(after.Files, im.before.Files)
	for _, problem := range workspace.Compile(after, workspace.Past{}).Problems {
		if !slices.ContainsFunc(im.before.ProblemsOf(problem.Path), func(old manifest.Problem) bool { return old.Line == problem.Line }) {
			return fmt.Errorf("nothing was written, since the workspace would not load with these jobs: %w", problem)
		}
	}
	var changes []patch.Change
	for _, path := range slices.Sorted(maps.Keys(im.files)) {
		changes = append(changes, patch.Change{Path: path, After: new(im.files[path])})
	}
	return patch.Apply(im.before.Dir, changes)
}
