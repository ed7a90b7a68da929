-- The hash chain over the history. It has one row for each entry, which stays when retention removes that.
-- migrate.rs seals the entries that are there already.
CREATE TABLE history_seals (
    position {id},
    entry BIGINT NOT NULL,
    hash {bytes} NOT NULL,
    at_upgrade BOOLEAN NOT NULL,
    salt {bytes}, -- while the entry has personal text
    text_digest {bytes}, -- once that has been erased
    entry_digest {bytes}, -- once the entry has been removed
    removed_by BIGINT -- the entry that records the removal
);
CREATE INDEX history_seals_of_entry ON history_seals (entry);
CREATE INDEX history_seals_removed ON history_seals (removed_by, entry) WHERE removed_by IS NOT NULL;

-- The entries that Dueline has written, and has yet to seal. Any other entry without a seal was put in by someone else.
CREATE TABLE unsealed_entries (
    entry {id}
);

-- These name the record that an event is about, like `item/7`, so that an erasure finds its copies.
-- migrate.rs fills in those of the requests.
ALTER TABLE events ADD COLUMN source {key};
ALTER TABLE requests ADD COLUMN source {key};
CREATE INDEX events_of_source ON events (source) WHERE source IS NOT NULL;
CREATE INDEX requests_of_source ON requests (source) WHERE source IS NOT NULL;
