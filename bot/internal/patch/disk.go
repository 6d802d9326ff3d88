package patch

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/vigil/vigil/jobs/message"
)

const stagedPrefix = ".vigil-staged-"

// rootDisk writes to a workspace.
type rootDisk struct {
	root *os.Root
	// journal is reached without the root, since the state may be on another disk.
	journal string
}

// stagedName lies beside the file, since a rename cannot cross file systems.
func stagedName(name string) string {
	return path.Join(path.Dir(name), fmt.Sprintf("%s%x", stagedPrefix, sha256.Sum256([]byte(name))))
}

func (d rootDisk) stage(e entry) error {
	if e.After == nil {
		return nil
	}
	if err := d.root.MkdirAll(path.Dir(e.Path), 0o755); err != nil {
		return err
	}
	file, err := d.root.OpenFile(stagedName(e.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(e.Mode, 0o644))
	if err != nil {
		return message.Error("editing.notWritten", "path", e.Path, "problem", err)
	}
	_, err = file.WriteString(*e.After)
	if err == nil && e.Mode != 0 {
		err = file.Chmod(e.Mode) // The umask may have taken bits away.
	}
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return message.Error("editing.notWritten", "path", e.Path, "problem", err)
	}
	return nil
}

func (d rootDisk) install(e entry) error {
	var err error
	if e.After == nil {
		err = d.root.Remove(e.Path)
	} else {
		err = d.root.Rename(stagedName(e.Path), e.Path)
	}
	if err != nil {
		return err
	}
	return syncDir(filepath.Join(d.root.Name(), path.Dir(e.Path)))
}

func (d rootDisk) discardStaged() error {
	names, err := find(d.root, func(name string) bool { return strings.HasPrefix(path.Base(name), stagedPrefix) })
	for _, name := range names {
		err = errors.Join(err, d.root.Remove(name))
	}
	return err
}

func (d rootDisk) writeJournal(entries []entry) error {
	data, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	dir := filepath.Dir(d.journal)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(d.journal, data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return syncDir(dir)
}

func (d rootDisk) removeJournal() error {
	err := os.Remove(d.journal)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return syncDir(filepath.Dir(d.journal))
}

func readJournal(journal string) ([]entry, error) {
	data, err := os.ReadFile(journal)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var entries []entry
	if err := json.Unmarshal(data, &entries); err != nil {
		return nil, message.Error("editing.journalDamaged", "path", journal, "problem", err)
	}
	return entries, nil
}

func syncDir(name string) error {
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
