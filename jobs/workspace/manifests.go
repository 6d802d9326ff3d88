package workspace

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source"
)

// compileBatch is how many manifests are compiled before their jobs are counted against MaxJobs.
const compileBatch = 128

// compiledFile is what has come of one manifest. Its jobs load together or not at all.
type compiledFile struct {
	path     string
	jobs     []*Job
	problems []manifest.Problem
}

func (b builder) compileJobs(paths []string) {
	if b.LostSettings() != nil {
		// Under the defaults, a job would run in the wrong zone and on the wrong model, unless it has run under them all along.
		paths = slices.DeleteFunc(paths, func(path string) bool {
			settings, ran := b.past.lastGood(path)[SettingsPath]
			return !ran || settings != ""
		})
	}
	files := b.lend(paths)
	count := 0
	for i := range files {
		if i%compileBatch == 0 {
			b.compileFiles(files[i:min(i+compileBatch, len(files))])
		}
		count += max(len(files[i].jobs), 1)
		if count > MaxJobs {
			b.Problems = append(b.Problems, tooManyJobs(files[i].path, count+len(files[i+1:])))
			break
		}
		b.adopt(files[i])
	}
	b.listJobs()
}

func tooManyJobs(path string, count int) manifest.Problem {
	return manifest.Problem{
		Path: path, Message: fmt.Sprintf("there are %d jobs, and the limit is %d: this one and any after it are not loaded; delete some", count, MaxJobs),
	}
}

// lend gives each unchanged manifest its jobs from the earlier snapshot. Those come first, then the
// changed ones and then the new, so that the jobs that run already keep their places under MaxJobs.
func (b builder) lend(paths []string) []compiledFile {
	outdated := func(job *Job) bool { return job.Stale || !job.current(b.Files, b.Settings) }
	var unchanged, changed, added []compiledFile
	for _, path := range paths {
		earlier := b.past.jobs(path)
		switch {
		case len(earlier) == 0:
			added = append(added, compiledFile{path: path})
		case slices.ContainsFunc(earlier, outdated):
			changed = append(changed, compiledFile{path: path})
		default:
			unchanged = append(unchanged, compiledFile{path: path, jobs: earlier})
		}
	}
	return slices.Concat(unchanged, changed, added)
}

// compileFiles compiles, side by side, the manifests that have no jobs yet.
func (b builder) compileFiles(files []compiledFile) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range files {
		file := &files[i]
		if file.jobs != nil {
			continue
		}
		group.Go(func() error {
			file.jobs, file.problems = compileManifest(file.path, b.Files, b.Settings)
			if file.jobs == nil {
				file.jobs = b.staleJobs(file.path, b.past.lastGood(file.path))
			}
			return nil
		})
	}
	_ = group.Wait() // None of them fails.
}

func (b builder) adopt(file compiledFile) {
	b.Problems = append(b.Problems, file.problems...)
	for _, p := range file.problems {
		if p.Path != file.path {
			b.fromPrompt[file.path] = p
		}
	}
	if len(file.jobs) > 0 {
		b.compiled[file.path] = file.jobs
	}
}

// listJobs sets Jobs to all that are compiled, as they are before linking.
func (b builder) listJobs() {
	b.Jobs = make([]*Job, 0, len(b.compiled))
	for _, jobs := range b.compiled {
		b.Jobs = append(b.Jobs, jobs...)
	}
	slices.SortFunc(b.Jobs, func(a, b *Job) int { return strings.Compare(a.ID, b.ID) })
}

// staleJobs compiles a manifest's last good files under today's settings or, if those are what broke it, under its own.
func (b builder) staleJobs(path string, inputs map[string]string) []*Job {
	if inputs == nil {
		return nil
	}
	files := FilesOf(inputs)
	jobs, _ := compileManifest(path, files, b.Settings)
	if jobs == nil {
		earlier, _ := compileSettings(files[SettingsPath])
		if earlier == nil {
			return nil
		}
		jobs, _ = compileManifest(path, files, earlier)
	}
	// Switching a job off must work even while another file keeps it from loading.
	spec, _, _ := manifest.DecodeJob(path, b.Files[path].Text, source.Kinds())
	switchedOff := spec != nil && !spec.Enabled
	for _, job := range jobs {
		job.Stale = true
		job.Spec.Enabled = job.Spec.Enabled && !switchedOff
	}
	return slices.DeleteFunc(jobs, func(job *Job) bool { return !b.Settings.IsOwner(job.Owner) })
}
