package openclaw

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

const (
	checklistName  = "HEARTBEAT.md"
	emptyChecklist = "# Heartbeat checklist\n"
	// defaultPace is OpenClaw's.
	defaultPace = "30m"
)

var (
	stockPrompt = regexp.MustCompile(`^(Read HEARTBEAT\.md if it exists \(workspace context\)\. Follow it strictly\.|Follow the heartbeat monitor scratch context when provided\.[^.]*heartbeat scratch\.) Do not infer or repeat old tasks from prior chats\. If nothing needs attention, reply \w+\.$`)
	tasksBlock  = regexp.MustCompile(`(?m)^tasks:\s*\n\s*- name:`)
	bareMinutes = regexp.MustCompile(`^[\d.]+$`)
)

// heartbeat is one agent's. It has settings in the config, a job in the store (the draft's source), or both.
type heartbeat struct {
	*draft
	settings object
}

func isHeartbeat(job object) bool { return peek(job.values["payload"]).term("kind") == "heartbeat" }

// heartbeats joins the store's heartbeat jobs with the config's. As in OpenClaw,
// once any agent has heartbeat settings of its own, only such agents beat.
func (im *importer) heartbeats(monitors []object) (beats []heartbeat) {
	add := func(agent string, job object) {
		d := im.newDraft("Heartbeat")
		if agent != d.agent {
			d.name += " " + shorten(oneLine(im.secrets.redact(agent)))
		}
		d.agent, d.key, d.kind, d.source = agent, "heartbeat:"+slug(im.secrets.redact(agent)), manifest.Heartbeat, d.object("", job.values)
		settings := map[string]any{}
		maps.Copy(settings, im.from.defaults().child("heartbeat").values)
		maps.Copy(settings, im.from.agent(agent).child("heartbeat").values)
		beats = append(beats, heartbeat{d, d.object("heartbeat.", settings)})
	}
	has := func(agent string) bool {
		return slices.ContainsFunc(beats, func(b heartbeat) bool { return b.agent == agent })
	}
	first := im.from.defaultAgent()
	for _, job := range monitors {
		declared, _ := strings.CutPrefix(job.term("declarationKey"), "heartbeat:")
		add(cmp.Or(job.term("agentId"), declared, first), job)
	}
	for _, a := range im.from.agents() {
		if a.has("heartbeat") && !has(a.id) {
			add(a.id, peek(nil))
		}
	}
	if beats == nil && (im.from.defaults().has("heartbeat") || im.from.folder != "" && im.from.checklistPath(first) != "") {
		add(first, peek(nil))
	}
	return beats
}

func (h heartbeat) convert() error {
	payload := h.source.child("payload")
	payload.ignore("kind")
	h.source.ignore("id", "jobId", "name", "displayName", "description", "agentId", "declarationKey", "wakeMode")
	h.settings.ignore("agentId")
	h.payload.text("kind", string(h.kind))
	h.convertState()
	h.convertPace()
	h.convertHours(h.settings.child("activeHours"))
	if !h.settings.has("activeHours") {
		h.convertHours(h.source.child("activeHours"))
	}
	h.session = manifest.Main
	if isolated := h.source.term("sessionTarget") == "isolated"; h.settings.flag("isolatedSession", isolated) {
		h.session = manifest.Isolated
		h.top.text("sessionTarget", string(h.session))
	}
	if session := h.settings.word("session"); session != "" && session != mainAgent {
		h.note("It ran in the session %s, which is not carried over.", h.show(session))
	}
	h.convertTarget(payload)
	if h.public {
		h.top.set("memory", "false")
	}
	h.convertModel(h.settings)
	h.convertTimeout(h.settings)
	if err := h.convertChecklist(); err != nil {
		return err
	}
	h.convertTools(payload)
	h.yieldToOwn()
	h.account()
	return nil
}

func (h heartbeat) convertPace() {
	written := h.settings.term("every")
	if h.source.present() {
		h.convertSchedule()
		if !h.from.config.present() {
			h.note("Its model, active hours and target are in openclaw.json. Import OpenClaw's whole folder to get them.")
		}
		return
	}
	pace := cmp.Or(written, defaultPace)
	if bareMinutes.MatchString(pace) {
		pace += "m"
	}
	every, err := manifest.ParseDuration(pace)
	h.schedule.text("every", every.String())
	switch {
	case err == nil && every == 0:
		h.schedule = table{"every = " + quote(defaultPace)}
		h.hold("It was off in OpenClaw.")
	case err != nil || h.check(h.schedule, nil) != nil:
		h.schedule = table{"every = " + quote(defaultPace)}
		h.lack("a schedule", "Its interval, %s, is not valid here. Set schedule.every.", h.show(written))
	case written == "":
		h.note("It set no interval, so it has OpenClaw's usual %s.", defaultPace)
	}
}

func (h heartbeat) convertTarget(payload object) {
	to := h.settings.word("to")
	switch target := h.settings.term("target"); {
	case target == "" && h.source.has("delivery") && peek(h.source.values["delivery"]).term("mode") != "none":
		h.convertDelivery(payload)
	case target == "none":
		h.deliverNothing()
	case target == "", target == "owner":
		h.note("Its alerts go to your DM.")
	default:
		h.announce(route{channel: target, to: to}.resolved(""))
		if to == "" && h.holds == nil {
			h.note("Its alerts go to your DM.")
		}
	}
	h.source.ignore("delivery", "sessionKey")
	if h.settings.term("directPolicy") == "block" && !h.public && len(h.delivery) == 0 {
		h.lack("a recipient", "It was not to send DMs (directPolicy), and as written it posts to yours.")
	}
}

// convertChecklist copies the checklist, which is plain text, to a file that is free.
func (h heartbeat) convertChecklist() error {
	var text string
	if path := h.from.checklistPath(h.agent); path != "" {
		var err error
		if text, err = readText(path); err != nil {
			return err
		}
	}
	found := text != ""
	if prompt := h.settings.word("prompt"); prompt != "" && !stockPrompt.MatchString(prompt) {
		text = prompt + "\n\n" + text
		h.note("Its own prompt now opens its checklist.")
	}
	if tasksBlock.MatchString(text) {
		h.lack("a job for each task", "Its checklist has tasks with intervals of their own, and here every beat would do them all. Make each a job.")
	}
	h.text = h.withoutSecrets(h.relocated(text))
	h.placeChecklist()
	if !found {
		h.note("No checklist was found. Write it in %s; newer versions of OpenClaw print theirs with `openclaw cron scratch ID`.", h.promptPath)
	}
	return nil
}

func (h heartbeat) placeChecklist() {
	usual := "prompts/" + checklistName
	if h.names.free(usual) {
		h.promptPath, h.promptText = usual, cmp.Or(h.text, emptyChecklist)
		return
	}
	h.promptPath, h.promptText = h.names.freePrompt(h.id), cmp.Or(h.text, emptyChecklist)
	h.payload.text("file", strings.TrimPrefix(h.promptPath, "prompts/"))
	h.note("%s was taken and is unchanged, so this checklist is %s.", usual, h.promptPath)
}

// yieldToOwn keeps a workspace that has a heartbeat from getting a second unasked.
func (h heartbeat) yieldToOwn() {
	own := h.before.Heartbeat(cmp.Or(h.owner, h.before.Settings.FirstOwner()))
	if own != nil && markerOf(own.Inputs[own.Path]) == "" {
		h.hold("This workspace has a heartbeat already. Copy the lines of %s into prompts/%s, or switch %s off and this one on.", h.promptPath, own.Spec.Payload.File, own.Path)
	}
}
