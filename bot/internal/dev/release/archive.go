package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"
)

// contents are an archive's files, by slash-separated path.
type contents map[string][]byte

// readDocuments returns the documents that every archive holds. It leaves out hidden files,
// which differ from one checkout to the next.
func readDocuments(root fs.FS) (contents, error) {
	documents := contents{}
	for _, top := range []string{"README.md", "app-manifest.yml", "docs"} {
		err := fs.WalkDir(root, top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.Contains(name, "/.") {
				documents[name], err = fs.ReadFile(root, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return documents, nil
}

// archive returns one platform's .tar.gz, which unpacks into folder.
func (r release) archive(ctx context.Context, p platform, folder string, documents contents) ([]byte, error) {
	files, err := r.licenses(ctx, p)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, documents)
	if files[program], err = r.build(ctx, p); err != nil {
		return nil, err
	}
	return files.pack(folder)
}

// pack returns the files as a .tar.gz. It takes no order, time, owner or mode from the machine.
func (c contents) pack(folder string) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(c)) {
		header := &tar.Header{Name: folder + "/" + name, Size: int64(len(c[name])), Mode: 0o644, ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		if name == program {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(c[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipper.Close())
	return packed.Bytes(), err
}
