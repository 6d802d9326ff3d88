// Command release builds Vigil's archives and their checksums. Run it in the
// repository's root. The same source, version and Go give the same bytes.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
)

var versionForm = regexp.MustCompile(`^\w[\w.+-]*$`)

// release says what to build, from which source, and where to put it.
type release struct {
	root, version, out string
	platforms          []platform
}

func main() {
	r := release{root: ".", platforms: []platform{{"darwin", "amd64"}, {"darwin", "arm64"}, {"linux", "amd64"}, {"linux", "arm64"}}}
	flag.StringVar(&r.version, "version", "", "the version to stamp (default: what git describe says)")
	flag.StringVar(&r.out, "out", ".dist", "the folder to write to")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := r.write(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// write makes an archive for each platform, then checksums.txt, whose lines it also prints to progress.
func (r release) write(ctx context.Context, progress io.Writer) error {
	documents, err := readDocuments(os.DirFS(r.root))
	if err != nil {
		return fmt.Errorf("%w: run this in the repository's root", err)
	}
	if r.version == "" {
		if r.version, err = r.run(ctx, nil, "git", "describe", "--tags", "--always", "--dirty"); err != nil {
			return fmt.Errorf("no version is known, so pass -version: %w", err)
		}
	}
	if !versionForm.MatchString(r.version) {
		return fmt.Errorf("the version %q cannot be part of a file's name: write it like v1.2.3", r.version)
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	var checksums bytes.Buffer
	for _, p := range r.platforms {
		name := fmt.Sprintf("%s_%s_%s_%s", program, r.version, p.os, p.arch)
		packed, err := r.archive(ctx, p, name, documents)
		if err != nil {
			return fmt.Errorf("%s/%s: %w", p.os, p.arch, err)
		}
		if err := os.WriteFile(filepath.Join(r.out, name+".tar.gz"), packed, 0o644); err != nil {
			return err
		}
		if _, err := fmt.Fprintf(io.MultiWriter(&checksums, progress), "%x  %s.tar.gz\n", sha256.Sum256(packed), name); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(r.out, "checksums.txt"), checksums.Bytes(), 0o644)
}
