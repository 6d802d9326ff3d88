package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

// shippedProvider is the one whose models the shipped settings name.
const shippedProvider = "openai"

var modelID = regexp.MustCompile(`^[\w.:@/+~-]+$`)

// modelChoice is a new workspace's model. Empty fields mean what is shipped.
type modelChoice struct{ provider, id string }

// providerNames lists the built-in providers, the shipped one first.
func providerNames() []string {
	others := manifest.BuiltInProviders()
	delete(others, shippedProvider)
	return append([]string{shippedProvider}, slices.Sorted(maps.Keys(others))...)
}

// ask fills in, from the terminal, what the flags left open.
func (c *modelChoice) ask(ctx context.Context) error {
	input := bufio.NewScanner(os.Stdin)
	names := providerNames()
	if c.provider == "" {
		fmt.Println("Which provider should run the models?")
		for i, name := range names {
			fmt.Printf("  %d. %s\n", i+1, name)
		}
	}
	for c.provider == "" {
		answer, err := readLine(ctx, input, "Its number or name (Enter for "+shippedProvider+")")
		if err != nil {
			return err
		}
		answer = cmp.Or(strings.ToLower(answer), shippedProvider)
		for i, name := range names {
			if answer == name || answer == strconv.Itoa(i+1) {
				c.provider = name
			}
		}
	}
	for c.id == "" && slices.Contains(names[1:], c.provider) {
		answer, err := readLine(ctx, input, "The model's id, as "+c.provider+" lists it")
		if err != nil {
			return err
		}
		if modelID.MatchString(answer) {
			c.id = answer
		}
	}
	return nil
}

func readLine(ctx context.Context, input *bufio.Scanner, question string) (string, error) {
	fmt.Print(question + ": ")
	scanned := make(chan bool, 1)
	go func() { scanned <- input.Scan() }()
	select {
	case ok := <-scanned:
		if ok {
			return strings.TrimSpace(input.Text()), nil
		}
	case <-ctx.Done():
	}
	return "", errors.New("interrupted")
}

const chosenModels = `# %s
# Jobs use "cheap": give it a smaller model, if the provider has one. To see costs, give each
# price = { input = 1.0, output = 4.0 }, with its own US dollars per million tokens.
[models.smart]
id = %q

[models.cheap]
id = %[2]q

`

// applyTo returns the shipped settings with this model in the place of theirs.
func (c modelChoice) applyTo(settings []byte) ([]byte, error) {
	name := cmp.Or(c.provider, shippedProvider)
	provider, known := manifest.BuiltInProviders()[name]
	switch {
	case !known:
		return nil, fmt.Errorf("unknown provider %q: choose one of %s", name, strings.Join(providerNames(), ", "))
	case name == shippedProvider && c.id == "":
		return settings, nil
	case !modelID.MatchString(c.id):
		return nil, fmt.Errorf("%s needs a model: add --model with its id, as that provider lists it", name)
	}
	needs := "Both need a key: vigil secret set " + provider.APIKeyEnv
	if provider.APIKeyEnv == "" {
		needs = "Both need the server at " + provider.BaseURL
	}
	start, end := bytes.Index(settings, []byte("# Both need")), bytes.Index(settings, []byte("[chat]"))
	return slices.Concat(settings[:start], fmt.Appendf(nil, chosenModels, needs, name+"/"+c.id), settings[end:]), nil
}
