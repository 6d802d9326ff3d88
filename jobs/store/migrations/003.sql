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

-- A result stays as private as it was. The first leader gives the earlier ones their manifests' privacy.
ALTER TABLE runs ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN privacy TEXT NOT NULL DEFAULT 'unknown';
ALTER TABLE runs ADD COLUMN asked_by TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN paused_by TEXT NOT NULL DEFAULT '';

CREATE TABLE inputs (
    id      {id},
    job     TEXT NOT NULL,
    at      BIGINT NOT NULL,
    base    BIGINT NOT NULL,
    retried BOOLEAN NOT NULL,
    size    BIGINT NOT NULL,
    data    {bytes} NOT NULL
);
CREATE INDEX inputs_of_job ON inputs (job, base, id);

ALTER TABLE alerts ADD COLUMN wake_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE alerts ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
CREATE TABLE ended_alerts (
    job       TEXT NOT NULL,
    alert_key TEXT NOT NULL,
    since     BIGINT NOT NULL,
    ended_at  BIGINT NOT NULL,
    taken_by  TEXT NOT NULL,
    post      BIGINT NOT NULL,
    text      TEXT NOT NULL
);
CREATE INDEX ended_alerts_of_post ON ended_alerts (post);

CREATE TABLE mutes (
    job       TEXT NOT NULL,
    alert_key TEXT NOT NULL,
    starts_at BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL,
    muted_by  TEXT NOT NULL
);

CREATE INDEX runs_unclassified ON runs (job) WHERE privacy = 'unknown';

ALTER TABLE jobs ADD COLUMN days TEXT NOT NULL DEFAULT '';

-- Files that people send.
CREATE TABLE sent_files (
    id         {id},
    turn       BIGINT NOT NULL,
    sender     TEXT NOT NULL,
    session    TEXT NOT NULL,
    name       TEXT NOT NULL,
    media_type TEXT NOT NULL,
    at         BIGINT NOT NULL,
    size       BIGINT NOT NULL,
    data       {bytes} NOT NULL
);
CREATE INDEX sent_files_of_sender ON sent_files (sender, id);
