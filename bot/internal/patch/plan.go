package patch

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

// Edit is what a model asks for one file: its whole Content, Old replaced by
// New, or Delete. An empty string beside another of these counts as unused.
type Edit struct {
	Path    string  `json:"path"`
	Content *string `json:"content,omitempty"`
	Old     *string `json:"old,omitempty"`
	New     *string `json:"new,omitempty"`
	Delete  bool    `json:"delete,omitempty"`
}

// Plan works out what the edits, taken in order, would do, and writes nothing.
// It returns one Change for each file that would differ, and an error if none
// would. Its errors are written for the model to mend.
func Plan(dir string, edits []Edit) ([]Change, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()

	changes, err := unchanged(root, edits)
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		c := &changes[slices.IndexFunc(changes, func(c Change) bool { return c.Path == edit.Path })]
		if c.After, err = edit.applyTo(*c); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Path, err)
		}
		if err := checkText(c.Path, c.After); err != nil {
			return nil, err
		}
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return same(c.Before, c.After) })
	if len(changes) == 0 {
		return nil, errors.New("this changes nothing: give at least one file that differs from what is there")
	}
	return changes, nil
}

// unchanged returns a Change that does nothing yet for each file that is edited.
func unchanged(root *os.Root, edits []Edit) ([]Change, error) {
	names, err := list(root)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, edit := range edits {
		if slices.ContainsFunc(changes, func(c Change) bool { return c.Path == edit.Path }) {
			continue
		}
		text, err := loadText(root, edit.Path)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names, edit.Path) {
			if err := checkCase(edit.Path, names); err != nil {
				return nil, err
			}
			names = append(names, edit.Path)
		}
		changes = append(changes, Change{Path: edit.Path, Before: text, After: text})
	}
	return changes, nil
}

// applyTo returns the file's text after this edit, given the change so far.
func (e Edit) applyTo(c Change) (*string, error) {
	content, old, replacement := plain(orEmpty(e.Content)), plain(orEmpty(e.Old)), plain(orEmpty(e.New))
	replaces := old != "" || replacement != ""
	// Empty content is meant only when it is all that the model gave.
	writes := content != "" || e.Content != nil && e.Old == nil && e.New == nil && !e.Delete

	switch {
	case writes && replaces, e.Delete && (writes || replaces):
		return nil, errors.New(`give only one of "content", "old" with "new", and "delete"`)
	case writes:
		file := orEmpty(c.Before)
		return new(bomOf(file) + withEndingsOf(file, content)), nil
	case !replaces && !e.Delete:
		return nil, errors.New(`give "content", "old" with "new", or "delete"; to empty a file, give a line break as "content"`)
	case c.After == nil:
		return nil, errors.New(`there is no such file: check the list of files, or give "content" to create it`)
	case e.Delete:
		return nil, nil
	case old == "":
		return nil, errors.New(`"old" is empty: to add text, give a line next to it as "old", and that line with the text as "new"`)
	case e.New == nil:
		return nil, errors.New(`"new" is missing: give the text to put in place of "old", or "" to remove it`)
	}
	text, err := replaceOnce(*c.After, old, replacement)
	return &text, err
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
