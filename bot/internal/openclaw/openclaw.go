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
	// ToMe sends to the owner's DM what went to another service.
	ToMe bool
	// Workspace, unless it is empty, is OpenClaw's workspace.
	Workspace string
	// DryRun gives the report, and writes nothing.
	DryRun bool
	// Now tells which one-offs are past.
	Now time.Time
}

type importer struct {
	Options
	from    *source
	before  *workspace.Snapshot
	secrets secrets
	names   *names
	// settings and settingsText are the settings with what the import has added.
	settings     *workspace.Settings
	settingsText string
	// renamed holds the providers whose names are taken here, with their new ones.
	renamed map[string]string
	// searchLacks are the variables that a search needs, and that are not set.
	searchLacks []string
	// beat is the enabled heartbeat that the first owner will have, or nil.
	beat   *workspace.Job
	files  map[string]string
	report Report
}

// Import writes a manifest for each job in a job store, an export or an OpenClaw
// folder, and appends to the settings what they lack. It changes nothing that is
// there, and writes all or nothing. A job that it cannot import is in the report,
// and is no error. It also returns the workspace as the import leaves it.
func Import(snapshot *workspace.Snapshot, path string, options Options) (Report, *workspace.Snapshot, error) {
	before := workspace.Compile(snapshot.Origin, workspace.Past{})
	if err := before.LostSettings(); err != nil {
		return Report{}, nil, fmt.Errorf("mend the settings first, since jobs are checked against them: %w", err)
	}
	from, err := readSource(path, options.Workspace)
	if err != nil {
		return Report{}, nil, err
	}
	im := &importer{
		Options: options, from: from, before: before,
		secrets:  newSecrets(from, before.Env.Redact),
		names:    newNames(before),
		settings: before.Settings, settingsText: before.Files[workspace.SettingsPath].Text,
		renamed: map[string]string{},
		beat:    before.Heartbeat(before.Settings.FirstOwner()),
		files:   map[string]string{},
		report: Report{
			Source: path, DryRun: options.DryRun, Notes: append([]string{}, from.notes...),
			Jobs: []Job{}, Skipped: []Skipped{}, Advice: []Advice{},
		},
	}
	im.convertSettings()
	if err := im.findSearchLacks(); err != nil {
		return Report{}, nil, err
	}
	im.convertAll()
	after, err := im.write()
	if err != nil {
		return Report{}, nil, err
	}
	return im.report, after, nil
}

// remark adds a note on the import as a whole.
func (im *importer) remark(format string, args ...any) {
	im.report.Notes = append(im.report.Notes, oneLine(im.secrets.redact(fmt.Sprintf(format, args...))))
}

// convertAll takes the heartbeats first, since other jobs may wait for one.
func (im *importer) convertAll() {
	for _, d := range im.heartbeats() {
		im.add(d)
	}
	for i, entry := range im.from.jobs {
		if !isHeartbeat(entry) {
			d := im.newDraft(fmt.Sprintf("job %d", i+1), entry)
			d.identify()
			im.add(d)
		}
	}
	if slices.ContainsFunc(im.report.Jobs, func(j Job) bool { return j.Enabled }) {
		im.remark("OpenClaw's files are unchanged, and its workspace is used where it is. Stop it, or disable these jobs there, so that nothing runs twice.")
	}
}

// add converts a job, and keeps it or says why not.
func (im *importer) add(d *draft) {
	job, err := d.load()
	if err != nil {
		im.report.Skipped = append(im.report.Skipped, Skipped{Name: d.name, Reason: im.secrets.redact(sentence(err.Error()))})
		return
	}
	if im.beat == nil && job.Scheduled() && d.isHeartbeat() && d.owner == "" {
		im.beat = job
	}
	maps.Copy(im.files, d.files())
	for path := range d.files() {
		im.names.taken[fold(path)] = true
	}
	im.report.Jobs = append(im.report.Jobs, Job{
		ID: d.id, Name: d.name, Path: job.Path, Prompt: d.promptPath, Enabled: job.Spec.Enabled,
		Schedule: job.TimingWords().String(), Lacks: d.lacks, OffBecause: d.holds, Notes: d.notes,
	})
	if text := d.advice(job); text != "" {
		im.report.Advice = append(im.report.Advice, Advice{Job: d.id, Text: text})
	}
}

// load converts the job, and returns it as it will load. An error says why it gets no manifest.
func (d *draft) load() (*workspace.Job, error) {
	d.key, d.id = d.names.distinctKey(d.key), d.names.freeID(d.name)
	if path := d.names.imported[d.key]; path != "" {
		return nil, fmt.Errorf("it is here already, as %s: to import it afresh, delete that file first", path)
	}
	if len(d.before.Jobs)+len(d.report.Jobs) >= workspace.MaxJobs {
		return nil, fmt.Errorf("a workspace holds at most %d jobs", workspace.MaxJobs)
	}
	if err := d.convert(); err != nil {
		return nil, err
	}
	d.account()
	job, err := d.compile(d.id, d.files())
	if err != nil {
		return nil, fmt.Errorf("its manifest would not load: %w", err)
	}
	if twin := d.names.twins[behaviour(job)]; twin != "" {
		return nil, fmt.Errorf("the job in %s does the same at the same times", twin)
	}
	d.checkKeys(job)
	if d.savesByReuse(job) {
		d.top.text("reuse", "4h")
	}
	return d.compile(d.id, d.files())
}

// compile loads one job beside all that it can depend on: the settings and the heartbeat.
func (im *importer) compile(id string, texts map[string]string) (*workspace.Job, error) {
	files := workspace.Files{}
	if im.beat != nil {
		files = workspace.FilesOf(im.beat.Inputs)
	}
	files[workspace.SettingsPath] = workspace.File{Text: im.settingsText}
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

// probe loads some keys in a job that can have no other fault.
func (im *importer) probe(keys string) (*workspace.Job, error) {
	id := im.names.freeID("probe")
	return im.compile(id, map[string]string{manifestPath(id): `payload = { kind = "message", text = "probe" }` + "\n" + keys})
}

// write checks the whole workspace as it would be, and then makes it so.
func (im *importer) write() (*workspace.Snapshot, error) {
	if len(im.report.Settings) > 0 {
		im.files[workspace.SettingsPath] = im.settingsText
	}
	origin := im.before.Origin
	origin.Files = workspace.Files{}
	maps.Copy(origin.Files, im.before.Files)
	maps.Copy(origin.Files, workspace.FilesOf(im.files))
	after := workspace.Compile(origin, workspace.Past{})
	for _, problem := range after.Problems {
		if !slices.ContainsFunc(im.before.ProblemsOf(problem.Path), func(old manifest.Problem) bool { return old.Line == problem.Line }) {
			return nil, fmt.Errorf("nothing was written, since the workspace would not load with these jobs: %w", problem)
		}
	}
	if im.DryRun || len(im.files) == 0 {
		return after, nil
	}
	var changes []patch.Change
	for _, path := range slices.Sorted(maps.Keys(im.files)) {
		change := patch.Change{Path: path, After: new(im.files[path])}
		if old, exists := im.before.Files[path]; exists {
			change.Before = &old.Text
		}
		changes = append(changes, change)
	}
	folders, err := im.before.Folders()
	if err != nil {
		return nil, err
	}
	return after, patch.Apply(folders.Dir, folders.Journal(), changes)
}
