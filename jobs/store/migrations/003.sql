-- upgrade.go moves what the tables and columns that go here held.

ALTER TABLE marks RENAME TO named_marks;
CREATE TABLE marks (
    job        TEXT NOT NULL,
    kind       TEXT NOT NULL,
    mark_key   TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    CONSTRAINT marks_key PRIMARY KEY (job, kind, mark_key)
) {keyed};

-- A tool's call waits for a click as a proposal does.
ALTER TABLE proposals RENAME TO approvals;
ALTER TABLE approvals ADD COLUMN action TEXT NOT NULL DEFAULT 'edit';
ALTER TABLE approvals ADD COLUMN session TEXT NOT NULL DEFAULT '';

-- A source keeps its latest page. The pages that a job fetches are kept in the same way, and used_at is when each last was.
ALTER TABLE sources ADD COLUMN answer {bytes};
ALTER TABLE sources ADD COLUMN used_at BIGINT NOT NULL DEFAULT 0;

ALTER TABLE notes ADD COLUMN urgent BOOLEAN NOT NULL DEFAULT FALSE;
