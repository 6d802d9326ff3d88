package store

import "time"

// Files returns the workspace's files as they were last seen, by path.
func (r *Reader) Files() map[string]string {
	files := map[string]string{}
	var path, content string
	r.each(`SELECT path, content FROM files`, nil, []any{&path, &content}, func() { files[path] = content })
	return files
}

// SaveFile notes a file's content.
func (w *Tx) SaveFile(path, content string) {
	w.exec(`INSERT INTO files (path, content) VALUES ($1, $2) ON CONFLICT (path) DO UPDATE SET content = excluded.content`,
		path, append([]byte{}, content...))
}

// DeleteFile forgets a file that is gone.
func (w *Tx) DeleteFile(path string) { w.exec(`DELETE FROM files WHERE path = $1`, path) }

// LastGood returns the files from which a manifest last loaded, itself among them, or nil.
func (r *Reader) LastGood(path string) (inputs map[string]string) {
	r.each(`SELECT inputs FROM good_files WHERE path = $1`, []any{path}, []any{fromJSON{&inputs}}, func() {})
	return inputs
}

// SaveLastGood stores the files from which a manifest has loaded.
func (w *Tx) SaveLastGood(path string, inputs map[string]string) {
	w.exec(`INSERT INTO good_files (path, inputs) VALUES ($1, $2) ON CONFLICT (path)
		DO UPDATE SET inputs = excluded.inputs WHERE good_files.inputs <> excluded.inputs`, path, w.toJSON(inputs))
}

// Change is one edit of a file, by anyone.
type Change struct {
	ID                 int64
	Path, Author, Diff string
	At                 time.Time
}

// AddChange notes an edit.
func (w *Tx) AddChange(c Change) {
	w.exec(`INSERT INTO changes (path, author, diff, at) VALUES ($1, $2, $3, $4)`, c.Path, c.Author, w.redacted(c.Diff), c.At)
}

// Changes returns the edits since then, oldest first.
func (r *Reader) Changes(since time.Time) []Change {
	return list(r, func(c *Change) []any { return []any{&c.ID, &c.Path, &c.Author, &c.Diff, millis{&c.At}} },
		`SELECT id, path, author, diff, at FROM changes WHERE at >= $1 ORDER BY id`, since)
}
