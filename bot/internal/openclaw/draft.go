package openclaw

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/text/plain"
)

const maxShownRunes = 80

var addressPath = regexp.MustCompile(`(?i)([a-z]+://)(?:[^/\s]*@)?([^/?#\s]*)\S*`)

// draft is one job on its way to a manifest.
type draft struct {
	*importer
	source object

	// key identifies the job across imports, and id is its name here.
	key, id, name, agent string
	// holds are the reasons why the job arrives switched off, and notes are the other differences.
	holds, notes []string
	// lacks names in a word or two what each reason asks for.
	lacks []string

	// beatSettings are a heartbeat's, from the config.
	beatSettings object
	kind         manifest.PayloadKind
	session      manifest.Session
	// text is what the model is told, less secrets.
	text string
	// cwd is the folder in which it works, or "".
	cwd   string
	needs needs
	// owner is set if it is not the first, and public if others than the owner get the posts.
	owner  string
	public bool

	top, schedule, hours, payload, delivery table
	// promptPath is the job's prompt file, or "".
	promptPath, promptText string
}

func (im *importer) newDraft(name string, job any) *draft {
	return &draft{importer: im, source: peek(job), name: name, agent: im.from.defaultAgent}
}

func (d *draft) isHeartbeat() bool { return d.kind == manifest.Heartbeat }

// note records a difference that does no harm.
func (d *draft) note(format string, args ...any) { d.notes = d.said(d.notes, format, args) }

// hold switches the job off, and says why and what to do.
func (d *draft) hold(format string, args ...any) { d.holds = d.said(d.holds, format, args) }

// lack is hold for a job that cannot work without something, which the summary names.
func (d *draft) lack(what, format string, args ...any) {
	d.lacks = d.said(d.lacks, "%s", []any{shorten(d.secrets.redact(what))})
	d.hold(format, args...)
}

func (d *draft) said(list []string, format string, args []any) []string {
	if text := oneLine(fmt.Sprintf(format, args...)); !slices.Contains(list, text) {
		return append(list, text)
	}
	return list
}

// show quotes a value from the store: short, without secrets, and of an address only the host.
func (d *draft) show(value string) string {
	return strconv.Quote(shorten(addressPath.ReplaceAllString(d.secrets.redact(value), "$1$2/…")))
}

func shorten(text string) string { return plain.Cut(text, maxShownRunes) }

// account says what of the job could not be read, or was not asked for.
func (d *draft) account() {
	var left []string
	for _, key := range slices.Sorted(maps.Keys(d.source.ledger.read)) {
		if wrong := d.source.ledger.misread[key]; wrong != "" {
			d.lack("a readable value", "%s %s, so it was left out. Check that the job is right without it.", d.show(key), wrong)
		} else if !d.source.ledger.read[key] {
			left = append(left, d.show(key))
		}
	}
	if left != nil {
		d.note("Left out, with no counterpart here: %s.", strings.Join(left, ", "))
	}
}

// files returns the manifest, and the prompt file if there is one.
func (d *draft) files() map[string]string {
	head := table{"description = " + quote(d.name)}
	if more := oneLine(d.secrets.redact(peek(d.source.values).text("description"))); more != "" && more != d.name {
		head = table{"description = " + quote(d.name+": "+more)}
	}
	if d.holds != nil {
		head.set("enabled", "false")
	}
	head.text("owner", d.owner)
	files := map[string]string{manifestPath(d.id): markerPrefix + d.key + "\n" + comments("Switched off:", d.holds) + comments("What differs:", d.notes) +
		"\n" + strings.Join(append(head, d.top...), "\n") + "\n" +
		d.schedule.under("schedule") + d.hours.under("activeHours") + d.payload.under("payload") + d.delivery.under("delivery")}
	if d.promptPath != "" {
		files[d.promptPath] = d.promptText
	}
	return files
}
