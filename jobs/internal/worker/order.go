// Package worker carries reads and commands between the process that runs a job and
// the job's workers, through River on PostgreSQL.
//
// A Client inserts an order as a River job. A worker claims it, carries out what its own
// copy of the workspace says, and records its answer as the job's output. The Client then
// deletes the job. River tries each job once: whether to ask again is the Client's decision.
//
// River cannot tell a dead process from a slow one, so each side holds a session: see session.go.
package worker

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/text/delta"
	"github.com/vigil/vigil/jobs/workspace"
)

// fetchCooldown is the least time between two claims by one worker, and between two
// notifications of new orders. It is the least that River allows.
const fetchCooldown = time.Millisecond

// protocol is a part of each fingerprint, so that a worker of a release whose answers are otherwise refuses the order.
const protocol = "3\n"

// action is what an order asks for.
type action string

const (
	readSource   action = "read"
	runCommand   action = "command"
	checkCommand action = "check"
)

// order is the arguments of a River job. It names the work, and does not describe it.
type order struct {
	Action      action `json:"action"`
	Job         string `json:"job"`
	Fingerprint string `json:"fingerprint"`

	// Asker is the session that waits for the answer, and Ticket tells its orders apart.
	Asker  sessionID `json:"asker"`
	Ticket int64     `json:"ticket"`
	// Timeout counts from the River job's creation, so that only the database's clock matters.
	Timeout time.Duration `json:"timeout"`

	// The rest is for a read. State is bytes, since jsonb would reorder its items' keys, and refuse some text.
	Source string    `json:"source,omitempty"`
	State  []byte    `json:"state,omitempty"`
	Now    time.Time `json:"now,omitzero"`
	Zone   string    `json:"zone,omitempty"`
	Day    time.Time `json:"day,omitzero"`
}

// Kind is River's name for an order.
func (order) Kind() string { return "order" }

func orderFor(job *workspace.Job, a action) order {
	return order{Action: a, Job: job.ID, Fingerprint: fingerprint(job)}
}

func queueOf(name string) string { return "worker-" + name }

// fingerprint stands for the whole text of a job's manifest, whichever line ends git has given it.
func fingerprint(job *workspace.Job) string {
	sum := sha256.Sum256([]byte(protocol + strings.ReplaceAll(job.Inputs[job.Path], "\r\n", "\n")))
	return hex.EncodeToString(sum[:16])
}

// outcome is how far a worker took an order.
type outcome string

const (
	// done says that the work came to its own end, which may be a failure.
	done outcome = "done"
	// differs says that the worker's copy of the job is another, and declined that it could not start for another reason.
	differs  outcome = "differs"
	declined outcome = "declined"
	// lost says that the work may have started, and that nothing more will be heard of it.
	lost outcome = "lost"
	// unclaimed says that no worker took the order.
	unclaimed outcome = "unclaimed"
)

// answer is a River job's output.
type answer struct {
	Outcome outcome   `json:"outcome"`
	Worker  sessionID `json:"worker"`
	// Product is a packed look, or a command's output.
	Product []byte `json:"product,omitempty"`
	// Failure is a packed fault.Error, or nil. Both are bytes, since jsonb refuses some text.
	Failure []byte `json:"error,omitempty"`
}

func (a answer) failure() error {
	var failure *fault.Error
	if a.Failure == nil {
		return nil
	}
	if err := unpack(a.Failure, &failure); err != nil {
		return err
	}
	return failure.AsError()
}

// pack returns a look or a failure as compressed JSON.
func pack[T any](value T) []byte {
	data, _ := json.Marshal(value) // It is made of texts, times and valid JSON.
	return delta.Encode(data, nil)
}

func unpack[T any](packed []byte, into *T) error {
	data, err := delta.Decode(packed, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// zoneOf returns the job's zone as the asker has it. A zone that is only the asker's
// machine's has no name, and is taken for this machine's if their offsets agree.
func (o order) zoneOf() *time.Location {
	_, offset := o.Now.Zone()
	if zone, err := time.LoadLocation(o.Zone); err == nil {
		if _, here := o.Now.In(zone).Zone(); here == offset {
			return zone
		}
	}
	return time.FixedZone("", offset)
}
