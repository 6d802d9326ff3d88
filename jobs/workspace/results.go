package workspace

import (
	"slices"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
)

// reading is the link from a digest, which is a job with a `results` source, to a job that it reads. Both are ids.
type reading struct{ digest, job string }

func jobsKey(source string) string { return "sources." + source + ".jobs" }

// leaveAsIs is the change to a digest whose link is cut. Its sources just go without that job's results.
func leaveAsIs(*manifest.Job) {}

func (j *Job) resultSources() (sources []*source.Source) {
	for _, s := range j.Sources {
		if len(s.Jobs) > 0 {
			sources = append(sources, s)
		}
	}
	return sources
}

// checkResults finds the jobs that each digest reads.
func (b builder) checkResults() {
	b.digests = map[string][]*Job{}
	b.withheld = map[reading]bool{}
	for _, digest := range b.Jobs {
		for _, results := range digest.resultSources() {
			key := jobsKey(results.Name)
			for _, id := range results.Jobs {
				jobs := b.named(id)
				switch {
				case id == digest.ID:
					b.cut(digest, key, key+": a job cannot read its own results: remove "+id+" from the list", leaveAsIs)
				case len(jobs) == 0 && !b.Broken(id):
					b.cut(digest, key, key+": "+b.notOneJob(id).Error(), leaveAsIs)
				}
				for _, job := range jobs {
					b.digests[job.ID] = slices.Compact(append(b.digests[job.ID], digest))
				}
			}
		}
	}
}

// FeedsDigest reports whether another job reads this one's results.
func (s *Snapshot) FeedsDigest(job *Job) bool { return len(s.digests[job.ID]) > 0 }

// keyThatNames returns the key by which a digest reads a job.
func keyThatNames(digest, job *Job) string {
	file, _ := JobID(job.Path)
	for _, results := range digest.resultSources() {
		if slices.Contains(results.Jobs, job.ID) || slices.Contains(results.Jobs, file) {
			return jobsKey(results.Name)
		}
	}
	return "sources"
}

// LinksOf returns what the rules between jobs let this one's sources read.
func (s *Snapshot) LinksOf(job *Job) source.Links { return jobLinks{s, job} }

type jobLinks struct {
	snapshot *Snapshot
	job      *Job
}

func (l jobLinks) Jobs(ids []string) (peers []source.Peer) {
	listed := map[string]bool{l.job.ID: true}
	for _, id := range ids {
		for _, job := range l.snapshot.named(id) {
			if !listed[job.ID] && !l.snapshot.withheld[reading{l.job.ID, job.ID}] {
				listed[job.ID] = true
				peers = append(peers, source.Peer{
					ID: job.ID, Queues: job.Spec.WakeMode == manifest.WakeNextHeartbeat,
					Withholds: func(result record.Run) bool { return !l.snapshot.mayDigest(l.job, job, result) },
				})
			}
		}
	}
	return peers
}

func (l jobLinks) MayTellOf(name, id string) error { return l.snapshot.MayTellOf(l.job, name, id) }

// MustBePublic covers the results from before the digest was added, when their jobs were still free to read the channel.
func (l jobLinks) MustBePublic() map[string]error {
	s := l.snapshot
	refusals := map[string]error{}
	isRead := func(job *Job) bool {
		return slices.ContainsFunc(s.digests[job.ID], func(digest *Job) bool { return digest.ID == l.job.ID })
	}
	for _, reader := range s.Jobs {
		channels := reader.channels()
		if len(channels) == 0 || !slices.ContainsFunc(s.bound(reader, reader.Owner), isRead) {
			continue
		}
		for _, channel := range channels {
			if err := s.mayPassOn(reader, l.job, channel, channel); err != nil {
				refusals[channel] = err
			}
		}
	}
	return refusals
}
