package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/bot/internal/dev/rig"
)

// build is one of the two programs that can be compared.
type build int

const (
	other build = iota
	today
)

// pair holds a value for each build.
type pair[T any] [2]T

// byTurns returns the order in which the builds take so many runs each.
// They alternate in going first, so that a drift in the machine's speed favours neither.
func (b *bench) byTurns(runs int) []build {
	var order []build
	for run := range runs {
		switch {
		case b.against == "":
			order = append(order, today)
		case run%2 == 0:
			order = append(order, other, today)
		default:
			order = append(order, today, other)
		}
	}
	return order
}

// installBuilds sets b.binaries. It builds today's program, unless that was given.
func (b *bench) installBuilds(ctx context.Context) (err error) {
	if b.against != "" {
		b.binaries[other], err = b.install(b.against, "vigil-other")
		if err != nil {
			return fmt.Errorf("-against takes the path of a vigil binary: %w", err)
		}
	}
	binary := b.binary
	if binary == "" {
		binary, err = rig.Build(ctx, b.scratch)
		if err != nil {
			return err
		}
	}
	b.binaries[today], err = b.install(binary, "vigil-today")
	return err
}

// install copies a program into the scratch folder. How much of a program counts as resident
// depends on how its file came into the kernel's cache, so both builds must come the same way.
func (b *bench) install(binary, name string) (string, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return "", err
	}
	path := filepath.Join(b.scratch, name)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o700)
	if err != nil {
		return "", err
	}
	// One large write would leave large pages, and far more of the program resident than a user sees.
	for piece := range slices.Chunk(program, 32<<10) {
		if _, err = file.Write(piece); err != nil {
			break
		}
	}
	// A later write-back of the file would slow the synced writes that are timed.
	return path, errors.Join(err, file.Sync(), file.Close())
}
