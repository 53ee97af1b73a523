-- The user's identity in the database, which outlives a rename. NULL for someone who is no user, and in earlier rows.
ALTER TABLE calls ADD COLUMN identity INTEGER;
