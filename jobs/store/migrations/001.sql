-- Times are Unix milliseconds, and 0 is "never". A row with a due_at is work
-- still to be done. {id}, {bytes} and {keyed} stand for each database's own words.

CREATE TABLE leader (epoch BIGINT NOT NULL);
INSERT INTO leader VALUES (0);

CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE marks (name TEXT PRIMARY KEY, expires_at BIGINT NOT NULL);

CREATE TABLE files (path TEXT PRIMARY KEY, content {bytes} NOT NULL);
CREATE TABLE good_files (path TEXT PRIMARY KEY, inputs TEXT NOT NULL);
CREATE TABLE changes (
    id     {id},
    path   TEXT NOT NULL,
    author TEXT NOT NULL,
    diff   TEXT NOT NULL,
    at     BIGINT NOT NULL
);
CREATE INDEX changes_at ON changes (at);

CREATE TABLE jobs (
    id           TEXT PRIMARY KEY,
    timing       TEXT NOT NULL DEFAULT '',
    since        BIGINT NOT NULL DEFAULT 0,
    last_slot    BIGINT NOT NULL DEFAULT 0,
    vanished_at  BIGINT NOT NULL DEFAULT 0,
    paused_until BIGINT NOT NULL DEFAULT 0,
    progress     TEXT NOT NULL DEFAULT '{}'
);
CREATE TABLE sources (
    job   TEXT NOT NULL,
    name  TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (job, name)
);

CREATE TABLE runs (
    id              {id},
    job             TEXT NOT NULL,
    started_by      TEXT NOT NULL,
    slot            BIGINT,
    scheduled_at    BIGINT NOT NULL,
    started_at      BIGINT NOT NULL DEFAULT 0,
    outcome         TEXT NOT NULL,
    reason          TEXT NOT NULL,
    detail          TEXT NOT NULL,
    model           TEXT NOT NULL DEFAULT '',
    input_tokens    BIGINT NOT NULL DEFAULT 0,
    cached_tokens   BIGINT NOT NULL DEFAULT 0,
    output_tokens   BIGINT NOT NULL DEFAULT 0,
    unpriced_tokens BIGINT NOT NULL DEFAULT 0,
    usd             DOUBLE PRECISION NOT NULL DEFAULT 0,
    text            TEXT NOT NULL DEFAULT '',
    event           TEXT NOT NULL,
    forced          BOOLEAN NOT NULL,
    effects         BOOLEAN NOT NULL DEFAULT FALSE,
    starts          BIGINT NOT NULL DEFAULT 0,
    retries         BIGINT NOT NULL DEFAULT 0,
    post            BIGINT NOT NULL DEFAULT 0,
    due_at          BIGINT,
    UNIQUE (job, slot)
);
CREATE INDEX runs_by_job ON runs (job, id);
CREATE INDEX runs_due ON runs (job, id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX runs_pending ON runs (reason, post) WHERE outcome = 'pending';

CREATE TABLE posts (
    id         {id},
    token      TEXT NOT NULL,
    job        TEXT NOT NULL,
    owner      TEXT NOT NULL,
    kind       TEXT NOT NULL,
    target     TEXT NOT NULL,
    thread     TEXT NOT NULL,
    text       TEXT NOT NULL,
    extras     TEXT NOT NULL,
    known      BOOLEAN NOT NULL,
    held       BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    attempts   BIGINT NOT NULL DEFAULT 0,
    problem    TEXT NOT NULL DEFAULT '',
    parts_sent BIGINT NOT NULL DEFAULT 0,
    unsure_at  BIGINT NOT NULL DEFAULT 0,
    channel    TEXT NOT NULL DEFAULT '',
    ts         TEXT NOT NULL DEFAULT '',
    due_at     BIGINT
);
CREATE INDEX posts_due ON posts (target, id, held, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX posts_by_ts ON posts (channel, ts);
CREATE INDEX posts_unknown ON posts (channel, id) WHERE NOT known;

CREATE TABLE turns (
    id      {id},
    session TEXT NOT NULL,
    speaker TEXT NOT NULL,
    direct  BOOLEAN NOT NULL,
    channel TEXT NOT NULL,
    ts      TEXT NOT NULL,
    thread  TEXT NOT NULL,
    text    TEXT NOT NULL,
    at      BIGINT NOT NULL,
    effects BOOLEAN NOT NULL DEFAULT FALSE,
    starts  BIGINT NOT NULL DEFAULT 0,
    due_at  BIGINT,
    UNIQUE (channel, ts)
);
CREATE INDEX turns_due ON turns (ts, id) WHERE due_at IS NOT NULL;

CREATE TABLE sessions (name TEXT PRIMARY KEY, summary TEXT NOT NULL, through BIGINT NOT NULL);
CREATE TABLE messages (
    id      {id},
    session TEXT NOT NULL,
    owner   TEXT NOT NULL,
    role    TEXT NOT NULL,
    job     TEXT NOT NULL,
    at      BIGINT NOT NULL,
    text    TEXT NOT NULL
);
CREATE INDEX messages_by_session ON messages (session, id);
CREATE INDEX messages_by_owner ON messages (owner, at);
CREATE TABLE terms (term BIGINT NOT NULL, message BIGINT NOT NULL, PRIMARY KEY (term, message)) {keyed};
CREATE TABLE vectors (
    message BIGINT PRIMARY KEY,
    owner   TEXT NOT NULL,
    model   TEXT NOT NULL,
    sketch  {bytes} NOT NULL,
    vector  {bytes} NOT NULL
);
CREATE INDEX vectors_sketches ON vectors (model, owner, message, sketch);

CREATE TABLE notes (
    id         {id},
    owner      TEXT NOT NULL,
    kind       TEXT NOT NULL,
    message    BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX notes_by_owner ON notes (owner, kind, id);
CREATE INDEX notes_expiry ON notes (expires_at) WHERE expires_at > 0;

CREATE TABLE usage_days (
    day             TEXT NOT NULL,
    job             TEXT NOT NULL,
    kind            TEXT NOT NULL,
    runs            BIGINT NOT NULL,
    saved           BIGINT NOT NULL,
    calls           BIGINT NOT NULL,
    input_tokens    BIGINT NOT NULL,
    cached_tokens   BIGINT NOT NULL,
    output_tokens   BIGINT NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    usd             DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, job, kind)
);
CREATE TABLE charges (
    day    TEXT NOT NULL,
    scope  TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    usd    DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, scope)
);

CREATE TABLE proposals (
    id         {id},
    token      TEXT NOT NULL UNIQUE,
    asker      TEXT NOT NULL,
    summary    TEXT NOT NULL,
    changes    TEXT NOT NULL,
    status     TEXT NOT NULL,
    undoes     BIGINT NOT NULL,
    changed_at BIGINT NOT NULL
);
