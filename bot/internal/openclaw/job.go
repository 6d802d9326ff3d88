package openclaw

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

// taskDeclaration marks the user's own heartbeat tasks, which OpenClaw turned into jobs.
const taskDeclaration = "heartbeat-task:"

// housekeeping matches the text by which versions without declarationKey start their own work.
var housekeeping = regexp.MustCompile(`^__(openclaw|clawdbot|moltbot)_\w+__$`)

// identify reads the job's name, and the key by which a later import knows it.
func (d *draft) identify() {
	job := d.source.lenient("id", "jobId", "name", "displayName", "description", "agentId")
	id := job.word("id", "jobId")
	d.name = cmp.Or(oneLine(d.secrets.redact(job.text("name", "displayName"))), oneLine(d.secrets.redact(id)), d.name)
	d.agent = cmp.Or(job.term("agentId"), d.agent)
	switch {
	case id == "":
		d.key = digest(fmt.Sprint(job.values["name"], job.values["schedule"], job.values["payload"]))
	case plainKey.MatchString(id) && !d.secrets.within(id):
		d.key = id
	default:
		d.key = digest(id)
	}
}

// convert fills in the draft. An error says why the job can have no manifest.
func (d *draft) convert() error {
	job := d.source
	if key := job.word("declarationKey"); key != "" && !strings.HasPrefix(key, taskDeclaration) {
		return fmt.Errorf("it is one of OpenClaw's own jobs (%s)", d.show(key))
	}
	d.convertState()
	payload := job.child("payload")
	if !payload.present() {
		payload = job // hand-written stores put a payload's keys beside the name
	}
	if err := d.convertPayload(payload); err != nil {
		return err
	}
	if housekeeping.MatchString(strings.TrimSpace(d.text)) {
		return fmt.Errorf("it is one of OpenClaw's own jobs (%s)", d.show(d.text))
	}
	d.convertSchedule()
	d.convertHours(job.child("activeHours"))
	d.convertDelivery(payload)
	if d.kind.UsesModel() {
		d.convertSession()
		d.convertModel(payload)
		d.placeText()
		d.convertTools(payload)
	}
	d.convertTimeout(payload)
	d.convertWakeMode()
	d.account()
	return nil
}

// convertState carries over where the job worked, and whether it was running.
func (d *draft) convertState() {
	job := d.source
	d.cwd = d.from.workspace(d.agent)
	// Bookkeeping, and what an export adds to it.
	job.ignore("state", "createdAtMs", "updatedAtMs", "createdAt", "updatedAt", "createdBy", "owner", "status", "configRevision", "effectiveAgentId",
		"nextRunAtMs", "lastRunAtMs", "lastRunStatus", "lastRunError", "lastDelivered", "lastDeliveryStatus", "lastDeliveryError",
		"deliverySuppressionReason", "lastFailureNotificationDelivered", "lastFailureNotificationDeliveryStatus", "lastFailureNotificationDeliveryError",
		"scheduledToolPolicy", "deleteAfterRun")
	if !job.flag("enabled", true) {
		d.hold("It was off in OpenClaw.")
	}
	if !d.from.config.child("cron").flag("enabled", true) && d.source.present() { // a heartbeat that is no job has its own timer
		d.hold("OpenClaw's scheduler was off (cron.enabled).")
	}
	if _, trigger := job.take("trigger"); trigger != nil && trigger != false {
		d.lack("its trigger", "It ran only when its trigger script fired, and scripts are not carried over. Write the condition as a source and a when.")
	}
	if d.lastStatus() == "error" {
		d.note("Its last run in OpenClaw failed.")
	}
	if d.agent != d.from.defaultAgent() {
		d.note("It belonged to the agent %s, whose persona is not carried over.", d.show(d.agent))
	}
}

func (d *draft) state() object { return peek(d.source.values["state"]) }

func (d *draft) lastStatus() string { return d.state().term("lastRunStatus", "lastStatus") }

// chooseSession settles the session and the kind of payload, which must agree here.
func (d *draft) chooseSession() {
	target := d.source.word("sessionTarget")
	name, named := manifest.Session(target).Name()
	lower := strings.ToLower(target)
	switch {
	case lower == "main", name == mainAgent, name == "agent:"+d.agent+":main", target == "" && d.kind == manifest.SystemEvent:
		d.session = manifest.Main
	case named && oneLine(name) != "":
		d.session = manifest.Session("session:" + strings.ReplaceAll(shorten(oneLine(d.secrets.redact(name))), " ", "-"))
		if d.names.sessions[d.session] {
			d.session += "-openclaw"
		}
		d.note("Its session starts empty: OpenClaw's history is not carried over.")
	case lower == "current":
		d.session = manifest.Isolated
	default:
		d.session = manifest.Isolated
		if target != "" && lower != "isolated" {
			d.note("The session %s is unknown, so it runs isolated.", d.show(target))
		}
	}
	switch main := d.session == manifest.Main; {
	case main && d.kind == manifest.AgentTurn:
		d.kind = manifest.SystemEvent
		d.note("An agentTurn in the main session is a systemEvent here.")
	case !main && d.kind == manifest.SystemEvent:
		d.kind = manifest.AgentTurn
		d.note("A systemEvent outside the main session is an agentTurn here.")
	}
}

// convertSession writes the session, once it is known who gets the posts.
func (d *draft) convertSession() {
	if _, named := d.session.Name(); named {
		d.top.text("sessionTarget", string(d.session))
	}
	switch {
	case d.source.term("sessionTarget") != "current":
	case d.public:
		d.note("It saw the conversation in which it was made. Here it is isolated.")
	default:
		d.top.set("memory", "true")
		d.note("It saw the conversation in which it was made. Here it is isolated, with memory = true.")
	}
}

// convertWakeMode keeps a wait for the heartbeat only where there was one, and will be one to end it.
func (d *draft) convertWakeMode() {
	mode := d.source.lenient("wakeMode").term("wakeMode")
	switch {
	case d.kind != manifest.SystemEvent, mode == "", mode == string(manifest.WakeNow):
	case mode != string(manifest.WakeNextHeartbeat):
		d.note("The wakeMode %s is unknown, so it runs at its time.", d.show(mode))
	case d.beat == nil || d.owner != "":
		d.note("It waited for the next heartbeat. None is enabled here, so it runs at its time.")
	case d.needs.any():
		d.note("It waited for the next heartbeat. Here it runs at its time, so that it has its own folder, skills and tools.")
	default:
		d.top.text("wakeMode", mode)
		d.note("It waits for the next beat of %s, and has that job's model and tools. Remove wakeMode to run it at its time, with its own.", d.beat.Path)
	}
}
