package openclaw

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

// maxInlineBytes is the length past which instructions read better in a file of their own.
const maxInlineBytes = 1500

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (d *draft) convertPayload(payload object) error {
	kind := payload.term("kind", "type")
	switch {
	case kind == "agentturn", kind == "" && payload.has("message", "prompt"):
		d.kind = manifest.AgentTurn
	case kind == "systemevent", kind == "" && payload.has("text"):
		d.kind = manifest.SystemEvent
	case kind == "command", kind == "" && payload.has("argv", "command"):
		d.kind = manifest.Command
		return d.convertCommand(payload)
	case kind == "":
		return errors.New("it has no payload that says what to do")
	default:
		return fmt.Errorf("its kind of payload, %s, has no counterpart here: write it as a command, or as a source with a when", d.show(kind))
	}
	text := payload.text("message", "text", "prompt")
	if d.kind == manifest.SystemEvent {
		text = cmp.Or(payload.text("text"), text)
	}
	if strings.TrimSpace(text) == "" {
		return errors.New("its payload has no text")
	}
	d.takeText(text)
	d.chooseSession()
	d.payload.text("kind", string(d.kind))
	return nil
}

// takeText keeps the job's text, with its paths corrected and without secrets.
func (d *draft) takeText(text string) {
	d.text = d.secrets.redact(text)
	if d.text != text {
		d.lack("a secret", "What looked like a secret in its text now reads %s. Store it with `vigil secret set NAME`, and write ${NAME} in a source's url or headers, or $NAME in a command.", hidden)
	}
	d.text = d.from.relocate(d.text, d.agent)
}

// placeText writes the text as a template that gives exactly that text.
func (d *draft) placeText() {
	template := strings.ReplaceAll(d.text, "{{", `{{ "{{" }}`)
	switch {
	case d.kind == manifest.SystemEvent:
		d.payload.text("text", template)
	case len(template) > maxInlineBytes && survivesInFile(template):
		d.promptPath, d.promptText = d.names.freePrompt(d.id), template
		d.payload.text("file", strings.TrimPrefix(d.promptPath, "prompts/"))
	default:
		d.payload.text("message", template)
	}
}

func (d *draft) convertCommand(payload object) error {
	argv := []string{"sh", "-c", payload.lenient("argv", "command").text("argv", "command")}
	if payload.has("argv") && !payload.isText("argv") {
		argv = payload.list("argv")
	}
	if len(argv) == 0 || argv[0] == "" || strings.TrimSpace(manifest.Argv(argv).String()) == "" {
		return errors.New("its payload has no command, as a list of texts in argv")
	}
	if !d.Shell {
		d.lack("the shell", "It runs a command, and --shell was not given. Read the command, then remove enabled = false.")
	}
	safe := d.secrets.redactArguments(argv)
	if !slices.Equal(safe, argv) {
		d.lack("a secret", "What looked like a secret in its command now reads %s. Store it with `vigil secret set NAME`, and write run as one string that uses $NAME.", hidden)
	}
	for i, word := range safe {
		safe[i] = d.from.relocate(word, d.agent)
	}
	if cwd := d.from.relocate(payload.word("cwd"), d.agent); strings.ContainsFunc(cwd, unicode.IsControl) || d.secrets.within(cwd) {
		d.lack("its folder", "Its folder, %s, cannot be written here. Set payload.cwd.", d.show(cwd))
	} else if cwd != "" {
		d.cwd = resolve(cmp.Or(d.cwd, d.before.Dir), cwd)
	}
	d.checkCommand(safe)
	d.payload.text("kind", string(d.kind))
	d.payload.list("run", safe)
	d.payload.text("cwd", d.cwd)
	if payload.text("input") != "" {
		d.lack("its input", "It was given text on standard input, which is not carried over. Put that in a file, and redirect it in run.")
	}
	d.convertEnv(payload.child("env"))
	payload.ignore("toolsAllow", "toolsAllowIsDefault")
	return nil
}

// convertEnv leaves out the variables that hold secrets: a command inherits those from .env.
func (d *draft) convertEnv(env object) {
	for _, name := range env.keys() {
		switch value := env.text(name); {
		case !variableName.MatchString(name) || d.secrets.within(name):
			d.lack("a variable", "The variable %s has a name that cannot be set. Check that the command is right without it.", d.show(name))
		case d.secrets.isSecretVariable(name, value):
			d.wantKey(name)
			d.lack(name, "The value of %[1]s looked like a secret, and was not copied. Run `vigil secret set %[1]s`.", name)
		case env.has(name):
			d.payload.set("env."+name, quote(value))
		}
	}
}

// convertModel reads the model and its effort from a payload, or a heartbeat's settings.
func (d *draft) convertModel(from object) {
	from.ignore("lightContext") // every prompt here is light
	name := cmp.Or(from.word("model"), d.source.word("model"))
	if name == "" && d.isUnset(d.settings.ChatModels[0].Provider.APIKeyEnv) {
		// The default here has no key, so the user may not mean to use it.
		own, all := d.from.agent(d.agent), d.from.defaults()
		name = cmp.Or(own.child("model").word("primary"), own.word("model"), all.child("model").word("primary"), all.word("model"))
	}
	if name != "" && name != "default" {
		if model, err := d.usableModel(name); err != nil {
			d.note("Its model, %s, %v, so it uses the default.", d.show(name), err)
		} else {
			d.top.text("model", model)
		}
	}
	level := strings.NewReplacer("max", "xhigh", "ultra", "xhigh").Replace(cmp.Or(from.term("thinking"), d.source.term("thinking")))
	if slices.Contains([]string{"", "off", "minimal", "low", "medium", "high", "xhigh"}, level) {
		d.top.text("thinking", level)
	} else {
		d.note("Its thinking level, %s, is unknown here, so the provider chooses.", d.show(level))
	}
}

// usableModel returns what the settings call a model. Its error completes a sentence about that model.
func (d *draft) usableModel(name string) (string, error) {
	settings := d.settings
	known := d.from.defaults().child("models")
	for _, id := range known.keys() {
		if strings.EqualFold(known.child(id).word("alias"), name) {
			name = id
		}
	}
	name = d.modelHere(name)
	for _, alias := range slices.Sorted(maps.Keys(settings.Models)) {
		if _, id, _ := strings.Cut(settings.Models[alias].ID, "/"); id == name && settings.Models[name].ID == "" {
			name = settings.Models[alias].ID
		}
	}
	chain, err := settings.Chain(name)
	switch {
	case err != nil, d.secrets.within(name):
		return "", errors.New("is not among the settings' models and providers")
	case settings.Budget.DailyUSD != nil && slices.ContainsFunc(chain, func(m workspace.Model) bool { return m.Price == nil }):
		return "", errors.New("has no price for budget.dailyUSD to count")
	}
	return name, nil
}

func (d *draft) convertTimeout(from object) {
	if !from.has("timeoutSeconds") {
		from = d.source
	}
	if limit, ok := length(from, "timeoutSeconds", time.Second); ok {
		d.top.text("timeout", limit)
	} else if from.has("timeoutSeconds") {
		d.note("It had no usable time limit. Here a run stops after 5m, unless timeout says more.")
	}
}
