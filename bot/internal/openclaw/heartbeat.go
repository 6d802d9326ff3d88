package openclaw

import (
	"cmp"
	"maps"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

const checklistName = "HEARTBEAT.md"

var (
	stockPrompt = regexp.MustCompile(`^(Read HEARTBEAT\.md if it exists \(workspace context\)\. Follow it strictly\.|Follow the heartbeat monitor scratch context when provided\.[^.]*heartbeat scratch\.) Do not infer or repeat old tasks from prior chats\. If nothing needs attention, reply \w+\.$`)
	tasksBlock  = regexp.MustCompile(`(?m)^tasks:\s*\n\s*- name:`)
	bareMinutes = regexp.MustCompile(`^[\d.]+$`)
)

func isHeartbeat(job any) bool { return peek(job).child("payload").term("kind") == "heartbeat" }

// heartbeats returns a draft for each agent that has heartbeat settings in the config, a heartbeat job in
// the store, or both. As in OpenClaw, once any agent has settings of its own, only such agents beat.
func (im *importer) heartbeats() (beats []*draft) {
	jobs, first := map[string]any{}, im.from.defaultAgent
	for id := range im.from.agents {
		if im.from.agent(id).has("heartbeat") {
			jobs[id] = nil
		}
	}
	for _, job := range im.from.jobs {
		if isHeartbeat(job) {
			jobs[cmp.Or(peek(job).term("agentId"), strings.TrimPrefix(peek(job).term("declarationKey"), "heartbeat:"), first)] = job
		}
	}
	if len(jobs) == 0 && (im.from.defaults().has("heartbeat") || im.from.folder != "" && im.from.checklistPath(first) != "") {
		jobs[first] = nil
	}
	for _, agent := range peek(jobs).keys() {
		d := im.newDraft("Heartbeat", jobs[agent])
		if agent != first {
			d.name += " " + shorten(oneLine(im.secrets.redact(agent)))
		}
		d.agent, d.key, d.kind = agent, "heartbeat:"+slug(im.secrets.redact(agent)), manifest.Heartbeat
		settings := map[string]any{}
		maps.Copy(settings, im.from.defaults().child("heartbeat").values)
		maps.Copy(settings, im.from.agent(agent).child("heartbeat").values)
		d.beatSettings = d.source.ledger.object("heartbeat.", settings)
		beats = append(beats, d)
	}
	return beats
}

// checklistPath finds an agent's HEARTBEAT.md, or returns "".
func (s *source) checklistPath(id string) string {
	if id == s.defaultAgent {
		return firstFile(resolve(s.workspace(id), checklistName), s.inside(checklistName))
	}
	return firstFile(resolve(s.workspace(id), checklistName))
}

func (d *draft) convertHeartbeat() error {
	settings, payload := d.beatSettings, d.source.child("payload")
	payload.ignore("kind")
	settings.ignore("agentId")
	d.payload.text("kind", string(d.kind))
	d.convertPace(settings.term("every"))
	d.convertHours(settings.child("activeHours"), d.source.child("activeHours"))
	d.session = manifest.Main
	if settings.flag("isolatedSession", d.source.term("sessionTarget") == "isolated") {
		d.session = manifest.Isolated
		d.top.text("sessionTarget", string(d.session))
	}
	switch target, to := settings.term("target"), settings.word("to"); {
	case target == "" && d.source.lenient("delivery", "sessionKey").child("delivery").term("mode") != "none":
		d.convertDelivery(payload)
	case target == "none":
		d.deliverNothing()
	case target != "" && target != "owner":
		d.announce(route{channel: target, to: to}.resolved(""))
	}
	if d.public {
		d.top.set("memory", "false")
	} else if settings.term("directPolicy") == "block" && len(d.delivery) == 0 {
		d.lack("a recipient", "It was not to send DMs (directPolicy), and as written it posts to yours.")
	}
	d.convertModel(settings)
	d.convertTimeout(settings)
	if err := d.convertChecklist(settings.word("prompt")); err != nil {
		return err
	}
	d.convertTools(payload)
	if own := d.before.Heartbeat(cmp.Or(d.owner, d.settings.FirstOwner())); own != nil && markerOf(own.Inputs[own.Path]) == "" {
		d.hold("This workspace has a heartbeat already. Copy the lines of %s into prompts/%s, or switch %s off and this one on.", d.promptPath, own.Spec.Payload.File, own.Path)
	}
	return nil
}

func (d *draft) convertPace(written string) {
	if !d.from.config.present() {
		d.note("Its model, active hours and target are in openclaw.json. Import OpenClaw's whole folder to get them.")
	}
	if d.source.present() {
		d.convertSchedule()
		return
	}
	const usual = "30m"
	pace := bareMinutes.ReplaceAllString(cmp.Or(written, usual), "${0}m")
	d.schedule.text("every", pace)
	if every, err := manifest.ParseDuration(pace); err == nil && every == 0 {
		d.hold("It was off in OpenClaw.")
	} else if d.check() != nil {
		d.lack("a schedule", "Its interval, %s, is not valid here. Set schedule.every.", d.show(written))
	} else {
		return
	}
	d.schedule = table{"every = " + quote(usual)}
}

// convertChecklist copies the heartbeat's own prompt and its checklist, which are plain text, to a file that is free.
func (d *draft) convertChecklist(prompt string) error {
	d.promptPath = "prompts/" + checklistName
	if !d.names.free(d.promptPath) {
		d.promptPath = d.names.freePrompt(d.id)
		d.payload.text("file", strings.TrimPrefix(d.promptPath, "prompts/"))
	}
	path := d.from.checklistPath(d.agent)
	text, err := readText(path)
	switch {
	case path != "" && err != nil:
		return err
	case text == "":
		d.note("No checklist was found. Write it in %s; newer versions of OpenClaw print theirs with `openclaw cron scratch ID`.", d.promptPath)
	case tasksBlock.MatchString(text):
		d.lack("a job for each task", "Its checklist has tasks with intervals of their own, and here every beat would do them all. Make each a job.")
	}
	if prompt != "" && !stockPrompt.MatchString(prompt) {
		text = prompt + "\n\n" + text
	}
	d.takeText(text)
	d.promptText = cmp.Or(d.text, "# Heartbeat checklist\n")
	return nil
}
