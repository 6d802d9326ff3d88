package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/bot/internal/dev/rig"
)

// build is one of the two programs that are compared.
type build int

const (
	released build = iota
	today
)

// pair holds a value for each build.
type pair[T any] [2]T

// byTurns returns the order in which the builds take so many runs each.
// They alternate in going first, so that a drift in the machine's speed favours neither.
func byTurns(runs int) []build {
	var order []build
	for run := range runs {
		if run%2 == 0 {
			order = append(order, released, today)
		} else {
			order = append(order, today, released)
		}
	}
	return order
}

func (b *bench) binaryOf(which build) string {
	if which == released {
		return b.oldBinary
	}
	return b.binary
}

// prepare gets ready whatever the parts need and the flags did not supply.
func (b *bench) prepare(ctx context.Context, chosen []part) (err error) {
	needs := func(n need) bool {
		return slices.ContainsFunc(chosen, func(p part) bool { return p.needs&n != 0 })
	}
	buildOld := needs(oldBinary) && b.oldBinary == ""
	if buildOld || needs(oldSource) && b.liveOnRelease == nil {
		if err := b.prepareRelease(ctx, buildOld); err != nil {
			return err
		}
	}
	if needs(oldBinary) {
		b.oldBinary, err = b.install(b.oldBinary, "vigil-"+releaseName)
		if err != nil {
			return err
		}
	}
	if !needs(newBinary) {
		return nil
	}
	if b.binary == "" {
		b.binary, err = rig.Build(ctx, b.scratch)
		if err != nil {
			return err
		}
	}
	b.binary, err = b.install(b.binary, "vigil-today")
	return err
}

func (b *bench) prepareRelease(ctx context.Context, buildBinary bool) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	source, err := unpackRelease(ctx, releaseCommit, filepath.Join(cache, "vigil-bench"))
	if err != nil {
		return err
	}
	b.liveOnRelease = source.live
	if buildBinary {
		b.oldBinary, err = source.build(ctx, "bot/cmd/vigil")
	}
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
