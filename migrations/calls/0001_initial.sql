-- One row a tool call, with no arguments and no result. `at` is milliseconds since 1970.
CREATE TABLE calls (
    id       INTEGER PRIMARY KEY,
    at       INTEGER NOT NULL,
    user     TEXT NOT NULL,
    server   TEXT NOT NULL,
    tool     TEXT NOT NULL,
    decision TEXT NOT NULL,
    reason   TEXT NOT NULL,
    micros   INTEGER NOT NULL,
    outcome  TEXT NOT NULL
) STRICT;
CREATE INDEX calls_by_time ON calls (at);
