-- Each `key` column holds what equal names share. It is worked out in Rust: SQLite's own
-- case folding knows no Turkish letters.

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

-- Tells this database's backups from another's in the same folder.
INSERT INTO settings (name, value) VALUES ('id', lower(hex(randomblob(4))));

CREATE TABLE users (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    name      TEXT NOT NULL,
    key       TEXT NOT NULL UNIQUE,
    full_name TEXT NOT NULL,
    active    INTEGER NOT NULL CHECK (active IN (0, 1))
) STRICT;

CREATE TABLE groups (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    key  TEXT NOT NULL UNIQUE
) STRICT;

-- Holds every user, with no membership rows.
INSERT INTO groups (name, key) VALUES ('Herkes', 'herkes');

CREATE TABLE memberships (
    user_id  INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    group_id INTEGER NOT NULL REFERENCES groups ON DELETE CASCADE,
    PRIMARY KEY (user_id, group_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX memberships_by_group ON memberships (group_id);

CREATE TABLE cards (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    revision      INTEGER NOT NULL,
    code          TEXT NOT NULL,
    key           TEXT NOT NULL,
    project       TEXT NOT NULL,  -- empty for a card of no project
    name          TEXT NOT NULL,
    active        INTEGER NOT NULL CHECK (active IN (0, 1)),
    transport     TEXT NOT NULL,
    address       TEXT NOT NULL,
    api_key       TEXT NOT NULL,  -- a reference, never the key
    command       TEXT NOT NULL,
    arguments     TEXT NOT NULL,  -- a JSON list
    parameters    TEXT NOT NULL,
    allowed_tools TEXT,           -- NULL is all tools
    approval      TEXT NOT NULL,
    timeout_ms    INTEGER CHECK (timeout_ms > 0),
    position      INTEGER NOT NULL,
    note          TEXT NOT NULL,
    all_users     INTEGER NOT NULL CHECK (all_users IN (0, 1)),
    UNIQUE (key, project)
) STRICT;

-- A user or group that a row names cannot be deleted: losing an exclusion would grant access.
CREATE TABLE card_rows (
    card_id  INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    position INTEGER NOT NULL,
    user_id  INTEGER REFERENCES users ON DELETE RESTRICT,
    group_id INTEGER REFERENCES groups ON DELETE RESTRICT,
    effect   TEXT NOT NULL CHECK (effect IN ('include', 'exclude')),
    tools    TEXT,
    PRIMARY KEY (card_id, position),
    CHECK ((user_id IS NULL) <> (group_id IS NULL))
) STRICT, WITHOUT ROWID;
CREATE INDEX card_rows_by_user ON card_rows (user_id);
CREATE INDEX card_rows_by_group ON card_rows (group_id);

-- What the server offered at its last test, as JSON.
CREATE TABLE card_tools (
    card_id INTEGER PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    tools   TEXT NOT NULL
) STRICT;

-- Masked command lines that came from a preset or a file, which a test asks about before it first runs them.
CREATE TABLE unvetted_commands (
    command TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- The keyring's entries, and the masked address or command that each was saved for.
CREATE TABLE secrets (
    id          TEXT PRIMARY KEY,
    destination TEXT NOT NULL
) STRICT;

CREATE TABLE targets (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    path      TEXT NOT NULL UNIQUE,
    client    TEXT NOT NULL,
    scope     TEXT NOT NULL,
    project   TEXT,
    audience  TEXT NOT NULL CHECK (audience IN ('anyone', 'login', 'user')),
    login     TEXT,
    user_id   INTEGER REFERENCES users ON DELETE SET NULL,
    route     TEXT NOT NULL,  -- auto, direct, or the gateway's address
    all_cards INTEGER NOT NULL CHECK (all_cards IN (0, 1)),
    launcher  TEXT NOT NULL,
    keyring   INTEGER NOT NULL CHECK (keyring IN (0, 1)),
    stale     INTEGER NOT NULL CHECK (stale IN (0, 1))
) STRICT;
CREATE INDEX targets_by_user ON targets (user_id);
CREATE INDEX targets_by_login ON targets (login);

-- The cards named for a target or, when it has all cards, those taken out of it.
CREATE TABLE target_cards (
    target_id INTEGER NOT NULL REFERENCES targets ON DELETE CASCADE,
    card_id   INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    PRIMARY KEY (target_id, card_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX target_cards_by_card ON target_cards (card_id);

-- What mcpdesk wrote to a file. It outlives its card until the entry is out of the file.
-- A pending row is stored before the file is replaced, so that a crash in between is not taken for a hand edit.
-- Its entry is the JSON null when it is to be taken out.
CREATE TABLE target_entries (
    target_id INTEGER NOT NULL REFERENCES targets ON DELETE CASCADE,
    card_id   INTEGER NOT NULL,
    pending   INTEGER NOT NULL CHECK (pending IN (0, 1)),
    name      TEXT NOT NULL,
    position  INTEGER NOT NULL,
    entry     TEXT NOT NULL,
    withdrawn INTEGER NOT NULL CHECK (withdrawn IN (0, 1)),
    PRIMARY KEY (target_id, card_id, pending)
) STRICT;
CREATE INDEX target_entries_by_card ON target_entries (card_id);
-- Lists a file's names without reading its entries.
CREATE INDEX target_entry_names ON target_entries (target_id, withdrawn, name, card_id);

-- What undoing the last write to a target's file takes, as JSON.
CREATE TABLE last_writes (
    target_id INTEGER PRIMARY KEY REFERENCES targets ON DELETE CASCADE,
    record    TEXT NOT NULL
) STRICT;

-- One row a change. `before` and `after` are JSON, and NULL where the subject did not exist.
CREATE TABLE history (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    at         TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    actor      TEXT NOT NULL,
    subject    TEXT NOT NULL,
    subject_id INTEGER,
    label      TEXT NOT NULL,
    before     TEXT,
    after      TEXT
) STRICT;
CREATE INDEX history_by_subject ON history (subject, subject_id);

-- The file that a card was imported from, and the card's revision then. While that is its revision, nobody has edited it.
CREATE TABLE card_sources (
    card_id  INTEGER PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    source   TEXT NOT NULL,
    revision INTEGER NOT NULL
) STRICT;

-- The users and groups that the directory had at the last sync.
CREATE TABLE synced_users (
    user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    active  INTEGER NOT NULL CHECK (active IN (0, 1))
) STRICT;

CREATE TABLE synced_groups (
    group_id INTEGER PRIMARY KEY REFERENCES groups ON DELETE CASCADE
) STRICT;

-- For a card with PIN=1, the digests of the accepted tools, as a JSON list.
CREATE TABLE card_pins (
    card_id INTEGER PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    digests TEXT NOT NULL
) STRICT;

-- The gateway's tokens, by their SHA-256. Times are seconds since 1970.
CREATE TABLE tokens (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id    INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    digest     BLOB NOT NULL UNIQUE,
    issued_at  INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    revoked    INTEGER NOT NULL CHECK (revoked IN (0, 1))
) STRICT;
CREATE INDEX tokens_by_user ON tokens (user_id);
