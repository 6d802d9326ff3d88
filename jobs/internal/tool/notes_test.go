package tool_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func TestNotesAreWrittenReadAndListed(t *testing.T) {
	b := newBench(t)
	b.gives("writeFile", args{"path": "trips/台北.md", "content": "old"}, "")
	b.gives("writeFile", args{"path": "notes/trips/台北.md", "content": "pack"}, "")
	if text, err := os.ReadFile(b.path("notes/trips/台北.md")); string(text) != "pack" || b.effects != 2 {
		t.Errorf("after %d effects the file holds %q: %v", b.effects, text, err)
	}
	b.gives("readFile", args{"path": "trips/台北.md"}, "\npack\n</data>")
	b.gives("readFile", args{"path": "."}, "trips/")
	b.refuses("readFile", args{"path": "missing.md"}, "does not exist")
	b.refuses("writeFile", args{"path": "trips/台北.md"}, "content")
	b.refuses("writeFile", args{"path": "trips", "content": "over a folder"}, "")
}

func TestNoPathOrLinkLeadsOutOfNotes(t *testing.T) {
	b := newBench(t)
	save(t, b.path("outside.txt"), "untouched")
	save(t, b.path("notes/inside.md"), "")
	assert.NoError(t, os.Symlink("..", b.path("notes/up")))
	assert.NoError(t, os.Symlink(b.Snapshot.Dir, b.path("notes/absolute")))
	assert.NoError(t, os.Symlink("../outside.txt", b.path("notes/link")))
	for _, path := range []string{"../outside.txt", "notes/../../outside.txt", "a/../../outside.txt", b.path("outside.txt"), "up/outside.txt", "absolute/outside.txt", "up/new/file", ".hidden", ".."} {
		b.refuses("readFile", args{"path": path}, "")
		b.refuses("writeFile", args{"path": path, "content": "changed"}, "")
	}
	b.refuses("readFile", args{"path": "link"}, "")
	b.refuses("writeFile", args{"path": "link", "content": "changed"}, "link")
	if text, err := os.ReadFile(b.path("outside.txt")); string(text) != "untouched" {
		t.Errorf("the file outside holds %q: %v", text, err)
	}
	if _, err := os.Stat(b.path("new")); err == nil {
		t.Error("a folder was made outside")
	}
}

func TestEachOwnerHasTheirOwnNotes(t *testing.T) {
	b := newBench(t)
	b.gives("writeFile", args{"path": "first.md", "content": "mine"}, "")
	b.Memory.Owner = secondOwner
	b.refuses("readFile", args{"path": "first.md"}, "does not exist")
	b.refuses("readFile", args{"path": "../first.md"}, "outside")
	b.gives("writeFile", args{"path": "second.md", "content": "theirs"}, "")
	b.Memory.Owner = firstOwner
	b.refuses("readFile", args{"path": "." + secondOwner + "/second.md"}, "hidden")
	if list := b.gives("readFile", args{"path": "."}, "first.md"); list != "<data name=\"folder\">\nfirst.md\n</data>" {
		t.Errorf("the first owner's list is %q", list)
	}
}

func TestALongNoteIsReadOnAndAHugeOneRefused(t *testing.T) {
	b := newBench(t)
	save(t, b.path("notes/long.md"), strings.Repeat("word ", 5000)+"The end.")
	first := b.gives("readFile", args{"path": "long.md"}, "</data>\nThe file has ")
	_, offset, _ := strings.Cut(strings.TrimSuffix(first, "."), "offset = ")
	rest := b.gives("readFile", args{"path": "long.md", "offset": json.Number(offset)}, "The end.\n</data>")
	if words := strings.Count(first+rest, "word"); words != 5000 {
		t.Errorf("the two pages have %d of 5000 words", words)
	}
	assert.NoError(t, os.Truncate(b.path("notes/long.md"), 10<<20+1))
	b.refuses("readFile", args{"path": "long.md"}, "10 MiB")
}
