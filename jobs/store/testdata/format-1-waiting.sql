PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE river_leader (
    elected_at timestamp NOT NULL,
    expires_at timestamp NOT NULL,
    leader_id text NOT NULL,
    name text PRIMARY KEY NOT NULL DEFAULT 'default' CHECK (name = 'default'),
    CONSTRAINT name_length CHECK (length(name) > 0 AND length(name) < 128),
    CONSTRAINT leader_id_length CHECK (length(leader_id) > 0 AND length(leader_id) < 128)
);
CREATE TABLE river_migration (
    line text NOT NULL,
    version integer NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT line_length CHECK (length(line) > 0 AND length(line) < 128),
    CONSTRAINT version_gte_1 CHECK (version >= 1),
    PRIMARY KEY (line, version)
);
INSERT INTO river_migration VALUES('main',1,'2026-12-29 02:25:38');
INSERT INTO river_migration VALUES('main',2,'2026-12-29 02:25:38');
INSERT INTO river_migration VALUES('main',3,'2026-12-29 02:25:38');
INSERT INTO river_migration VALUES('main',4,'2026-12-29 02:25:38');
INSERT INTO river_migration VALUES('main',5,'2026-12-29 02:25:38');
INSERT INTO river_migration VALUES('main',6,'2026-12-29 02:25:38');
INSERT INTO river_migration VALUES('main',7,'2026-12-29 02:25:38');
INSERT INTO river_migration VALUES('main',8,'2026-12-29 02:25:39');
CREATE TABLE river_notification (
    id integer PRIMARY KEY AUTOINCREMENT,
    created_at timestamp NOT NULL DEFAULT (datetime('now', 'subsec')),
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (length(topic) > 0 AND length(topic) < 128)
);
CREATE TABLE river_queue (
    name text PRIMARY KEY NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    paused_at timestamp,
    updated_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE river_job (
    id integer PRIMARY KEY AUTOINCREMENT,
    args blob NOT NULL DEFAULT (jsonb('{}')),
    attempt integer NOT NULL DEFAULT 0,
    attempted_at timestamp,
    attempted_by blob, -- json
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    errors blob, -- json
    finalized_at timestamp,
    kind text NOT NULL,
    max_attempts integer NOT NULL DEFAULT 25,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    priority integer NOT NULL DEFAULT 1,
    queue text NOT NULL DEFAULT 'default',
    state text NOT NULL DEFAULT 'available',
    scheduled_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    tags blob NOT NULL DEFAULT (jsonb('[]')),
    unique_key blob,
    unique_states integer,
    CONSTRAINT finalized_or_finalized_at_null CHECK (
        (finalized_at IS NULL AND state NOT IN ('cancelled', 'completed', 'discarded')) OR
        (finalized_at IS NOT NULL AND state IN ('cancelled', 'completed', 'discarded'))
    ),
    CONSTRAINT priority_in_range CHECK (priority >= 1 AND priority <= 4),
    CONSTRAINT queue_length CHECK (length(queue) > 0 AND length(queue) < 128),
    CONSTRAINT kind_length CHECK (length(kind) > 0 AND length(kind) < 128),
    CONSTRAINT state_valid CHECK (state IN ('available', 'cancelled', 'completed', 'discarded', 'pending', 'retryable', 'running', 'scheduled'))
);
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2026-12-29 02:25:39');
INSERT INTO goose_db_version VALUES(2,1,1,'2026-12-29 02:25:39');
CREATE TABLE leader (epoch BIGINT NOT NULL);
INSERT INTO leader VALUES(2);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO facts VALUES('format','1');
INSERT INTO facts VALUES('connection','{"front":"Slack","connected":true,"since":"2026-12-29T02:25:39.17275183Z"}');
INSERT INTO facts VALUES('notesOwner','"U0OWNER000"');
INSERT INTO facts VALUES('caughtUpTo','"2026-12-29T02:25:39.183451098Z"');
INSERT INTO facts VALUES('archived','true');
INSERT INTO facts VALUES('toldProblems','null');
CREATE TABLE marks (name TEXT PRIMARY KEY, expires_at BIGINT NOT NULL);
CREATE TABLE files (path TEXT PRIMARY KEY, content BLOB NOT NULL);
INSERT INTO files VALUES('manifests/done.toml',X'7363686564756c652e6576657279203d20223168220a7768656e203d20226c656e286c6973742e6e657729203e2030220a736f75726365732e6c697374203d207b206b696e64203d202266696c65222c2070617468203d20226e6f7465732f746f646f2e6d6422207d0a7061796c6f6164203d207b206b696e64203d20226d657373616765222c2074657874203d2022c2ab646f6e65c2bb22207d');
INSERT INTO files VALUES('manifests/event.toml',X'77616b654d6f6465203d20226e6578742d686561727462656174220a7061796c6f6164203d207b206b696e64203d202273797374656d4576656e74222c2074657874203d202250617373206f6e20c2ab6576656e74c2bb22207d');
INSERT INTO files VALUES('manifests/heartbeat.toml',X'7363686564756c652e6576657279203d20223164220a7061796c6f61642e6b696e64203d202268656172746265617422');
INSERT INTO files VALUES('manifests/night.toml',X'7363686564756c652e6576657279203d20223164220a7061796c6f6164203d207b206b696e64203d20226d657373616765222c2074657874203d2022c2ab68656c64c2bb22207d0a64656c69766572792e7175696574486f757273203d207b207374617274203d202230313a3235222c20656e64203d202230343a323522207d');
INSERT INTO files VALUES('manifests/settings.toml',X'74696d657a6f6e65203d2022555443220a6f776e657273203d205b2255304f574e4552303030225d0a6d656d62657273203d205b2255304d454d4245523030225d0a70726f7669646572732e66616b65203d207b206261736555524c203d2022687474703a2f2f3132372e302e302e313a34353132372f7631222c206170694b6579456e76203d202246414b455f4b455922207d0a6d6f64656c732e736d617274203d207b206964203d202266616b652f626967222c207072696365203d207b20696e707574203d20322e302c206f7574707574203d2031302e30207d207d0a6d6f64656c732e6368656170203d207b206964203d202266616b652f736d616c6c222c207072696365203d207b20696e707574203d20302e312c206f7574707574203d20302e35207d207d0a');
INSERT INTO files VALUES('manifests/stuck.toml',X'64656c69766572792e746f203d20222367656e6572616c220a7061796c6f6164203d207b206b696e64203d20226d657373616765222c2074657874203d2022c2ab756e73757265c2bb22207d');
INSERT INTO files VALUES('manifests/think.toml',X'7061796c6f6164203d207b206b696e64203d20226167656e745475726e222c206d657373616765203d202250617373206f6e20c2ab74686f75676874c2bb22207d');
INSERT INTO files VALUES('prompts/HEARTBEAT.md',X'2d20497320616e797468696e67206f7665726475653f0a');
CREATE TABLE good_files (path TEXT PRIMARY KEY, inputs TEXT NOT NULL);
INSERT INTO good_files VALUES('manifests/stuck.toml','{"manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:45127/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\n","manifests/stuck.toml":"delivery.to = \"#general\"\npayload = { kind = \"message\", text = \"«unsure»\" }"}');
INSERT INTO good_files VALUES('manifests/think.toml','{"manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:45127/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\n","manifests/think.toml":"payload = { kind = \"agentTurn\", message = \"Pass on «thought»\" }"}');
INSERT INTO good_files VALUES('manifests/done.toml','{"manifests/done.toml":"schedule.every = \"1h\"\nwhen = \"len(list.new) \u003e 0\"\nsources.list = { kind = \"file\", path = \"notes/todo.md\" }\npayload = { kind = \"message\", text = \"«done»\" }","manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:45127/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\n"}');
INSERT INTO good_files VALUES('manifests/event.toml','{"manifests/event.toml":"wakeMode = \"next-heartbeat\"\npayload = { kind = \"systemEvent\", text = \"Pass on «event»\" }","manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:45127/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\n"}');
INSERT INTO good_files VALUES('manifests/heartbeat.toml','{"manifests/heartbeat.toml":"schedule.every = \"1d\"\npayload.kind = \"heartbeat\"","manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:45127/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\n","prompts/HEARTBEAT.md":"- Is anything overdue?\n"}');
INSERT INTO good_files VALUES('manifests/night.toml','{"manifests/night.toml":"schedule.every = \"1d\"\npayload = { kind = \"message\", text = \"«held»\" }\ndelivery.quietHours = { start = \"01:25\", end = \"04:25\" }","manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:45127/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\n"}');
INSERT INTO good_files VALUES('manifests/settings.toml','{"manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:45127/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\n"}');
CREATE TABLE changes (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    path   TEXT NOT NULL,
    author TEXT NOT NULL,
    diff   TEXT NOT NULL,
    at     BIGINT NOT NULL
);
CREATE TABLE jobs (
    id           TEXT PRIMARY KEY,
    timing       TEXT NOT NULL DEFAULT '',
    since        BIGINT NOT NULL DEFAULT 0,
    last_slot    BIGINT NOT NULL DEFAULT 0,
    vanished_at  BIGINT NOT NULL DEFAULT 0,
    paused_until BIGINT NOT NULL DEFAULT 0,
    progress     TEXT NOT NULL DEFAULT '{}'
);
INSERT INTO jobs VALUES('done','every 3600000',1798511139135,1798511139135,0,0,'{"firstRun":"2026-12-29T02:25:39.250386591Z","lastPost":"2026-12-29T02:25:39.135Z"}');
INSERT INTO jobs VALUES('event','',0,0,0,0,'{"firstRun":"2026-12-29T02:25:39.902584016Z"}');
INSERT INTO jobs VALUES('heartbeat','every 86400000',1798511139135,1798511139135,0,0,'{"firstRun":"2026-12-29T02:25:39.250422264Z"}');
INSERT INTO jobs VALUES('night','every 86400000',1798511139135,1798511139135,0,0,'{"firstRun":"2026-12-29T02:25:39.220745091Z","lastPost":"2026-12-29T02:25:39.135Z","heldUntil":"2026-12-29T04:25:00Z"}');
INSERT INTO jobs VALUES('stuck','',0,0,0,0,'{"firstRun":"2026-12-29T02:25:40.222895637Z","lastPost":"2026-12-29T02:25:40.222895637Z"}');
INSERT INTO jobs VALUES('think','',0,0,0,0,'{}');
CREATE TABLE sources (
    job   TEXT NOT NULL,
    name  TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (job, name)
);
INSERT INTO sources VALUES('done','list','{"signature":"tiyngRr_Rmgu","compared":"Kf8UzBOPw2IA","listed":true,"old":["qeBaK9wg5Yq_"]}');
CREATE TABLE runs (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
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
INSERT INTO runs VALUES(1,'done','schedule',1798511139135,1798511139135,1798511139250,'posted','','when: len(list.new) > 0 is true: len(list.new) = 1','',0,0,0,0,0.0,'«done»','',0,0,1,0,2,NULL);
INSERT INTO runs VALUES(2,'heartbeat','schedule',1798511139135,1798511139135,1798511139250,'silent','model','the model had nothing to tell','fake/big',164,0,2,0,0.00034800000000000000204,'','',0,0,1,0,0,NULL);
INSERT INTO runs VALUES(3,'night','schedule',1798511139135,1798511139135,1798511139220,'pending','quietHours','quiet hours hold it until 2026-12-29 04:25; it has no condition','',0,0,0,0,0.0,'«held»','',0,0,1,0,1,NULL);
INSERT INTO runs VALUES(4,'event','manual',NULL,1798511139862,1798511139902,'pending','heartbeat','it waits for the next beat of heartbeat','',0,0,0,0,0.0,'Pass on «event»','',0,0,1,0,0,NULL);
INSERT INTO runs VALUES(5,'think','manual',NULL,1798511140173,1798511140222,'pending','running','it is running','',0,0,0,0,0.0,'','',0,0,1,0,0,0);
INSERT INTO runs VALUES(6,'stuck','manual',NULL,1798511140190,1798511140222,'pending','delivery','it has no condition','',0,0,0,0,0.0,'«unsure»','',0,0,1,0,3,NULL);
INSERT INTO runs VALUES(7,'think','manual',NULL,1798511140235,0,'pending','running','it waits its turn','',0,0,0,0,0.0,'','',0,0,0,0,0,0);
CREATE TABLE posts (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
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
INSERT INTO posts VALUES(1,'UC7GUBA6XJPUIGQ5SLADW5N7FS','night','U0OWNER000','job','U0OWNER000','','«held»','{}',0,1,1798511139220,0,'',0,0,'','',1798518300000);
INSERT INTO posts VALUES(2,'S3VCQWYFAIV7GG5ZXRLOJDU3AH','done','U0OWNER000','job','U0OWNER000','','«done»','{}',0,0,1798511139250,1,'',1,0,'DU0OWNER000','1798511139.374186',NULL);
INSERT INTO posts VALUES(3,'MJKA454IV57PQKAQD4GLYJZUNY','stuck','U0OWNER000','job','#general','','«unsure»','{}',0,0,1798511140222,0,'',0,1798511140340,'C0GENERAL0','',1798511142340);
CREATE TABLE turns (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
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
INSERT INTO turns VALUES(1,'main:U0OWNER000','U0OWNER000',1,'DU0OWNER000','1798511140.522258','','«asked»',1798511140526,0,1,0);
CREATE TABLE sessions (name TEXT PRIMARY KEY, summary TEXT NOT NULL, through BIGINT NOT NULL);
CREATE TABLE messages (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    owner   TEXT NOT NULL,
    role    TEXT NOT NULL,
    job     TEXT NOT NULL,
    at      BIGINT NOT NULL,
    text    TEXT NOT NULL
);
INSERT INTO messages VALUES(1,'told:U0OWNER000','U0OWNER000','post','night',1798511139220,'«held»');
INSERT INTO messages VALUES(2,'told:U0OWNER000','U0OWNER000','post','done',1798511139250,'«done»');
INSERT INTO messages VALUES(3,'told:U0OWNER000','U0OWNER000','post','stuck',1798511140222,'«unsure»');
CREATE TABLE terms (term BIGINT NOT NULL, message BIGINT NOT NULL, PRIMARY KEY (term, message)) WITHOUT ROWID;
INSERT INTO terms VALUES(63058713896265,3);
INSERT INTO terms VALUES(207225610003241,1);
INSERT INTO terms VALUES(243355574020878,2);
CREATE TABLE vectors (
    message BIGINT PRIMARY KEY,
    owner   TEXT NOT NULL,
    model   TEXT NOT NULL,
    sketch  BLOB NOT NULL,
    vector  BLOB NOT NULL
);
CREATE TABLE notes (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    owner      TEXT NOT NULL,
    kind       TEXT NOT NULL,
    message    BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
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
INSERT INTO usage_days VALUES('2026-12-29','heartbeat','heartbeat',1,0,1,164,0,2,0,0.00034800000000000000204);
INSERT INTO usage_days VALUES('2026-12-29','event','main',1,0,0,0,0,0,0,0.0);
CREATE TABLE charges (
    day    TEXT NOT NULL,
    scope  TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    usd    DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, scope)
);
INSERT INTO charges VALUES('2026-12-29','',4272,0.040559999999999998832);
INSERT INTO charges VALUES('2026-12-29','heartbeat',166,0.00034800000000000108624);
INSERT INTO charges VALUES('2026-12-29','think',4106,0.040211999999999997745);
CREATE TABLE proposals (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    token      TEXT NOT NULL UNIQUE,
    asker      TEXT NOT NULL,
    summary    TEXT NOT NULL,
    changes    TEXT NOT NULL,
    status     TEXT NOT NULL,
    undoes     BIGINT NOT NULL,
    changed_at BIGINT NOT NULL
);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('river_job',11);
INSERT INTO sqlite_sequence VALUES('goose_db_version',2);
INSERT INTO sqlite_sequence VALUES('runs',7);
INSERT INTO sqlite_sequence VALUES('messages',3);
INSERT INTO sqlite_sequence VALUES('posts',3);
INSERT INTO sqlite_sequence VALUES('turns',1);
CREATE INDEX river_notification_created_at_idx ON river_notification (created_at);
CREATE INDEX river_notification_topic_id_idx ON river_notification (topic, id);
CREATE INDEX river_job_kind ON river_job (kind);
CREATE INDEX river_job_state_and_finalized_at_index ON river_job (state, finalized_at) WHERE finalized_at IS NOT NULL;
CREATE INDEX river_job_prioritized_fetching_index ON river_job (state, queue, priority, scheduled_at, id);
CREATE UNIQUE INDEX river_job_unique_idx ON river_job (unique_key)
    WHERE unique_key IS NOT NULL
        AND unique_states IS NOT NULL
        AND CASE state
            WHEN 'available' THEN unique_states & (1 << 0)
            WHEN 'cancelled' THEN unique_states & (1 << 1)
            WHEN 'completed' THEN unique_states & (1 << 2)
            WHEN 'discarded' THEN unique_states & (1 << 3)
            WHEN 'pending'   THEN unique_states & (1 << 4)
            WHEN 'retryable' THEN unique_states & (1 << 5)
            WHEN 'running'   THEN unique_states & (1 << 6)
            WHEN 'scheduled' THEN unique_states & (1 << 7)
            ELSE 0
        END >= 1;
CREATE INDEX changes_at ON changes (at);
CREATE INDEX runs_by_job ON runs (job, id);
CREATE INDEX runs_due ON runs (job, id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX runs_pending ON runs (reason, post) WHERE outcome = 'pending';
CREATE INDEX posts_due ON posts (target, id, held, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX posts_by_ts ON posts (channel, ts);
CREATE INDEX posts_unknown ON posts (channel, id) WHERE NOT known;
CREATE INDEX turns_due ON turns (ts, id) WHERE due_at IS NOT NULL;
CREATE INDEX messages_by_session ON messages (session, id);
CREATE INDEX messages_by_owner ON messages (owner, at);
CREATE INDEX vectors_sketches ON vectors (model, owner, message, sketch);
CREATE INDEX notes_by_owner ON notes (owner, kind, id);
CREATE INDEX notes_expiry ON notes (expires_at) WHERE expires_at > 0;
COMMIT;
