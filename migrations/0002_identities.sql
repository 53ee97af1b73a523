-- Tells a person from all others in every database and backup, where an id does so only in its own.
-- For an earlier user it comes from when they were added, so that a backup of the same database gives the same.
ALTER TABLE users ADD COLUMN identity INTEGER NOT NULL DEFAULT 0;
UPDATE users SET identity = id + 1000000 * coalesce(
    (SELECT CAST(round(unixepoch(at, 'subsec') * 1000) AS INTEGER) FROM history
     WHERE subject = 'user' AND subject_id = users.id ORDER BY history.id LIMIT 1),
    0
);
CREATE UNIQUE INDEX users_by_identity ON users (identity);

-- The entry's objectGUID or entryUUID. NULL until a sync has seen it.
ALTER TABLE synced_users ADD COLUMN guid TEXT;
ALTER TABLE synced_groups ADD COLUMN guid TEXT;

-- The card was imported, and the administrator has not yet said who gets it.
ALTER TABLE cards ADD COLUMN awaits_users INTEGER NOT NULL DEFAULT 0 CHECK (awaits_users IN (0, 1));

-- The gateway does not start this command either.
ALTER TABLE unvetted_commands ADD COLUMN held INTEGER NOT NULL DEFAULT 0 CHECK (held IN (0, 1));

-- A list of digests becomes each accepted tool's name by its digest, so that an export can leave out those not allowed.
UPDATE card_pins SET digests = (
    SELECT json_group_object(pin.value, coalesce(
        (SELECT tool.value ->> 'name' FROM card_tools tested, json_each(tested.tools) tool
         WHERE tested.card_id = card_pins.card_id AND json_valid(tested.tools) AND tool.value ->> 'digest' = pin.value),
        ''
    )) FROM json_each(digests) pin
) WHERE json_valid(digests);

-- CA is now a parameter of its own, and a header of that name needs HEADER. before it.
UPDATE cards SET parameters = substr(
    replace(replace(replace(replace(char(10) || parameters,
        char(10) || 'CA=', char(10) || 'HEADER.CA='),
        char(10) || 'Ca=', char(10) || 'HEADER.Ca='),
        char(10) || 'cA=', char(10) || 'HEADER.cA='),
        char(10) || 'ca=', char(10) || 'HEADER.ca='),
    2
);

-- A direct entry with arguments may name a folder, which now needs the guard, and `--direct` now keeps fewer lists.
-- A guarded one may now pass on more variables, or hold fewer pins. The next change looks at these files again.
UPDATE targets SET stale = 1 WHERE route = 'direct' OR client IN ('codex', 'gemini') OR id IN (
    SELECT target_id FROM target_entries
    WHERE json_valid(entry) AND (entry ->> '$.args[0]' <> 'guard' OR instr(entry, '"--pins"') OR instr(lower(entry), '"ca='))
);
