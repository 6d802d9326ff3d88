-- What a person is told is kept as a message, beside its English. Rows of format 1 have only the English.
ALTER TABLE runs ADD COLUMN explanation TEXT NOT NULL DEFAULT '""';
ALTER TABLE posts ADD COLUMN failure TEXT NOT NULL DEFAULT '""';

-- A post may answer, or update, an earlier one.
ALTER TABLE posts ADD COLUMN parent BIGINT NOT NULL DEFAULT 0;
CREATE INDEX posts_by_token ON posts (token);

ALTER TABLE jobs ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN last_event BIGINT NOT NULL DEFAULT 0;
ALTER TABLE notes ADD COLUMN job TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN attached TEXT NOT NULL DEFAULT 'null';

CREATE TABLE silences (job TEXT PRIMARY KEY, silence TEXT NOT NULL);

CREATE TABLE alerts (
    job         TEXT NOT NULL,
    alert_key   TEXT NOT NULL,
    state       TEXT NOT NULL,
    since       BIGINT NOT NULL,
    clear_since BIGINT NOT NULL,
    taken_by    TEXT NOT NULL,
    post        BIGINT NOT NULL,
    reminder    BIGINT NOT NULL,
    escalation  BIGINT NOT NULL,
    told_at     BIGINT NOT NULL,
    reminded_at BIGINT NOT NULL,
    due_at      BIGINT NOT NULL,
    PRIMARY KEY (job, alert_key)
);
CREATE INDEX alerts_due ON alerts (due_at) WHERE due_at > 0;

CREATE TABLE points (
    job   TEXT NOT NULL,
    name  TEXT NOT NULL,
    at    BIGINT NOT NULL,
    value DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (job, name, at)
) {keyed};
