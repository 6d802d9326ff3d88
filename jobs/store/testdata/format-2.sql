PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2026-12-29 02:25:53');
INSERT INTO goose_db_version VALUES(2,1,1,'2026-12-29 02:25:53');
INSERT INTO goose_db_version VALUES(3,2,1,'2026-12-29 02:25:53');
CREATE TABLE leader (epoch BIGINT NOT NULL);
INSERT INTO leader VALUES(1);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO facts VALUES('format','2');
INSERT INTO facts VALUES('connection','{"front":"Slack","connected":true,"since":"2026-12-29T02:25:53.754399843Z"}');
INSERT INTO facts VALUES('notesOwner','"U0OWNER000"');
INSERT INTO facts VALUES('archived','true');
INSERT INTO facts VALUES('toldProblems','null');
INSERT INTO facts VALUES('caughtUpTo','"2027-01-05T23:30:00Z"');
INSERT INTO facts VALUES('embedded','{"model":"fake/embed","through":12}');
CREATE TABLE marks (name TEXT PRIMARY KEY, expires_at BIGINT NOT NULL);
INSERT INTO marks VALUES('dedupe:todo:ddcfbb3956f17e84f2b40eced9dfe650',253370764800000);
CREATE TABLE files (path TEXT PRIMARY KEY, content BLOB NOT NULL);
INSERT INTO files VALUES('manifests/calm.toml',X'7363686564756c652e6576657279203d20223168220a7265757365203d20223468220a7061796c6f6164203d207b206b696e64203d20226167656e745475726e222c206d657373616765203d2022416e797468696e67206e65773f22207d');
INSERT INTO files VALUES('manifests/disk.toml',X'7363686564756c652e6576657279203d20223168220a7768656e203d202274727565220a747261636b2e75736564203d202239312e35220a7061796c6f6164203d207b206b696e64203d20226d657373616765222c2074657874203d2022546865206469736b2069732066756c6c2e22207d0a64656c69766572792e746f203d20222367656e6572616c220a616c657274203d207b206b6579203d20272273646122272c20726570656174203d202233306d22207d');
INSERT INTO files VALUES('manifests/night.toml',X'7363686564756c652e6576657279203d20223168220a7061796c6f6164203d207b206b696e64203d20226d657373616765222c2074657874203d202248656c6420756e74696c206d6f726e696e672e22207d0a64656c69766572792e7175696574486f757273203d207b207374617274203d202232333a3030222c20656e64203d202230383a303022207d');
INSERT INTO files VALUES('manifests/settings.toml',X'74696d657a6f6e65203d2022555443220a6f776e657273203d205b2255304f574e4552303030225d0a6d656d62657273203d205b2255304d454d4245523030225d0a70726f7669646572732e66616b65203d207b206261736555524c203d2022687474703a2f2f3132372e302e302e313a33343335372f7631222c206170694b6579456e76203d202246414b455f4b455922207d0a6d6f64656c732e736d617274203d207b206964203d202266616b652f626967222c207072696365203d207b20696e707574203d20322e302c206f7574707574203d2031302e30207d207d0a6d6f64656c732e6368656170203d207b206964203d202266616b652f736d616c6c222c207072696365203d207b20696e707574203d20302e312c206f7574707574203d20302e35207d207d0a636861742e636f6e74657874546f6b656e73203d203530300a6d656d6f72792e656d62656464696e674d6f64656c203d202266616b652f656d626564220a');
INSERT INTO files VALUES('manifests/todo.toml',X'7363686564756c652e6576657279203d20223168220a736f75726365732e6c697374203d207b206b696e64203d202266696c65222c2070617468203d20226e6f7465732f746f646f2e6d6422207d0a7061796c6f6164203d207b206b696e64203d20226167656e745475726e222c206d657373616765203d202257686174206973206f70656e3f22207d0a64656c69766572792e6465647570654b6579203d2022726573756c742e7465787422');
INSERT INTO files VALUES('prompts/USER.md',X'416e7377657220696e20456e676c6973682e0a');
CREATE TABLE good_files (path TEXT PRIMARY KEY, inputs TEXT NOT NULL);
INSERT INTO good_files VALUES('manifests/calm.toml','{"manifests/calm.toml":"schedule.every = \"1h\"\nreuse = \"4h\"\npayload = { kind = \"agentTurn\", message = \"Anything new?\" }","manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:34357/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\nchat.contextTokens = 500\nmemory.embeddingModel = \"fake/embed\"\n"}');
INSERT INTO good_files VALUES('manifests/disk.toml','{"manifests/disk.toml":"schedule.every = \"1h\"\nwhen = \"true\"\ntrack.used = \"91.5\"\npayload = { kind = \"message\", text = \"The disk is full.\" }\ndelivery.to = \"#general\"\nalert = { key = ''\"sda\"'', repeat = \"30m\" }","manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:34357/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\nchat.contextTokens = 500\nmemory.embeddingModel = \"fake/embed\"\n"}');
INSERT INTO good_files VALUES('manifests/night.toml','{"manifests/night.toml":"schedule.every = \"1h\"\npayload = { kind = \"message\", text = \"Held until morning.\" }\ndelivery.quietHours = { start = \"23:00\", end = \"08:00\" }","manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:34357/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\nchat.contextTokens = 500\nmemory.embeddingModel = \"fake/embed\"\n"}');
INSERT INTO good_files VALUES('manifests/settings.toml','{"manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:34357/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\nchat.contextTokens = 500\nmemory.embeddingModel = \"fake/embed\"\n"}');
INSERT INTO good_files VALUES('manifests/todo.toml','{"manifests/settings.toml":"timezone = \"UTC\"\nowners = [\"U0OWNER000\"]\nmembers = [\"U0MEMBER00\"]\nproviders.fake = { baseURL = \"http://127.0.0.1:34357/v1\", apiKeyEnv = \"FAKE_KEY\" }\nmodels.smart = { id = \"fake/big\", price = { input = 2.0, output = 10.0 } }\nmodels.cheap = { id = \"fake/small\", price = { input = 0.1, output = 0.5 } }\nchat.contextTokens = 500\nmemory.embeddingModel = \"fake/embed\"\n","manifests/todo.toml":"schedule.every = \"1h\"\nsources.list = { kind = \"file\", path = \"notes/todo.md\" }\npayload = { kind = \"agentTurn\", message = \"What is open?\" }\ndelivery.dedupeKey = \"result.text\""}');
INSERT INTO good_files VALUES('prompts/USER.md','{"prompts/USER.md":"Answer in English.\n"}');
CREATE TABLE changes (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    path   TEXT NOT NULL,
    author TEXT NOT NULL,
    diff   TEXT NOT NULL,
    at     BIGINT NOT NULL
);
INSERT INTO changes VALUES(1,'prompts/USER.md','edited by hand',replace('--- a/prompts/USER.md\n+++ b/prompts/USER.md\n@@ -0,0 +1 @@\n+Answer in English.\n','\n',char(10)),1799191800000);
CREATE TABLE jobs (
    id           TEXT PRIMARY KEY,
    timing       TEXT NOT NULL DEFAULT '',
    since        BIGINT NOT NULL DEFAULT 0,
    last_slot    BIGINT NOT NULL DEFAULT 0,
    vanished_at  BIGINT NOT NULL DEFAULT 0,
    paused_until BIGINT NOT NULL DEFAULT 0,
    progress     TEXT NOT NULL DEFAULT '{}'
, fingerprint TEXT NOT NULL DEFAULT '', last_event BIGINT NOT NULL DEFAULT 0);
INSERT INTO jobs VALUES('calm','every 3600000',1799191800000,1799191800000,0,0,'{"firstRun":"2027-01-05T23:30:00Z"}','e4537a7a5b07c55dd2cbc1a8e5ee5917',1799191800000);
INSERT INTO jobs VALUES('disk','every 3600000',1799191800000,1799191800000,0,0,'{"firstRun":"2027-01-05T23:30:00Z","lastPost":"2027-01-05T23:30:00Z"}','42dec4b68ea8dc3d9c90060a4b8300fd',1799191800000);
INSERT INTO jobs VALUES('night','every 3600000',1799191800000,1799191800000,0,0,'{"firstRun":"2027-01-05T23:30:00Z","lastPost":"2027-01-05T23:30:00Z","heldUntil":"2027-01-06T08:00:00Z"}','9c8e50c636714fab34c13a66e2b00250',1799191800000);
INSERT INTO jobs VALUES('todo','every 3600000',1799191800000,1799191800000,0,0,'{"firstRun":"2027-01-05T23:30:00Z","lastPost":"2027-01-05T23:30:00Z"}','a18c998f59285c5d67d719a34bfac9f8',1799191800000);
CREATE TABLE sources (
    job   TEXT NOT NULL,
    name  TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (job, name)
);
INSERT INTO sources VALUES('todo','list','{"format":1,"signature":"tiyngRr_Rmgu","compared":"Kf8UzBOPw2IA","previous":{"text":"- [ ] Pay the invoice","items":[{"id":"qeBaK9wg5Yq_","data":{"title":"Pay the invoice","done":false}}]}}');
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
    due_at          BIGINT, explanation TEXT NOT NULL DEFAULT '""',
    UNIQUE (job, slot)
);
INSERT INTO runs VALUES(1,'calm','schedule',1799191800000,1799191800000,1799191800000,'silent','model','the model had nothing to tell','fake/big',127,0,2,0,0.00027399999999999999225,'','',0,0,1,0,0,NULL,'{"id":"run.modelSilent"}');
INSERT INTO runs VALUES(2,'disk','schedule',1799191800000,1799191800000,1799191800000,'posted','','when: true is true','',0,0,0,0,0.0,'The disk is full.','',0,0,1,0,2,NULL,'{"id":"run.condition","args":{"explanation":{"id":"expression.is","args":{"expression":"true","value":{"id":"expression.holds"}}},"key":"when"}}');
INSERT INTO runs VALUES(3,'night','schedule',1799191800000,1799191800000,1799191800000,'pending','quietHours','quiet hours hold it until 2027-01-06 08:00; it has no condition','',0,0,0,0,0.0,'Held until morning.','',0,0,1,0,1,NULL,'{"id":"join.clauses","parts":[{"id":"run.quietHours","args":{"until":"2027-01-06 08:00"}},{"id":"run.noCondition"}]}');
INSERT INTO runs VALUES(4,'todo','schedule',1799191800000,1799191800000,1799191800000,'posted','','the model had something to tell','fake/big',105,0,5,0,0.00025999999999999997722,'The invoice is open.','',0,0,1,0,3,NULL,'{"id":"run.modelSpoke"}');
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
, failure TEXT NOT NULL DEFAULT '""', parent BIGINT NOT NULL DEFAULT 0);
INSERT INTO posts VALUES(1,'57ERZXANWNJUJDULNP75PFCS7D','night','U0OWNER000','job','U0OWNER000','','Held until morning.','{"footer":"night","menu":[{"action":"snooze","label":"Snooze for an hour","value":"1h night"},{"action":"snooze","label":"Snooze for a day","value":"1d night"},{"action":"snooze","label":"Snooze for a week","value":"7d night"},{"action":"why","label":"Why this post?","value":"night"}]}',0,1,1799191800000,0,'',0,0,'','',1799222400000,'""',0);
INSERT INTO posts VALUES(2,'QXG2L3EHTWY5OOVF7PLQHH2UCD','disk','U0OWNER000','job','#general','','The disk is full.','{"buttons":[{"action":"ack","label":"Acknowledge","value":"QXG2L3EHTWY5OOVF7PLQHH2UCD"}],"footer":"disk","menu":[{"action":"snooze","label":"Snooze for an hour","value":"1h disk"},{"action":"snooze","label":"Snooze for a day","value":"1d disk"},{"action":"snooze","label":"Snooze for a week","value":"7d disk"},{"action":"why","label":"Why this post?","value":"disk"}],"alert":true}',0,0,1799191800000,1,'',1,0,'C0GENERAL0','1799191800.000000',NULL,'""',0);
INSERT INTO posts VALUES(3,'7DXUBG3O3VBIQF6HTTIATBHGRY','todo','U0OWNER000','job','U0OWNER000','','The invoice is open.','{"buttons":[{"action":"fewer","label":"Fewer like this","value":"7DXUBG3O3VBIQF6HTTIATBHGRY"}],"footer":"todo","menu":[{"action":"snooze","label":"Snooze for an hour","value":"1h todo"},{"action":"snooze","label":"Snooze for a day","value":"1d todo"},{"action":"snooze","label":"Snooze for a week","value":"7d todo"},{"action":"why","label":"Why this post?","value":"todo"}]}',1,0,1799191800000,1,'',1,0,'DU0OWNER000','1799191800.000001',NULL,'""',0);
INSERT INTO posts VALUES(4,'QSGDTXFT55IKTBMHK3U3YDEZPM','','U0OWNER000','reply','DU0OWNER000','','Done.','{}',1,0,1799191800000,1,'',1,0,'DU0OWNER000','1799191800.000003',NULL,'""',0);
INSERT INTO posts VALUES(5,'HLXSYA73LXFD2YR2T73LQ7W4A7','','U0OWNER000','reply','DU0OWNER000','','Done.','{}',1,0,1799191800000,1,'',1,0,'DU0OWNER000','1799191800.000005',NULL,'""',0);
INSERT INTO posts VALUES(6,'FGSN6PB7LSOO5NRXRLUJNPGSSA','','U0OWNER000','reply','DU0OWNER000','','Done.','{}',1,0,1799191800000,1,'',1,0,'DU0OWNER000','1799191800.000007',NULL,'""',0);
INSERT INTO posts VALUES(7,'WT5QWE3FNKAY3CGQKFCWHZ35IS','','U0OWNER000','reply','DU0OWNER000','',replace('**Proposal:** Say hello\n\nAdds the job `hello`\n- When: only by hand\n- Each run: posts a text, with no model\n- Its text: `Hello.`\n- Posts to: the owner''s DM\n- Cost: nothing, $0 a day','\n',char(10)),'{"buttons":[{"action":"approve","label":"Approve","value":"edit-xslaxyi7ka"},{"action":"reject","label":"Reject","value":"edit-xslaxyi7ka"}]}',1,0,1799191800000,1,'',1,0,'DU0OWNER000','1799191800.000009',NULL,'""',0);
INSERT INTO posts VALUES(8,'6YUF6N436NEYN66L5QSYKO6C62','','U0OWNER000','reply','DU0OWNER000','',replace('The exact change, should you want to see it:\n```diff\n--- /dev/null\n+++ b/manifests/hello.toml\n@@ -0,0 +1 @@\n+payload = { kind = ''message'', text = ''Hello.'' }\n\ No newline at end of file\n```','\n',char(10)),'{}',1,0,1799191800000,1,'',1,0,'DU0OWNER000','1799191800.000010',NULL,'""',7);
INSERT INTO posts VALUES(9,'BW3PXCJIH5KEGJVJE27YNZ3AFL','','U0OWNER000','reply','DU0OWNER000','','Done.','{}',1,0,1799191800000,1,'',1,0,'DU0OWNER000','1799191800.000011',NULL,'""',0);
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
    due_at  BIGINT, attached TEXT NOT NULL DEFAULT 'null',
    UNIQUE (channel, ts)
);
INSERT INTO turns VALUES(1,'main:U0OWNER000','U0OWNER000',1,'DU0OWNER000','1799191800.000002','','Watch for the 合約.',1799191800000,0,1,NULL,'null');
INSERT INTO turns VALUES(2,'main:U0OWNER000','U0OWNER000',1,'DU0OWNER000','1799191800.000004','','Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter.',1799191800000,0,1,NULL,'null');
INSERT INTO turns VALUES(3,'main:U0OWNER000','U0OWNER000',1,'DU0OWNER000','1799191800.000006','','More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More.',1799191800000,0,1,NULL,'null');
INSERT INTO turns VALUES(4,'main:U0OWNER000','U0OWNER000',1,'DU0OWNER000','1799191800.000008','','Add a job.',1799191800000,1,1,NULL,'null');
CREATE TABLE sessions (name TEXT PRIMARY KEY, summary TEXT NOT NULL, through BIGINT NOT NULL);
INSERT INTO sessions VALUES('main:U0OWNER000','The owner waits for a contract.',8);
CREATE TABLE messages (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    owner   TEXT NOT NULL,
    role    TEXT NOT NULL,
    job     TEXT NOT NULL,
    at      BIGINT NOT NULL,
    text    TEXT NOT NULL
);
INSERT INTO messages VALUES(1,'told:U0OWNER000','U0OWNER000','post','night',1799191800000,'Held until morning.');
INSERT INTO messages VALUES(2,'told:U0OWNER000','U0OWNER000','post','disk',1799191800000,'The disk is full.');
INSERT INTO messages VALUES(3,'told:U0OWNER000','U0OWNER000','post','todo',1799191800000,'The invoice is open.');
INSERT INTO messages VALUES(4,'main:U0OWNER000','U0OWNER000','user','',1799191800000,'Watch for the 合約.');
INSERT INTO messages VALUES(5,'notes:U0OWNER000','U0OWNER000','note','',1799191800000,'The 合約 arrives.');
INSERT INTO messages VALUES(6,'main:U0OWNER000','U0OWNER000','assistant','',1799191800000,'Done.');
INSERT INTO messages VALUES(7,'main:U0OWNER000','U0OWNER000','user','',1799191800000,'Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter. Chatter.');
INSERT INTO messages VALUES(8,'main:U0OWNER000','U0OWNER000','assistant','',1799191800000,'Done.');
INSERT INTO messages VALUES(9,'main:U0OWNER000','U0OWNER000','user','',1799191800000,'More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More. More.');
INSERT INTO messages VALUES(10,'main:U0OWNER000','U0OWNER000','assistant','',1799191800000,'Done.');
INSERT INTO messages VALUES(11,'main:U0OWNER000','U0OWNER000','user','',1799191800000,'Add a job.');
INSERT INTO messages VALUES(12,'main:U0OWNER000','U0OWNER000','assistant','',1799191800000,'Done.');
CREATE TABLE terms (term BIGINT NOT NULL, message BIGINT NOT NULL, PRIMARY KEY (term, message)) WITHOUT ROWID;
INSERT INTO terms VALUES(27843904366034,7);
INSERT INTO terms VALUES(55491795916175,4);
INSERT INTO terms VALUES(57179982486570,11);
INSERT INTO terms VALUES(71502904813916,1);
INSERT INTO terms VALUES(99031186771771,1);
INSERT INTO terms VALUES(99501783706131,3);
INSERT INTO terms VALUES(102424669940155,4);
INSERT INTO terms VALUES(102424669940155,5);
INSERT INTO terms VALUES(111587954791250,2);
INSERT INTO terms VALUES(170419143313642,5);
INSERT INTO terms VALUES(207225610003241,1);
INSERT INTO terms VALUES(233023847241868,3);
INSERT INTO terms VALUES(243355574020878,6);
INSERT INTO terms VALUES(243355574020878,8);
INSERT INTO terms VALUES(243355574020878,10);
INSERT INTO terms VALUES(243355574020878,12);
INSERT INTO terms VALUES(263425971849963,2);
INSERT INTO terms VALUES(271094435756321,11);
CREATE TABLE vectors (
    message BIGINT PRIMARY KEY,
    owner   TEXT NOT NULL,
    model   TEXT NOT NULL,
    sketch  BLOB NOT NULL,
    vector  BLOB NOT NULL
);
INSERT INTO vectors VALUES(1,'U0OWNER000','fake/embed',X'00010000b1f23400',X'00000000000000000000000000000000000000000000000000000000000000000000803f0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000400000000000000000000000000000803f0000803f000000000000803f00000000000000400000000000000000000000400000803f000080400000803f00000000000000000000803f000000000000803f0000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(2,'U0OWNER000','fake/embed',X'00001000715b2800',X'00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000040400000000000000000000000000000803f0000803f0000803f000000000000803f00000040000000000000803f00000040000000000000803f0000000000000000000000000000000000000040000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(3,'U0OWNER000','fake/embed',X'0000100029c34900',X'00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000404000000000000000000000803f000000000000404000000000000000000000803f000040400000000000000000000000000000000000004040000000400000803f00000000000000000000803f00000000000000000000803f000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(4,'U0OWNER000','fake/embed',X'100180006bc11400',X'000000000000000000000000000000000000803f0000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f0000000000000000000000000000000000000000000000000000000000000000000040400000803f000000000000803f000000000000803f0000803f000000000000004000000000000000000000000000000000000000000000803f0000803f00000000000000000000803f00000000000000400000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(5,'U0OWNER000','fake/embed',X'1001100023434c00',X'000000000000000000000000000000000000803f0000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000400000803f0000000000000000000000000000004000000000000000000000803f0000803f000000000000000000000000000000000000803f000000000000000000000000000000400000803f00000000000000000000803f000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(6,'U0OWNER000','fake/embed',X'1000000020c00000',X'000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f0000000000000000000000000000000000000000000000000000000000000000000000400000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(7,'U0OWNER000','fake/embed',X'0800000023411400',X'0000000000000000000000000000f042000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000ee420000f0420000000000000000000000000000f04200000000000000000000f04200000000000000000000000000000000000000000000f0420000000000000000000000000000f04200000000000070430000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(8,'U0OWNER000','fake/embed',X'1000000020c00000',X'000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f0000000000000000000000000000000000000000000000000000000000000000000000400000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(9,'U0OWNER000','fake/embed',X'0020000021c00400',X'00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000034430000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000334300000000000000000000000000000000000034430000000000000000000000000000000000000000000000000000000000000000000034430000344300000000000000000000344300000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(10,'U0OWNER000','fake/embed',X'1000000020c00000',X'000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f0000000000000000000000000000000000000000000000000000000000000000000000400000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(11,'U0OWNER000','fake/embed',X'0200000017c40000',X'000000000000803f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000400000803f0000803f000000000000004000000000000000000000000000000000000000000000803f0000000000000000000000000000803f0000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO vectors VALUES(12,'U0OWNER000','fake/embed',X'1000000020c00000',X'000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f0000000000000000000000000000000000000000000000000000000000000000000000400000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
CREATE TABLE notes (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    owner      TEXT NOT NULL,
    kind       TEXT NOT NULL,
    message    BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
, job TEXT NOT NULL DEFAULT '');
INSERT INTO notes VALUES(1,'U0OWNER000','watch',5,1800401400000,'');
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
INSERT INTO usage_days VALUES('2027-01-05','calm','isolated',1,0,1,127,0,2,0,0.00027399999999999999225);
INSERT INTO usage_days VALUES('2027-01-05','','memory',0,0,7,915,0,7,515,0.0008700000000000000051);
INSERT INTO usage_days VALUES('2027-01-05','todo','isolated',1,0,1,105,0,5,0,0.00025999999999999997722);
INSERT INTO usage_days VALUES('2027-01-05','','chat',0,0,6,7243,0,52,0,0.015005999999999998506);
CREATE TABLE charges (
    day    TEXT NOT NULL,
    scope  TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    usd    DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, scope)
);
INSERT INTO charges VALUES('2027-01-05','',1161,0.001404000000000016346);
INSERT INTO charges VALUES('2027-01-05','calm',129,0.00027399999999999999225);
INSERT INTO charges VALUES('2027-01-05','todo',110,0.00025999999999999997722);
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
INSERT INTO proposals VALUES(1,'edit-xslaxyi7ka','U0OWNER000','Say hello','[{"path":"manifests/hello.toml","before":null,"after":"payload = { kind = ''message'', text = ''Hello.'' }"}]','proposed',0,1799191800000);
CREATE TABLE silences (job TEXT PRIMARY KEY, silence TEXT NOT NULL);
INSERT INTO silences VALUES('calm','{"prompt":"a3597b182043b3987acf806e98dea3e4","since":"2027-01-05T23:30:00Z","until":"2027-01-06T00:00:00Z"}');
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
INSERT INTO alerts VALUES('disk','sda','firing',1799191800000,0,'',2,0,0,1799191800000,0,1799193600000);
CREATE TABLE points (
    job   TEXT NOT NULL,
    name  TEXT NOT NULL,
    at    BIGINT NOT NULL,
    value DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (job, name, at)
) WITHOUT ROWID;
INSERT INTO points VALUES('disk','used',1799191800000,91.499999999999999996);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',3);
INSERT INTO sqlite_sequence VALUES('runs',4);
INSERT INTO sqlite_sequence VALUES('messages',12);
INSERT INTO sqlite_sequence VALUES('posts',9);
INSERT INTO sqlite_sequence VALUES('turns',4);
INSERT INTO sqlite_sequence VALUES('notes',1);
INSERT INTO sqlite_sequence VALUES('proposals',1);
INSERT INTO sqlite_sequence VALUES('changes',1);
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
CREATE INDEX posts_by_token ON posts (token);
CREATE INDEX alerts_due ON alerts (due_at) WHERE due_at > 0;
COMMIT;
