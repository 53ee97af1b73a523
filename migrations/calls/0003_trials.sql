-- The administrator who made this call as a trial, under the limits of `user`. NULL for an assistant's call.
ALTER TABLE calls ADD COLUMN tried_by TEXT;

CREATE INDEX calls_by_identity ON calls (identity);
