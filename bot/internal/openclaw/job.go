package openclaw

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

// housekeeping matches the declarationKey of OpenClaw's own jobs, and the text by which older versions start them.
var housekeeping = regexp.MustCompile(`^(heartbeat|skill-collection-review|memory-core):\S*$|^__(openclaw|clawdbot|moltbot)_\w+__$`)

// identify reads the job's name, and the key by which a later import knows it.
func (d *draft) identify() {
	job := peek(d.source.values)
	id := job.word("id", "jobId")
	d.name = cmp.Or(oneLine(d.secrets.redact(job.text("name", "displayName"))), oneLine(d.secrets.redact(id)), d.name)
	d.agent = cmp.Or(job.term("agentId"), d.agent)
	d.key = id
	if !plainKey.MatchString(id) || d.secrets.within(id) {
		d.key = digest(cmp.Or(id, fmt.Sprint(job.values["name"], job.values["schedule"], job.values["payload"])))
	}
}

// convert fills in the draft. An error says why the job can have no manifest.
func (d *draft) convert() error {
	job := d.source
	d.convertState()
	if d.isHeartbeat() {
		return d.convertHeartbeat()
	}
	payload := job.child("payload")
	if !payload.present() {
		payload = job // hand-written stores put a payload's keys beside the name
	}
	for _, sign := range []string{job.word("declarationKey"), peek(payload.values).word("message", "text")} {
		if housekeeping.MatchString(sign) {
			return fmt.Errorf("it is one of OpenClaw's own jobs (%s)", d.show(sign))
		}
	}
	if err := d.convertPayload(payload); err != nil {
		return err
	}
	d.convertSchedule()
	d.convertHours(job.child("activeHours"))
	d.convertDelivery(payload)
	if d.kind.UsesModel() {
		if job.term("sessionTarget") == "current" {
			d.top.set("memory", strconv.FormatBool(!d.public))
			d.note("It saw the conversation in which it was made. Here it is isolated.")
		}
		d.convertModel(payload)
		d.placeText()
		d.convertTools(payload)
	}
	d.convertTimeout(payload)
	d.convertWakeMode()
	return nil
}

// convertState carries over where the job worked, and whether it was running.
func (d *draft) convertState() {
	job := d.source
	d.cwd = d.from.workspace(d.agent)
	// Names, bookkeeping, and what an export adds to it.
	job.ignore("id", "jobId", "name", "displayName", "description", "agentId", "declarationKey", "wakeMode", "sessionTarget",
		"state", "createdAtMs", "updatedAtMs", "createdAt", "updatedAt", "createdBy", "owner", "status", "configRevision", "effectiveAgentId",
		"nextRunAtMs", "lastRunAtMs", "lastRunStatus", "lastRunError", "lastDelivered", "lastDeliveryStatus", "lastDeliveryError",
		"deliverySuppressionReason", "lastFailureNotificationDelivered", "lastFailureNotificationDeliveryStatus", "lastFailureNotificationDeliveryError",
		"scheduledToolPolicy", "deleteAfterRun")
	// A heartbeat that is no job has its own timer.
	if !job.flag("enabled", true) || job.present() && !d.from.config.child("cron").flag("enabled", true) {
		d.hold("It was off in OpenClaw.")
	}
	if _, trigger := job.take("trigger"); trigger != nil && trigger != false {
		d.lack("its trigger", "It ran only when its trigger script fired, and scripts are not carried over. Write the condition as a source and a when.")
	}
	if d.lastStatus() == "error" {
		d.note("Its last run in OpenClaw failed.")
	}
	if d.agent != d.from.defaultAgent {
		d.note("It belonged to the agent %s, whose persona is not carried over.", d.show(d.agent))
	}
}

func (d *draft) state() object { return peek(d.source.values["state"]) }

func (d *draft) lastStatus() string { return d.state().term("lastRunStatus", "lastStatus") }

// chooseSession settles the session and the kind of payload, which must agree here.
func (d *draft) chooseSession() {
	target := d.source.word("sessionTarget")
	name, named := manifest.Session(target).Name()
	d.session = manifest.Isolated
	switch {
	case strings.EqualFold(target, "main"), name == mainAgent, name == "agent:"+d.agent+":main", target == "" && d.kind == manifest.SystemEvent:
		d.session = manifest.Main
	case named && oneLine(name) != "":
		d.session = manifest.Session("session:" + strings.ReplaceAll(shorten(oneLine(d.secrets.redact(name))), " ", "-"))
		if d.names.sessions[d.session] {
			d.session += "-openclaw"
		}
		d.top.text("sessionTarget", string(d.session))
		d.note("Its session starts empty: OpenClaw's history is not carried over.")
	}
	kind := manifest.AgentTurn
	if d.session == manifest.Main {
		kind = manifest.SystemEvent
	}
	if kind != d.kind {
		d.kind = kind
		d.note("Its payload is now of the kind %s, which goes with its session here.", kind)
	}
}

// convertWakeMode keeps a wait for the heartbeat only where there was one, and will be one to end it.
func (d *draft) convertWakeMode() {
	mode := peek(d.source.values).term("wakeMode")
	switch {
	case d.kind != manifest.SystemEvent, mode != string(manifest.WakeNextHeartbeat):
	case d.beat == nil, d.owner != "", d.needs.any():
		d.note("It waited for the next heartbeat. Here it runs at its time, since it needs tools of its own or no heartbeat is enabled.")
	default:
		d.top.text("wakeMode", mode)
		d.note("It waits for the next beat of %s, and has that job's model and tools. Remove wakeMode to run it at its time, with its own.", d.beat.Path)
	}
}
