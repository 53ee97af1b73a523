-- A card that shared this key was given a new one, and nobody said that the others are to keep it.
ALTER TABLE secrets ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0 CHECK (outdated IN (0, 1));
