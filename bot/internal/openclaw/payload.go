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
	case kind == "script":
		return errors.New("it is a script that calls OpenClaw's tools: write it as a command, or as a source with a when")
	case kind == "":
		return errors.New("it has no payload that says what to do")
	default:
		return fmt.Errorf("its kind of payload, %s, has no counterpart here", d.show(kind))
	}
	keys := []string{"message", "text", "prompt"}
	if d.kind == manifest.SystemEvent {
		keys = []string{"text", "message", "prompt"}
	}
	// One key at a time, so that a second text is reported as left out.
	for _, key := range keys {
		if text := payload.text(key); strings.TrimSpace(text) != "" {
			d.text = d.withoutSecrets(d.relocated(text))
			d.chooseSession()
			d.payload.text("kind", string(d.kind))
			return nil
		}
	}
	return errors.New("its payload has no text")
}

func (d *draft) relocated(text string) string {
	moved := d.from.relocate(text)
	if moved != text {
		d.note("Its paths into OpenClaw's folder now lead to where that folder is on this machine.")
	}
	return moved
}

func (d *draft) withoutSecrets(text string) string {
	safe := d.secrets.redact(text)
	if safe != text {
		d.lack("a secret", "What looked like a secret in its text now reads %s. Store it with `vigil secret set NAME`, and write ${NAME} in a source's url or headers, or $NAME in a command.", hidden)
	}
	if strings.ContainsRune(text, unicode.ReplacementChar) {
		d.note("Its text has characters that were damaged, or not UTF-8.")
	}
	return safe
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
	var argv []string
	if payload.isText("argv") || !payload.has("argv") {
		argv = []string{"sh", "-c", payload.text("argv", "command")}
	} else {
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
		safe[i] = d.relocated(word)
	}
	if cwd := d.relocated(payload.word("cwd")); strings.ContainsFunc(cwd, unicode.IsControl) || d.secrets.within(cwd) {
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
	d.source.ignore("sessionTarget")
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
	if key := d.settings.ChatModels[0].Provider.APIKeyEnv; name == "" && key != "" && d.before.Env.Get(key) == "" {
		name = d.from.defaultModel(d.agent) // The default here has no key, so the user may not mean to use it.
	}
	if name != "" && name != "default" {
		if model, err := d.usableModel(name); err != nil {
			d.note("Its model, %s, %v, so it uses the default.", d.show(name), err)
		} else {
			d.top.text("model", model)
		}
	}
	switch level := cmp.Or(from.term("thinking"), d.source.term("thinking")); level {
	case "", "off", "minimal", "low", "medium", "high", "xhigh":
		d.top.text("thinking", level)
	case "max", "ultra":
		d.top.text("thinking", string(manifest.ThinkingXHigh))
		d.note("Its thinking level, %q, is now xhigh, the highest here.", level)
	default:
		d.note("Its thinking level, %s, is unknown here, so the provider chooses.", d.show(level))
	}
}

// usableModel returns what the settings call a model. Its error completes a sentence about that model.
func (d *draft) usableModel(name string) (string, error) {
	settings := d.settings
	name = d.modelHere(d.from.modelID(name))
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
	seconds, given := from.number("timeoutSeconds")
	if !given {
		seconds, given = d.source.number("timeoutSeconds")
	}
	if limit, ok := length(seconds, time.Second); ok {
		d.top.text("timeout", limit.String())
	} else if given {
		d.note("It had no usable time limit. Here a run stops after 5m, unless timeout says more.")
	}
}
