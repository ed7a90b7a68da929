ALTER TABLE imports ADD COLUMN terms TEXT; -- JSON; empty for an import from an earlier format

-- The lines that an import left out as bad. Only these are read when its file is imported again.
CREATE TABLE import_skips (
    import BIGINT NOT NULL,
    line BIGINT NOT NULL,
    PRIMARY KEY (import, line)
);

-- How the last file with some headers was read.
CREATE TABLE import_mappings (
    org BIGINT NOT NULL REFERENCES organisations (id),
    entity {key} NOT NULL,
    headers {bytes} NOT NULL, -- their hash
    options TEXT NOT NULL,
    PRIMARY KEY (org, entity, headers)
);

CREATE INDEX items_by_reference ON items (reference) WHERE reference IS NOT NULL;
CREATE INDEX finished_items_by_reference ON finished_items (reference) WHERE reference IS NOT NULL;
